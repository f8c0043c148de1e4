package jobs

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/upspout/upspout/fault"
)

// Firing tells a job's methods which run they are called for.
type Firing struct {
	Job  string
	Run  int64
	Time time.Time // that the run was due at or asked for, in UTC, however late it started
}

type firingKey struct{}

// FiringOf returns the firing of the context that a job's method was given, and for any other the zero Firing.
func FiringOf(ctx context.Context) Firing {
	firing, _ := ctx.Value(firingKey{}).(Firing)
	return firing
}

func withFiring(ctx context.Context, firing Firing) context.Context {
	return context.WithValue(ctx, firingKey{}, firing)
}

// The wait after a plain error is four times the last, within these bounds.
const minBackoff, maxBackoff = 50 * time.Millisecond, 5 * time.Second

// attempt repeats f after a plain error or a panic. A transient error it leaves to the engine, which has the patience
// and tells health. The engine can't have the rest too, since its giving up would not fail the run.
func attempt(ctx context.Context, attempts int, f func() error) error {
	for wait := minBackoff; ; wait = min(4*wait, maxBackoff) {
		err := recovering(f)
		if attempts--; err == nil || attempts == 0 || fault.IsRejected(err) || fault.IsTransient(err) || !sleep(ctx, wait, nil) {
			return err
		}
	}
}

func recovering(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v\n\n%s", value, debug.Stack())
		}
	}()
	return f()
}

// within gives f a deadline, unless timeout is 0. Missing it is a plain error, whatever f makes of it.
func within(ctx context.Context, timeout time.Duration, f func(context.Context) error) error {
	if timeout == 0 {
		return f(ctx)
	}
	timed, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := f(timed)
	if err != nil && timed.Err() != nil {
		return fmt.Errorf("no result within the timeout of %s: %s", timeout, err.Error())
	}
	return err
}
