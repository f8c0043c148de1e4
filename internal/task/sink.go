package task

import (
	"context"
	"reflect"
	"time"

	"github.com/upspout/upspout/fault"
)

const (
	// defaultWriteSize bounds a write of a sink that sets no batch size. With 15 parameters for each tuple, it
	// still fits one statement of Postgres.
	defaultWriteSize = 4096
	// writesQueued is how many full writes may wait for a sink. More would only take memory.
	writesQueued = 4
)

type writer[In any] interface {
	Write(ctx context.Context, batch []In) error
}

// NewSink returns the node of a sink of type S.
func NewSink[S, In any](name string, constructor any) *Node {
	node := newNode[S](KindSink, name, constructor, func(t *Task) runner { return &sink[In]{task: t} })
	node.In, node.input = reflect.TypeFor[In](), newBatchType[In]()
	return node
}

// A sink gathers batches while more are queued, and writes them together.
type sink[In any] struct {
	task   *Task
	writer writer[In]
	cost   writeCost

	pending []In
	bytes   int          // of pending
	sources []source[In] // where the pending tuples came from, in order
	since   time.Duration
	timer   *time.Timer // wakes the executor when the pending tuples have waited long enough
}

// source is the part of a batch that is in a write.
type source[In any] struct {
	batch    *batch[In]
	from, to int
}

func (s *sink[In]) bind(component any) error {
	s.writer = component.(writer[In])
	return nil
}

func (s *sink[In]) writeSize() int {
	if size := s.task.node.BatchSize; size > 0 {
		return size
	}
	return min(defaultWriteSize, int(s.task.executor.queue.window.Load()))
}

func (s *sink[In]) process(erased Batch) {
	in := erased.(*batch[In])
	wait := s.task.node.BatchWait
	for from, end := 0, len(in.items); from < end && !s.task.run.over.Load(); {
		if len(s.pending) == 0 && wait > 0 {
			s.since = s.task.now()
		}
		size := s.writeSize()
		to := min(end, from+max(size-len(s.pending), 1))
		s.pending = append(s.pending, in.items[from:to]...)
		s.sources = append(s.sources, source[In]{in, from, to})
		s.bytes += in.bytes / end * (to - from)
		if len(s.pending) >= size || s.task.node.BatchSize == 0 && s.bytes >= s.task.executor.queue.maxBytes {
			s.settle()
		}
		from = to
	}
	// With several tasks on the executor, the queue may never run empty.
	if e := s.task.executor; len(e.tasks) > 1 {
		if e.gathered++; e.gathered > batchesPerWindow*len(e.tasks) {
			e.idle()
		}
	}
}

func (s *sink[In]) idle() {
	if len(s.pending) == 0 {
		return
	}
	if wait := s.task.node.BatchWait; wait > 0 {
		if left := s.since + wait - s.task.now(); left > 0 {
			if s.timer == nil {
				s.timer = time.AfterFunc(left, s.task.executor.queue.wake)
			}
			s.timer.Reset(left)
			return
		}
	}
	s.settle()
}

func (s *sink[In]) settle() {
	if len(s.pending) == 0 {
		return
	}
	t := s.task
	written := false
	took := t.busy(func() { written = s.write(0, len(s.pending)) })
	q := &t.executor.queue
	if t.node.BatchSize == 0 {
		q.floor = min(max(s.cost.affordable(timedWrite{len(s.pending), took}, q.horizon), batchesPerWindow), defaultWriteSize)
	}
	q.measure(len(s.pending), s.bytes, took, writesQueued*max(t.node.BatchSize, defaultWriteSize))
	for _, src := range s.sources {
		if written && src.to == len(src.batch.items) {
			src.batch.Release()
		}
	}
	clear(s.pending)
	clear(s.sources)
	s.pending, s.sources, s.bytes = s.pending[:0], s.sources[:0], 0
}

// write stores pending[from:to], and splits it until what fails stands alone. It reports false if the run ended first.
func (s *sink[In]) write(from, to int) bool {
	t := s.task
	if t.run.over.Load() {
		return false
	}
	err := s.attempt(from, to)
	if err != nil {
		var tries attempts
		var result outcome
		alone := to-from == 1
		// Only a tuple that stands alone is retried after a plain error, and any batch after a transient one.
		stopEarly := func(err error) error {
			if alone || fault.IsTransient(err) {
				return err
			}
			return fault.Reject(err)
		}
		result, err = t.retry(t.run.ctx, processing, &tries, stopEarly(err), func() error { return stopEarly(s.attempt(from, to)) })
		t.attempt = 1
		switch {
		case result == aborted:
			return false
		case result == gaveUp && alone:
			t.giveUp(processing, payloadOf(s.pending[from]), s.pin(from), err, tries)
			return true
		case result == gaveUp:
			middle := (from + to) / 2
			return s.write(from, middle) && s.write(middle, to)
		}
	}
	t.endStreak(processing)
	return true
}

func (s *sink[In]) attempt(from, to int) error {
	t := s.task
	err := t.drill(t.timed(func(ctx context.Context) error { return s.writer.Write(ctx, s.pending[from:to:to]) }))
	if err != nil || to-from < len(s.pending) {
		t.progress.Store(int64(t.now()))
	}
	return err
}

func (s *sink[In]) pin(index int) *pin {
	for _, src := range s.sources {
		if index < src.to-src.from {
			return src.batch.origin.pin(src.batch.tags[src.from+index])
		}
		index -= src.to - src.from
	}
	return nil
}

func (s *sink[In]) tick(time.Time) {}

func (s *sink[In]) end() {
	s.settle()
	s.task.finish()
}
