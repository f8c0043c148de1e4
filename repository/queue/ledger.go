package queue

import (
	"math"
	"slices"
	"sync"
	"time"
)

const (
	// maxHeldBytes bounds the payloads that one consumer holds, but for the one that crosses it.
	maxHeldBytes = 32 << 20
	// horizon is how much work, at its recent pace, a consumer takes beyond its least number of items.
	horizon = 150 * time.Millisecond
	// slow is how long an item may be held and still count towards that pace. Slow items that finish together would
	// otherwise look like quick ones, and their consumer would take a second helping while others have none.
	slow = 2 * horizon
)

// ledger is what a consumer holds. It is safe for concurrent use.
type ledger struct {
	mu    sync.Mutex
	held  map[Receipt]holding
	lines map[line][]int64 // the ids of each key, in the order of delivery
	due   []Receipt        // finished, and waiting to be deleted
	bytes int

	recent  float64 // finished items, each fading with its age over the horizon
	fadedAt time.Time
}

type holding struct {
	key      string
	size     int
	since    time.Time
	finished bool
}

type line struct {
	consumer int64
	key      string
}

func newLedger() *ledger {
	return &ledger{held: make(map[Receipt]holding), lines: make(map[line][]int64)}
}

// room returns how much more the consumer may lease.
func (l *ledger) room(least, most int, now time.Time) (items, bytes int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.fade(now)
	if l.bytes >= maxHeldBytes {
		return 0, 0
	}
	return min(least+int(l.recent), most) - len(l.held), maxHeldBytes - l.bytes
}

func (l *ledger) fade(now time.Time) {
	if age := now.Sub(l.fadedAt); age > 0 {
		l.recent *= math.Exp(-float64(age) / float64(horizon))
		l.fadedAt = now
	}
}

// add returns the rows that were not held already, as they can be after a failover that loses commits.
func (l *ledger) add(consumer int64, rows []leasedRow, now time.Time) []leasedRow {
	l.mu.Lock()
	defer l.mu.Unlock()
	added := rows[:0]
	for _, r := range rows {
		receipt := Receipt{r.id, consumer}
		if _, known := l.held[receipt]; known {
			continue
		}
		l.held[receipt] = holding{key: r.key, size: len(r.payload), since: now}
		l.bytes += len(r.payload)
		if r.key != "" {
			l.lines[line{consumer, r.key}] = append(l.lines[line{consumer, r.key}], r.id)
		}
		added = append(added, r)
	}
	return added
}

// finish returns all that may now be deleted. An item waits for the earlier ones of its key: were it deleted first,
// a crash would bring an earlier one back after it, and leave that as the key's last word.
func (l *ledger) finish(receipts []Receipt) []Receipt {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, receipt := range receipts {
		h, ok := l.held[receipt]
		if !ok || h.finished {
			continue
		}
		h.finished = true
		l.held[receipt] = h
		if h.key == "" {
			l.due = append(l.due, receipt)
		} else {
			l.advance(line{receipt.Consumer, h.key})
		}
	}
	return slices.Clone(l.due)
}

func (l *ledger) advance(of line) {
	ids := l.lines[of]
	for len(ids) > 0 && l.held[Receipt{ids[0], of.consumer}].finished {
		l.due = append(l.due, Receipt{ids[0], of.consumer})
		ids = ids[1:]
	}
	if l.lines[of] = ids; len(ids) == 0 {
		delete(l.lines, of)
	}
}

// forget drops the first n items that are due, once they are deleted.
func (l *ledger) forget(n int, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.fade(now)
	for _, receipt := range l.due[:n] {
		h := l.held[receipt]
		if now.Sub(h.since) < slow {
			l.recent++
		}
		l.bytes -= h.size
		delete(l.held, receipt)
	}
	l.due = slices.Delete(l.due, 0, n)
}

func (l *ledger) isEmpty() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.held) == 0
}

func (l *ledger) ids(consumer int64) []int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	var ids []int64
	for receipt := range l.held {
		if receipt.Consumer == consumer {
			ids = append(ids, receipt.ID)
		}
	}
	return ids
}

// lasts returns, of each key that the consumer holds, the item that will be deleted last.
func (l *ledger) lasts(consumer int64) []int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	lasts := make([]int64, 0, len(l.lines))
	for of, ids := range l.lines {
		if of.consumer == consumer {
			lasts = append(lasts, ids[len(ids)-1])
		}
	}
	return lasts
}
