package worker

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/upspout/upspout/internal/task"
)

const (
	// queuesPerWindow scales engine.queue-size to a link, whose round trip through Storm takes milliseconds.
	queuesPerWindow  = 16
	batchesPerWindow = 16
	pingsPerWindow   = 4

	remoteWindowBytes = 8 << 20
	localWindowBytes  = 32 << 20
	// A window of engine.queue-size tuples, or of ampleBytes, has batches that are large enough. It grows further only
	// to hold a part of its horizon, one in leastShare, since all that waits adds to the latency.
	ampleBytes = 4 << 20
	leastShare = 20
	// tupleCost is what a Storm tuple counts for besides its payload. It bounds their number.
	tupleCost = 4 << 10
	// maxRoundTrip bounds how much a slow network may lengthen a window's horizon.
	maxRoundTrip = 250 * time.Millisecond
)

// An amount is some of a link's data.
type amount struct{ tuples, bytes int64 }

func (a amount) plus(b amount) amount  { return amount{a.tuples + b.tuples, a.bytes + b.bytes} }
func (a amount) minus(b amount) amount { return amount{a.tuples - b.tuples, a.bytes - b.bytes} }

// A window keeps a sender from getting far ahead of what its target has taken.
//
// Its limit follows the rate at which the target takes tuples, so that at most one horizon of work is under way. A fast
// target gets large batches, and a slow one has little waiting, which keeps a drain short.
type window struct {
	horizon, roundTrip       time.Duration
	floor, ceiling, maxBytes int64
	limit                    atomic.Int64 // in tuples

	sent, marked, taken amount
	takenAt             time.Time
	marks               []mark // unanswered, oldest first
	lastMark            uint64
}

// A mark is a point in what was sent, and what had been taken by then.
type mark struct {
	number      uint64
	sent, taken amount
	at, takenAt time.Time
}

func (w *window) init(to *task.Node, local bool, queueSize int) {
	first := int64(128)
	w.horizon, w.roundTrip, w.takenAt = 200*time.Millisecond, maxRoundTrip, time.Now()
	w.floor, w.ceiling, w.maxBytes = batchesPerWindow, int64(queueSize)*queuesPerWindow, remoteWindowBytes
	if local {
		w.maxBytes = localWindowBytes
	}
	if to.Kind == task.KindSink {
		// Most of a write's cost is per call, which small batches would make look slower still.
		w.horizon, w.floor, first = time.Second, int64(max(256, to.BatchSize)), 1024
	}
	w.setLimit(float64(first))
}

func (w *window) setLimit(tuples float64) {
	w.limit.Store(int64(min(max(tuples, float64(w.floor)), float64(w.ceiling))))
}

func (w *window) batchSize() int { return int(max(w.limit.Load()/batchesPerWindow, 1)) }

func (w *window) exceeds(a amount, share int64) bool {
	return a.tuples*share >= w.limit.Load() || a.bytes*share >= w.maxBytes
}

func (w *window) full() bool { return w.exceeds(w.sent.minus(w.taken), 1) }

// add counts one Storm tuple, and reports whether a mark is due.
func (w *window) add(a amount) bool {
	w.sent = w.sent.plus(a).plus(amount{bytes: tupleCost})
	return w.exceeds(w.sent.minus(w.marked), pingsPerWindow)
}

// mark returns the number that stands for all that has been sent.
func (w *window) mark() uint64 {
	if w.sent != w.marked {
		w.marked = w.sent
		w.lastMark++
		w.marks = append(w.marks, mark{w.lastMark, w.sent, w.taken, time.Now(), w.takenAt})
	}
	return w.lastMark
}

// answer notes that the target has taken, or lost, all up to a mark.
func (w *window) answer(number uint64) {
	i := slices.IndexFunc(w.marks, func(m mark) bool { return m.number == number })
	if i < 0 {
		return
	}
	m, now := w.marks[i], time.Now()
	w.marks = w.marks[i+1:]
	w.taken, w.takenAt = m.sent, now
	w.roundTrip = min(w.roundTrip, now.Sub(m.at))
	w.follow(m.sent.minus(m.taken), now.Sub(m.takenAt))
}

// follow sets the limit by what the target has lately taken, and in what time.
func (w *window) follow(taken amount, took time.Duration) {
	within := func(horizon time.Duration) float64 {
		return float64(taken.tuples) * float64(horizon+2*w.roundTrip) / float64(took+1)
	}
	ample := min(float64(w.ceiling/queuesPerWindow), float64(taken.tuples)*ampleBytes/float64(taken.bytes))
	w.setLimit(max(min(within(w.horizon), ample), within(w.horizon/leastShare)))
}
