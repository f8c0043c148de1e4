// Package shutdown ends a process's tasks in the three seconds that Storm leaves between SIGTERM and SIGKILL.
package shutdown

import (
	"context"
	"errors"
	"time"

	"github.com/upspout/upspout/internal/task"
)

// The times by which idle tasks must have halted, all tasks closed, and the container stopped.
const (
	haltWithin  = 750 * time.Millisecond
	closeWithin = 1500 * time.Millisecond
	stopWithin  = 2800 * time.Millisecond
)

// Run closes the tasks and stops the container, whether or not ctx has ended. It does not drain, since no ack can leave
// any more. Where Storm has left the time for a drain, nothing is in progress, and the tasks' context outlives their Close.
func Run(ctx context.Context, run *task.Run, runtime *task.Runtime) error {
	ctx = context.WithoutCancel(ctx)
	halting, cancel := context.WithTimeout(ctx, haltWithin)
	defer cancel()
	closing, cancel := context.WithTimeout(ctx, closeWithin)
	defer cancel()
	stopping, cancel := context.WithTimeout(ctx, stopWithin)
	defer cancel()
	run.HaltIfIdle(halting)
	return errors.Join(run.Close(closing), runtime.Stop(stopping))
}
