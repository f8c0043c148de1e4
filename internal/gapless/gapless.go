// Package gapless tells how far an ordered source has been acked without gaps.
package gapless

// Tracker numbers a source's messages from 0, and knows which positions have only acked messages before them.
// The zero value is ready for use. It is not safe for concurrent use.
type Tracker[P any] struct {
	next  uint64   // the number of the next message
	first uint64   // the number of the oldest unacked message, or next
	acked []uint64 // a bit for each message, from the word that holds first
	marks []mark[P]
	head  int // marks before it have been passed
}

type mark[P any] struct {
	after    uint64 // messages precede it
	position P
}

// Add numbers the next n messages, which may be none, and notes the position that follows them.
// It returns the number of the first.
func (t *Tracker[P]) Add(n int, position P) uint64 {
	start := t.next
	t.next += uint64(n)
	for uint64(len(t.acked)) <= t.next/64-t.first/64 {
		t.acked = append(t.acked, 0)
	}
	if t.head > len(t.marks)/2 {
		t.marks, t.head = t.marks[:copy(t.marks, t.marks[t.head:])], 0
	}
	t.marks = append(t.marks, mark[P]{t.next, position})
	return start
}

// Ack notes that a message is done. It ignores numbers that were never given out, and repeats.
func (t *Tracker[P]) Ack(number uint64) {
	if t.first <= number && number < t.next {
		t.acked[number/64-t.first/64] |= 1 << (number % 64)
	}
}

// Advance calls passed, in order and once each, with the positions that have come to have only acked messages before them.
func (t *Tracker[P]) Advance(passed func(P)) {
	for t.first < t.next && t.acked[0]&(1<<(t.first%64)) != 0 {
		if t.first++; t.first%64 == 0 {
			t.acked = t.acked[1:]
		}
	}
	for ; t.head < len(t.marks) && t.marks[t.head].after <= t.first; t.head++ {
		passed(t.marks[t.head].position)
	}
}

// Settled reports whether Advance has passed every message.
func (t *Tracker[P]) Settled() bool { return t.first == t.next }
