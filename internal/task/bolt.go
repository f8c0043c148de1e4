package task

import (
	"context"
	"fmt"
	"reflect"
	"time"
)

// Executer is a bolt. E is the type by which it knows its [Outlet].
type Executer[In, E any] interface {
	Execute(ctx context.Context, in In, out *E) error
}

// BoltAdapter joins a bolt's runner to the public types.
type BoltAdapter[In, Out, E any] struct {
	Emitter func(*Outlet[Out]) *E
	// Intercept returns what is to be called in place of the bolt.
	Intercept func(*Task, Executer[In, E]) (Executer[In, E], error)
}

// NewBolt returns the node of a bolt of type B.
func NewBolt[B, In, Out, E any](name string, constructor any, adapter BoltAdapter[In, Out, E]) *Node {
	typ := newBatchType[In]()
	node := newNode[B](KindBolt, name, constructor, func(t *Task) runner {
		b := &bolt[In, Out, E]{task: t, adapter: adapter, dirty: true}
		b.holds = holds[In]{task: t, limit: t.settings().MaxHeld, typ: typ, execute: b.execute, drained: b.finishIfDone}
		b.emitter = adapter.Emitter(&b.out)
		b.out.hold = b.hold
		return b
	})
	node.In, node.Out, node.input = reflect.TypeFor[In](), reflect.TypeFor[Out](), typ
	node.standIn = standIn[Out]
	return node
}

type bolt[In, Out, E any] struct {
	task      *Task
	adapter   BoltAdapter[In, Out, E]
	component any
	executer  Executer[In, E]
	out       Outlet[Out]
	emitter   *E
	holds     holds[In]
	intake    intake

	in    *batch[In] // nil outside Execute
	at    int        // index of the tuple that is being executed
	tries attempts   // its failures so far

	dirty bool // there has been no Flush since the last input
	ended bool
}

func (b *bolt[In, Out, E]) bind(component any) (err error) {
	b.component = component
	b.out.init(b.task)
	b.intake = newIntake(b.task, b.out.room)
	b.executer, err = b.adapter.Intercept(b.task, component.(Executer[In, E]))
	if b.task.node.Timeout > 0 || b.task.run.options.FailFirstAttempts {
		b.executer = supervised[In, E]{b.task, b.executer}
	}
	return err
}

// supervised is a bolt whose calls need more than the tight loop does for them.
type supervised[In, E any] struct {
	task *Task
	bolt Executer[In, E]
}

func (s supervised[In, E]) Execute(_ context.Context, in In, out *E) error {
	return s.task.drill(s.task.timed(func(ctx context.Context) error { return s.bolt.Execute(ctx, in, out) }))
}

func (b *bolt[In, Out, E]) process(erased Batch) {
	b.ended = false
	b.execute(erased.(*batch[In]), attempts{})
}

// execute runs a batch, whose first tuple has already failed tries times.
func (b *bolt[In, Out, E]) execute(in *batch[In], tries attempts) {
	t := b.task
	b.dirty, b.tries = true, tries
	t.attempt = tries.failed + 1
	done := false
	took := t.busy(func() { done = b.executeAll(in) })
	limit := b.intake.after(len(in.items))
	if t.troubles[holding].Load() != nil {
		limit = 0 // during an outage, each new input would only join those that wait for their retry
	}
	t.executor.queue.measure(len(in.items), in.bytes, took, limit)
	if done {
		in.Release()
	}
}

// executeAll reports false if the run ended first.
func (b *bolt[In, Out, E]) executeAll(in *batch[In]) bool {
	t := b.task
	defer func() {
		b.in, t.attempt = nil, 1
		b.out.flush(nil)
	}()
	for next := 0; ; {
		b.in = in
		b.out.flush(in.origin)
		err := b.loop(next, len(in.items))
		if err == nil || b.at > next {
			t.endStreak(processing)
		}
		if err != nil && !b.rescue(err) {
			return false
		}
		b.holds.seal()
		if next = b.at + 1; next == len(in.items) {
			return true
		}
		b.in = nil
		t.progress.Store(int64(t.now()))
		if !t.executor.attend() {
			return false
		}
	}
}

// loop is the hot path. It executes tuples until one fails or the executor is alerted, and leaves the last in b.at.
func (b *bolt[In, Out, E]) loop(from, to int) (err error) {
	defer catch(&err)
	ctx, alert, executer, emitter := b.task.run.ctx, &b.task.executor.alert, b.executer, b.emitter
	items, tags := b.in.items[:to], b.in.tags[:to]
	for i := from; i < len(items); i++ {
		b.at, b.out.tag = i, tags[i]
		if err := executer.Execute(ctx, items[i], emitter); err != nil {
			return err
		}
		if alert.Load() != 0 {
			break
		}
	}
	return nil
}

// rescue retries the tuple that has just failed, or gives it up. It reports false if the run ended first.
func (b *bolt[In, Out, E]) rescue(err error) bool {
	t, in, at := b.task, b.in, b.at
	b.holds.revoke(at)
	isolated := false
	result, err := t.retry(t.run.ctx, processing, &b.tries, err, func() error {
		if !isolated && b.tries.failed >= t.settings().Attempts {
			// This may take long: the tuples before it needn't wait for their acks.
			isolated = true
			b.holds.seal()
			b.out.flush(nil)
			in.isolate(at)
			b.out.flush(in.origin)
		}
		err := b.loop(at, at+1)
		if err != nil {
			b.holds.revoke(at)
		}
		return err
	})
	switch result {
	case gaveUp:
		t.giveUp(processing, payloadOf(in.items[at]), in.origin.pin(in.tags[at]), err, b.tries)
	case succeeded:
		t.endStreak(processing)
	case aborted:
	}
	b.tries, t.attempt = attempts{}, 1
	return result != aborted
}

func (b *bolt[In, Out, E]) hold() Hold {
	if b.in == nil {
		return Hold{}
	}
	return b.holds.take(b.in, b.at, b.tries)
}

// unprompted makes a call that has no input.
func (b *bolt[In, Out, E]) unprompted(what activity, f func(context.Context) error) (result outcome, tries attempts, err error) {
	t := b.task
	attempt := func() error { return t.timed(f) }
	t.busy(func() {
		b.out.flush(nil)
		result, err = t.retry(t.run.ctx, what, &tries, attempt(), attempt)
		b.out.flush(nil)
	})
	t.attempt = 1
	return result, tries, err
}

func (b *bolt[In, Out, E]) tick(now time.Time) {
	ticker, ok := b.component.(interface {
		Tick(context.Context, time.Time, *E) error
	})
	if !ok || b.ended && b.task.finished.Load() {
		return
	}
	result, tries, err := b.unprompted(ticking, func(ctx context.Context) error { return ticker.Tick(ctx, now, b.emitter) })
	if result == gaveUp {
		b.task.giveUp(ticking, payload{text: "tick at " + now.UTC().Format(time.RFC3339Nano)}, nil, err, tries)
	} else {
		b.task.endStreak(ticking)
	}
}

func (b *bolt[In, Out, E]) end() {
	b.ended = true
	b.finishIfDone()
}

// finishIfDone flushes once the input has ended, and finishes once nothing is held either.
func (b *bolt[In, Out, E]) finishIfDone() {
	if !b.ended {
		return
	}
	flusher, ok := b.component.(interface {
		Flush(context.Context, *E) error
	})
	if ok && b.dirty {
		result, _, err := b.unprompted(processing, func(ctx context.Context) error { return flusher.Flush(ctx, b.emitter) })
		if result != succeeded {
			b.task.run.Abort(fmt.Errorf("flushing %s: %w", b.task, err))
			return
		}
	}
	b.dirty = false
	if b.holds.await() {
		b.out.flush(nil)
		b.task.finish()
	}
}

func (b *bolt[In, Out, E]) idle() {}

func (b *bolt[In, Out, E]) settle() {
	b.holds.settle()
	b.out.nudge()
}
