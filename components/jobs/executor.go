package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/upspout/upspout/fault"
	"github.com/upspout/upspout/repository/queue"
	"github.com/upspout/upspout/topology"
)

// slice is one call of Execute or Reduce, as the queue stores it.
type slice struct {
	Run    int64           `json:"run"`
	Fire   int64           `json:"fire"` // in Unix microseconds
	Index  int64           `json:"n"`    // among the run's items; for the reducer, their number
	Item   json.RawMessage `json:"item,omitempty"`
	Reduce bool            `json:"reduce,omitempty"`
}

type leased = queue.Item[slice]

// executor is the bolt that calls a job. It holds its inputs, and its own goroutines execute them, since their number
// comes from the configuration and whichever is free must take the next.
type executor struct {
	job  *job
	work work

	waiting chan assignment
	workers sync.WaitGroup
}

type assignment struct {
	ctx  context.Context
	in   leased
	held topology.Held
	out  *topology.Emitter[outcome]
}

func (e *executor) Prepare(context.Context, *topology.Task) error {
	e.waiting = make(chan assignment, queue.DefaultOptions().MaxLeased)
	for range e.job.Concurrency {
		e.workers.Go(func() {
			recorder := newRecorder(e.job, nil) // it sees only successes
			for a := range e.waiting {
				e.settle(a, recorder)
			}
		})
	}
	return nil
}

func (e *executor) Execute(ctx context.Context, in leased, out *topology.Emitter[outcome]) error {
	e.waiting <- assignment{ctx, in, out.Hold(), out}
	return nil
}

func (e *executor) Close(ctx context.Context) error {
	close(e.waiting)
	ended := make(chan struct{})
	go func() {
		e.workers.Wait()
		close(ended)
	}()
	select {
	case <-ended:
		return nil
	case <-ctx.Done():
		return e.job.failure(errors.New("a call has not returned, though its context has ended"))
	}
}

// settle executes a slice, and has its outcome recorded. If the drain's deadline cuts it short, it stays in the queue.
func (e *executor) settle(a assignment, recorder recorder) {
	if a.ctx.Err() != nil {
		return
	}
	s := &a.in.Value
	ctx := withFiring(a.ctx, Firing{Job: e.job.id, Run: s.Run, Time: time.UnixMicro(s.Fire).UTC()})
	o := outcome{Receipt: a.in.Receipt, Run: s.Run, Index: s.Index, Reduce: s.Reduce}
	transactional := e.job.Transactional || s.Reduce
	err := attempt(ctx, e.job.Attempts, func() error {
		o.Attempts++
		if transactional {
			return e.callAndRecord(ctx, s, o, recorder)
		}
		return e.call(ctx, s, &o)
	})
	switch {
	case err == nil && transactional, errors.Is(err, errLeaseLost):
	case err == nil:
		a.out.EmitFrom(o, a.held)
	case ctx.Err() != nil:
		return
	case fault.IsTransient(err) && e.job.hasEnded(ctx, s.Run): // it was cancelled, or others have done it
	case fault.IsTransient(err):
		a.held.Fail(err)
		return
	default:
		o.Item, o.Result, o.Error = s.Item, nil, errorText(e.blame(s, err))
		a.out.EmitFrom(o, a.held)
	}
	a.held.Done()
}

func (e *executor) blame(s *slice, err error) error {
	switch {
	case s.Reduce:
		return fmt.Errorf("reducing: %w", err)
	case e.job.kind == KindSimple:
		return fmt.Errorf("executing: %w", err)
	}
	return fmt.Errorf("executing item %.200s: %w", s.Item, err)
}

func (e *executor) call(ctx context.Context, s *slice, o *outcome) error {
	return within(ctx, e.job.Timeout, func(ctx context.Context) (err error) {
		if s.Reduce {
			return e.reduce(ctx, s)
		}
		o.Result, err = e.work.execute(ctx, s.Item)
		return err
	})
}

func (e *executor) reduce(ctx context.Context, s *slice) error {
	if e.work.reduce == nil {
		return fault.Reject(errors.New("the job is no longer a map-reduce job"))
	}
	results, err := e.job.results(ctx, s.Run, s.Index)
	if err != nil {
		return err
	}
	return e.work.reduce(ctx, results)
}

// errLeaseLost undoes a call whose slice has gone to another node.
var errLeaseLost = fault.Reject(errors.New("the slice's lease was lost"))

// callAndRecord locks the slice last, so that a process that freezes in the call does not keep it from the others.
func (e *executor) callAndRecord(ctx context.Context, s *slice, o outcome, recorder recorder) error {
	j := e.job
	return j.db.InTx(ctx, func(ctx context.Context) error {
		if j.Timeout > 0 {
			if err := j.limitSilence(ctx, j.Timeout); err != nil {
				return err
			}
		}
		if err := e.call(ctx, s, &o); err != nil {
			return err
		}
		if err := j.limitSilence(ctx, 0); err != nil {
			return err
		}
		recorded, err := recorder.record(ctx, []outcome{o})
		if err == nil && recorded == 0 {
			return errLeaseLost
		}
		return err
	})
}
