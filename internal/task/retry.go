package task

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/upspout/upspout/fault"
)

// panicError is a panic of the user's code.
type panicError struct {
	text  string
	stack string
}

func (p *panicError) Error() string { return "panic: " + p.text }

// catch, when deferred, turns a panic into an error.
func catch(err *error) {
	if value := recover(); value != nil {
		*err = &panicError{fmt.Sprint(value), string(debug.Stack())}
	}
}

func call(f func() error) (err error) {
	defer catch(&err)
	return f()
}

// timed calls f within the node's timeout, if it has one.
func (t *Task) timed(f func(context.Context) error) (err error) {
	defer catch(&err)
	timeout := t.node.Timeout
	if timeout <= 0 {
		return f(t.run.ctx)
	}
	ctx, cancel := context.WithTimeout(t.run.ctx, timeout)
	defer cancel()
	if err = f(ctx); err != nil && ctx.Err() != nil && t.run.ctx.Err() == nil {
		err = fmt.Errorf("no result within the timeout of %s: %w", timeout, err)
	}
	return err
}

// attempts counts the failed calls for one piece of work.
type attempts struct {
	failed int
	plain  int // of those, neither transient nor rejected
}

// again counts a failure, and reports whether the call is to be repeated. With patience, a plain error counts as
// transient.
func (a *attempts) again(t *Task, err error, patience bool) bool {
	a.failed++
	t.counts.failures.Add(1)
	if fault.IsRejected(err) {
		return false
	}
	if !fault.IsTransient(err) && !patience {
		a.plain++
	}
	return a.plain < t.settings().Attempts
}

// outcome is how retrying ended.
type outcome int

const (
	succeeded outcome = iota
	gaveUp
	aborted // the context ended, and the work stays unacked
)

// retry repeats f, which has just failed with err, for as long as the delivery rules say. Meanwhile the task's health
// names the activity. It returns the last error.
func (t *Task) retry(ctx context.Context, what activity, tries *attempts, err error, f func() error) (outcome, error) {
	defer t.recovered(what)
	for ; err != nil; err = f() {
		if ctx.Err() != nil {
			return aborted, err
		}
		patience := t.tripped(what)
		if !tries.again(t, err, patience) || what == opening && !fault.IsTransient(err) {
			return gaveUp, err
		}
		t.failed(what, err, patience)
		if !sleep(ctx, t.backoff(err, tries.failed)) {
			return aborted, err
		}
		if what == processing || what == ticking {
			t.attempt = tries.failed + 1
			t.progress.Store(int64(t.now()))
		}
	}
	return succeeded, nil
}

// persist calls f, and retries it.
func (t *Task) persist(what activity, f func() error) (outcome, error) {
	return t.retry(t.run.ctx, what, new(attempts), f(), f)
}

// persistInBackground is persist for what no executor waits in, so that a call which hangs shows in health all the same.
func (t *Task) persistInBackground(what activity, f func() error) (outcome, error) {
	return t.persist(what, func() error {
		t.awaitedSince[what].Store(int64(t.now()))
		defer t.awaitedSince[what].Store(0)
		return f()
	})
}

// tripped reports whether so many tuples in a row have failed that the fault can't be in the data.
func (t *Task) tripped(what activity) bool {
	return t.streaks[what].Load() >= int64(t.settings().Streak)
}

func (t *Task) endStreak(what activity) {
	if t.streaks[what].Load() != 0 {
		t.streaks[what].Store(0)
	}
}

// giveUp makes a dead letter of an input.
func (t *Task) giveUp(what activity, input payload, p *pin, err error, tries attempts) {
	if !fault.IsRejected(err) {
		t.streaks[what].Add(1)
	}
	t.bury(input, p, err, tries.failed)
}

var errDrill = fault.Transient(errors.New("the test fails every first attempt"))

// drill turns the success of a first attempt into a failure, in a run that asks for that.
func (t *Task) drill(err error) error {
	if err == nil && t.attempt == 1 && t.run.options.FailFirstAttempts && !t.node.Observer {
		return errDrill
	}
	return err
}

func (t *Task) backoff(err error, failures int) time.Duration {
	if errors.Is(err, errDrill) {
		return 0
	}
	return t.settings().backoff(failures)
}
