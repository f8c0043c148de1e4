// Package jobs measures clustered jobs on a Postgres with its own default settings, on loopback.
package jobs

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/upspout/upspout/bench/database"
	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/bench/jobs/nodes"
	"github.com/upspout/upspout/components/jobs"
	"github.com/upspout/upspout/internal/testenv/postgres"
	"github.com/upspout/upspout/topology"
)

// Suite measures jobs.
var Suite = harness.Suite{
	Name:  "jobs",
	About: "a job's start, empty slices against River, 3 nodes against 1, and a stream's memory",
	Run:   run,
}

func run(ctx context.Context, r *harness.Report) (err error) {
	server, err := postgres.Launch()
	if err != nil {
		return err
	}
	on := func(name string, run func(context.Context, string, *harness.Report) error) harness.Measurement {
		return harness.Measurement{Name: name, Run: func(ctx context.Context, r *harness.Report) error { return run(ctx, server.URL(), r) }}
	}
	err = r.Measure(ctx, []harness.Measurement{on("start", start), on("scale", scale), on("empty", empty), on("memory", memory)})
	return errors.Join(err, server.Close())
}

// punctual reports how late each call is. The database's clock is this machine's.
type punctual chan time.Duration

func (p punctual) Execute(ctx context.Context) error {
	select {
	case p <- time.Since(jobs.FiringOf(ctx).Time):
	default:
	}
	return nil
}

func start(ctx context.Context, url string, r *harness.Report) error {
	const fires = 10
	job := make(punctual)
	add := func(t *topology.Topology) {
		jobs.AddSimple[punctual](t, "start", func() punctual { return job }, jobs.Config{Cron: "* * * * * ?"})
	}
	return nodes.With(ctx, url, 3, add, func(ctx context.Context, _ *jobs.Control) error {
		var delays []float64
		for len(delays) <= fires {
			select {
			case delay := <-job:
				delays = append(delays, delay.Seconds()*1000)
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		delays = delays[1:] // the first may have met a node that was still starting
		r.Figure("from fire time to `Execute`, 3 nodes: median", "ms", harness.Percentile(delays, 50), harness.AtMost(100))
		r.Figure(fmt.Sprintf("the same: worst of %d", fires), "ms", harness.Percentile(delays, 100), harness.AtMost(100))
		return nil
	})
}

// sleeper is a distributed job whose slices sleep, or for 0 do nothing.
type sleeper struct {
	slices int
	each   time.Duration
	sum    atomic.Int64
}

func (s *sleeper) Slice(context.Context) ([]int, error) {
	items := make([]int, s.slices)
	for i := range items {
		items[i] = i + 1
	}
	return items, nil
}

func (s *sleeper) Execute(_ context.Context, item int) error {
	time.Sleep(s.each)
	s.sum.Add(int64(item))
	return nil
}

// on times a whole run on n nodes, from the request until its end is recorded, and gives slices a second.
func (s *sleeper) on(ctx context.Context, url string, n int) harness.Side {
	add := func(t *topology.Topology) {
		jobs.AddDistributed[*sleeper](t, "sleeper", func() *sleeper { return s }, jobs.Config{})
	}
	return func() (rate float64, err error) {
		s.sum.Store(0)
		err = nodes.With(ctx, url, n, add, func(ctx context.Context, c *jobs.Control) (err error) {
			rate, err = harness.Rate(s.slices, func() error { return nodes.Run(ctx, c, "sleeper", s.slices) })()
			return err
		})
		return rate, errors.Join(err, harness.Expect("the sum", s.sum.Load(), int64(s.slices*(s.slices+1)/2)))
	}
}

func scale(ctx context.Context, url string, r *harness.Report) error {
	job := &sleeper{slices: 1440, each: 20 * time.Millisecond}
	rates, err := harness.Medians(job.on(ctx, url, 3), job.on(ctx, url, 1))
	if err == nil {
		r.Ratio("slices that sleep 20 ms: 3 nodes against 1", "slices/s", rates[0], rates[1], harness.AtLeast(2.7))
	}
	return err
}

func empty(ctx context.Context, url string, r *harness.Report) error {
	job := &sleeper{slices: 100_000}
	rates, err := harness.Medians(job.on(ctx, url, 1), database.River(ctx, url, job.slices))
	if err == nil {
		r.Ratio("empty slices, with slicing and enqueueing, against tuned River without", "slices/s", rates[0], rates[1], harness.AtLeast(2))
	}
	return err
}

func memory(ctx context.Context, url string, r *harness.Report) error {
	program, remove, err := harness.Build(ctx, "github.com/upspout/upspout/bench/jobs/million")
	if err != nil {
		return err
	}
	defer remove()
	peak, err := harness.PeakMemory(ctx, program, url)
	if err == nil {
		r.Figure("peak memory of a streaming job of a million items", "MiB", peak, harness.AtMost(100))
	}
	return err
}
