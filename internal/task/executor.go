package task

import (
	"errors"
	"sync/atomic"
	"time"
)

// An executor is one goroutine, on which its tasks take turns. A spout's executor has one task.
type executor struct {
	run   *Run
	node  *Node
	tasks []*Task
	queue queue

	gathered int // batches that its sinks have taken since they last wrote what they had

	// alert is 1 to ask the goroutine to leave its loop over tuples, and to see what has changed.
	alert   word
	tickDue atomic.Bool
	exited  chan struct{}
	err     error // of closing its tasks
}

// consumer is the runner of a bolt or a sink.
type consumer interface {
	runner
	process(Batch)
	// idle is called when the queue has run empty.
	idle()
	tick(now time.Time)
	end()
}

func (e *executor) serve() {
	defer close(e.exited)
	e.run.supervise(e.node.Component.Label, e.work)
}

// supervise calls f, and aborts the run if the user's code ends the goroutine, for which the run would wait in vain.
func (r *Run) supervise(subject string, f func()) {
	returned := false
	defer func() {
		if !returned {
			r.Abort(errors.New(subject + " ended its goroutine, as runtime.Goexit and a test's Fatal do"))
		}
	}()
	f()
	returned = true
}

func (e *executor) work() {
	if e.open() {
		if source, ok := e.tasks[0].runner.(interface{ read() }); ok {
			source.read()
		} else {
			e.consume()
		}
	}
	e.run.unhalted.done()
	<-e.run.closing
	for _, t := range e.tasks {
		t.stopAcking()
		e.err = errors.Join(e.err, t.close(e.run.closeCtx))
	}
}

func (e *executor) open() bool {
	for _, t := range e.tasks {
		if err := t.open(); err != nil {
			e.run.Abort(err)
			return false
		}
		e.run.unopened.done()
	}
	return true
}

func (e *executor) consume() {
	if every := e.node.TickEvery; every > 0 && !e.run.options.ManualTicks {
		defer e.run.every(every, func() {
			e.tickDue.Store(true)
			e.alert.Store(1)
			e.queue.wake()
		})()
	}
	for e.attend() {
		w, ok := e.queue.pop(false)
		if !ok {
			e.idle()
			if w, ok = e.queue.pop(true); !ok {
				continue
			}
		}
		if w.call != nil {
			w.call()
			continue
		}
		w.task.counts.received.Add(int64(w.batch.Len()))
		w.task.runner.(consumer).process(w.batch)
	}
}

func (e *executor) idle() {
	if e.node.Kind == KindSink {
		e.gathered = 0
		for _, t := range e.tasks {
			t.runner.(consumer).idle()
		}
	}
}

// attend answers an alert, between two calls of a component. It reports false once the run is over.
func (e *executor) attend() bool {
	if e.alert.Load() == 0 {
		return true
	}
	e.alert.Store(0)
	if e.tickDue.Swap(false) {
		now := time.Now()
		for _, t := range e.tasks {
			t.runner.(consumer).tick(now)
		}
	}
	if e.run.over.Load() {
		e.alert.Store(1)
		return false
	}
	return true
}

// Tick has a bolt tick, after all that has been queued for it.
func (t *Task) Tick(now time.Time) { t.Do(func() { t.runner.(consumer).tick(now) }) }
