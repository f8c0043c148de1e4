package task

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Drain waits until all tasks have finished, their dead letters are stored and their acks delivered.
// It reports false if ctx or the run ended first.
func (r *Run) Drain(ctx context.Context) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.ctx, cancel)()
	select {
	case <-r.unfinished.open:
		r.drained = r.awaitAcks(ctx) && !r.over.Load()
		return r.drained
	case <-ctx.Done():
		return false
	}
}

func (r *Run) awaitAcks(ctx context.Context) bool {
	for _, t := range r.tasks {
		if !t.letters.wait(ctx, 0) {
			return false
		}
	}
	for _, t := range r.tasks {
		if t.acker != nil && !t.acker.ids.wait(ctx, 0) {
			return false
		}
	}
	return true
}

// Settle waits until all that the spouts have emitted so far has gone as far as it can, which is to its ack unless it
// is held. All of the graph's tasks must be in this run, and open. It reports false if the run ended first.
func (r *Run) Settle() bool {
	for _, node := range r.graph.Nodes {
		for _, t := range r.Tasks(node) {
			if node.Kind == KindSpout {
				t.runner.settle()
			} else if !t.awaitTurn() {
				return false
			}
		}
	}
	return r.awaitAcks(r.ctx) && !r.over.Load()
}

// awaitTurn waits until the task has done all that is queued, and whatever that queues in turn.
func (t *Task) awaitTurn() bool {
	idle := make(chan struct{})
	var check func()
	check = func() {
		if t.runner.settle(); t.counts.failedHolds.Load() > 0 {
			t.Do(check)
		} else {
			close(idle)
		}
	}
	t.Do(check)
	select {
	case <-idle:
		return true
	case <-t.run.ctx.Done():
		return false
	}
}

// HaltIfIdle stands in for [Run.Drain] where the tasks never finish. If none is at work, it has them take no more, and
// waits until they have left off, or ctx ends.
func (r *Run) HaltIfIdle(ctx context.Context) {
	working := func(t *Task) bool { return t.busySince.Load() != 0 || t.sendingSince.Load() != 0 }
	if r.unopened.left.Load() > 0 || slices.ContainsFunc(r.tasks, working) {
		return
	}
	r.halt()
	select {
	case <-r.unhalted.open:
		r.drained = r.awaitAcks(ctx)
	case <-ctx.Done():
	}
}

// Close cancels what is in progress and closes the tasks. It waits for them until ctx ends, and names those that are
// then still in a call. After a [Run.Drain] that finished nothing is in progress, and the run's context outlives the
// tasks, whose Close may need what they opened with it.
func (r *Run) Close(ctx context.Context) error {
	defer r.cancel()
	if r.drained {
		r.halt()
	} else {
		r.end()
	}
	r.closeCtx = ctx
	close(r.closing)
	var errs []error
	var stuck []string
	for _, e := range r.executors {
		select {
		case <-e.exited:
		case <-ctx.Done():
		}
		select {
		case <-e.exited:
			errs = append(errs, e.err)
		default:
			stuck = append(stuck, e.node.Component.Label)
		}
	}
	if len(stuck) > 0 {
		slices.Sort(stuck)
		errs = append(errs, fmt.Errorf("left unclosed, in a call that ignores its context: %s", strings.Join(slices.Compact(stuck), ", ")))
	}
	if r.container != r.runtime.container {
		errs = append(errs, r.container.Stop(context.WithoutCancel(ctx)))
	}
	return errors.Join(errs...)
}

// Holdup says what a drain is waiting for.
func (r *Run) Holdup() error {
	for _, t := range r.tasks {
		if err := t.Trouble(); err != nil {
			return err
		}
	}
	for _, node := range r.graph.Nodes {
		for _, t := range r.Tasks(node) {
			if !t.finished.Load() && t.sendingSince.Load() == 0 {
				return fmt.Errorf("%s has not finished, with %d tuples queued and %d held", t, t.executor.queue.length(), t.held())
			}
		}
	}
	return errors.New("acks or dead letters are still on their way")
}
