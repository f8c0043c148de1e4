package task

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/upspout/upspout/internal/wiring"
)

// Task is one instance of a component.
type Task struct {
	run      *Run
	node     *Node
	index    int
	log      *zap.Logger
	executor *executor
	links    []*link
	runner   runner
	acker    *acker // only of a spout
	scope    *wiring.Scope
	facade   any
	opened   any // the component, once its Open or Prepare has succeeded

	attempt int // of the call in progress, from 1
	// Dead letters in a row that were not rejections. Ticks and held inputs have streaks of their own, which the
	// success of an Execute doesn't end.
	streaks [activities]atomic.Int64
	letters pump[unstored]

	counts       counts
	busySince    atomic.Int64 // 0 between batches
	sendingSince atomic.Int64 // 0 unless tuples are being pushed
	progress     atomic.Int64 // when a call was last seen to end
	troubles     [activities]atomic.Pointer[trouble]
	awaitedSince [activities]atomic.Int64 // of a call in the background that has not returned; otherwise 0
	errors       errorLog
	size         atomic.Pointer[sized]
	finished     atomic.Bool
	inputEnded   atomic.Bool
}

// runner is the typed part of a task.
type runner interface {
	// bind gives the runner its component.
	bind(component any) error
	// settle passes on all that waits in the task.
	settle()
}

// Opener calls the Open or Prepare of a task's component.
type Opener func(ctx context.Context, component any, t *Task) error

// Topology returns the name of the task's topology.
func (t *Task) Topology() string { return t.run.graph.Name }

// Node returns the task's component.
func (t *Task) Node() *Node { return t.node }

// Index returns the task's rank within its component, from 0.
func (t *Task) Index() int { return t.index }

// Executor returns the index of the first of the tasks that take turns with this one.
func (t *Task) Executor() int { return t.executor.tasks[0].index }

// Logger returns a logger that names the task.
func (t *Task) Logger() *zap.Logger { return t.log }

// Scope returns what the task can look services up in.
func (t *Task) Scope() *wiring.Scope { return t.scope }

// Facade returns what [Graph.Facade] made for the task.
func (t *Task) Facade() any { return t.facade }

// Attempt returns the number of the call in progress, from 1.
func (t *Task) Attempt() int { return t.attempt }

func (t *Task) String() string { return fmt.Sprintf("%s task %d", t.node.Component.Label, t.index) }

func (t *Task) settings() *Settings { return &t.run.runtime.Settings }

func (t *Task) now() time.Duration { return t.run.runtime.clock.now() }

// open constructs the component and opens or prepares it. The first task to get here boots the container.
func (t *Task) open() error {
	ctx := t.run.ctx
	if err := t.run.container.Boot(ctx); err != nil {
		return err
	}
	t.scope = t.run.container.NewScope(t.node.Component)
	t.facade = t.run.graph.Facade(t)
	var component any
	_, err := t.persist(opening, func() (err error) {
		if component == nil {
			if component, err = t.scope.Build(t.facade, t.log); err != nil {
				return err
			}
		}
		if t.node.Open == nil {
			return nil
		}
		return call(func() error { return t.node.Open(ctx, component, t) })
	})
	if err == nil {
		t.opened = component
		err = call(func() error { return t.runner.bind(component) })
	}
	if err != nil {
		return fmt.Errorf("%s: %w", t.node.Component.Label, err)
	}
	return nil
}

func (t *Task) close(ctx context.Context) error {
	t.errors.flush(t.log)
	var err error
	if closer, ok := t.opened.(interface{ Close(context.Context) error }); ok {
		err = call(func() error { return closer.Close(ctx) })
	}
	if t.scope != nil {
		err = errors.Join(err, t.scope.Close(ctx))
	}
	if err != nil {
		return fmt.Errorf("closing %s: %w", t, err)
	}
	return nil
}

// finish tells the engine that the task has sent all that it is going to.
func (t *Task) finish() {
	if t.flushExchanges(); t.run.ctx.Err() != nil {
		return
	}
	first := !t.finished.Swap(true)
	t.run.engine.Finished(t)
	if first {
		t.run.unfinished.done()
	}
}

// busy runs f, which calls the component, and returns how long it took.
func (t *Task) busy(f func()) time.Duration {
	start := t.now()
	t.progress.Store(int64(start))
	outer := t.busySince.Swap(int64(start))
	f()
	took := t.now() - start
	t.busySince.Store(outer)
	if outer == 0 {
		t.counts.busy.Add(int64(took))
	}
	return took
}
