package task

import (
	"sync/atomic"
	"time"
)

// A pin counts what one message still waits for. It stands for a spout's message, for an input that an engine tracks,
// or for several other pins.
type pin struct {
	count int32  // atomic once the pin is shared
	id    uint64 // the spout's id, or the engine's token
	*fate
}

// A fate is what happens when a pin is done. Messages that were emitted together share one, which keeps pins small.
type fate struct {
	acker *acker
	born  time.Duration

	done    func()
	parents []*pin
}

func newPin(id uint64, f fate) *pin { return &pin{count: 1, id: id, fate: &f} }

// join takes over one count of each parent.
func join(parents []*pin) *pin {
	switch len(parents) {
	case 0:
		return nil
	case 1:
		return parents[0]
	}
	return newPin(0, fate{parents: parents})
}

// retain returns p with one more count, or nil if it is already done.
func (p *pin) retain() *pin {
	for p != nil {
		n := atomic.LoadInt32(&p.count)
		if n == 0 {
			break
		}
		if atomic.CompareAndSwapInt32(&p.count, n, n+1) {
			return p
		}
	}
	return nil
}

// drop takes one count away, and reports whether that was the last.
func (p *pin) drop() bool { return p != nil && atomic.AddInt32(&p.count, -1) == 0 }

func (p *pin) release() {
	if p.drop() {
		p.finish()
	}
}

func (p *pin) finish() {
	switch {
	case p.acker != nil:
		p.acker.add(p.born, p.id)
	case p.done != nil:
		p.done()
	default:
		releaseAll(p.parents)
	}
}

// releaseAll is like release for each pin, but acks messages that were emitted together in one go.
func releaseAll(pins []*pin) {
	var first *pin
	ids := make([]uint64, 0, 128)
	for _, p := range pins {
		switch {
		case !p.drop():
		case p.acker == nil:
			p.finish()
		case first != nil && p.fate == first.fate && len(ids) < cap(ids):
			ids = append(ids, p.id)
		default:
			if first != nil {
				first.acker.add(first.born, ids...)
			}
			first, ids = p, append(ids[:0], p.id)
		}
	}
	if first != nil {
		first.acker.add(first.born, ids...)
	}
}

// appendTokens adds the tokens of the engine's inputs that pins descend from.
func appendTokens(tokens []uint64, pins []*pin) []uint64 {
	for _, p := range pins {
		if p == nil {
			continue
		}
		if p.done != nil && (len(tokens) == 0 || tokens[len(tokens)-1] != p.id) {
			tokens = append(tokens, p.id)
		}
		tokens = appendTokens(tokens, p.parents)
	}
	return tokens
}

// A slab allocates values several at a time. One that lives long keeps the others, so there are only a few.
type slab[T any] struct{ unused []T }

func (s *slab[T]) next() *T {
	if len(s.unused) == 0 {
		s.unused = make([]T, 16)
	}
	value := &s.unused[0]
	s.unused = s.unused[1:]
	return value
}
