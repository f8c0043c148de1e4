package task

import (
	"context"
	"time"
)

// clock tells the time since a runtime was made, which fits an atomic integer and never jumps.
type clock struct{ start time.Time }

// now is never 0, so that 0 can mean "not at all".
func (c clock) now() time.Duration { return time.Since(c.start) + 1 }

// sleep reports false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		timer := time.NewTimer(d)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
