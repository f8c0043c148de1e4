// Package nodes runs a job on several nodes within one process, each with a container and connections of its own.
package nodes

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/components/jobs"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/local"
)

// With calls f while n nodes run the jobs that add adds, with default settings. If a node fails, f's context ends.
func With(ctx context.Context, url string, n int, add func(*topology.Topology), f func(context.Context, *jobs.Control) error) (err error) {
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	errs := make([]error, n)
	defer func() {
		stop()
		running.Wait()
		err = errors.Join(err, errors.Join(errs...))
	}()
	var control *jobs.Control
	for i := range n {
		booted := make(chan *jobs.Control, 1)
		t := topology.New("bench")
		add(t)
		topology.AddSpout[topology.SpoutFunc[struct{}]](t, "booted", func(c *jobs.Control) topology.SpoutFunc[struct{}] {
			booted <- c
			return func(context.Context, *topology.Source[struct{}]) error { return io.EOF }
		})
		running.Go(func() {
			defer stop()
			errs[i] = local.Run(ctx, t, local.Config(map[string]string{"database.url": url}))
		})
		select {
		case control = <-booted:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return f(ctx, control)
}

// Run runs a job once, and checks that all its slices succeeded.
func Run(ctx context.Context, c *jobs.Control, id string, slices int) error {
	run, err := c.Start(ctx, id)
	if err == nil {
		run, err = c.Wait(ctx, run)
	}
	return errors.Join(err, harness.Expect("the run's error", run.Error, ""), harness.Expect("slices done", run.Done, int64(slices)))
}
