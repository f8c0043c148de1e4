package engine

import (
	"context"
	"errors"
	"io"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/bench/workload"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/local"
)

// pacedSpout emits at a fixed rate, and times one record in every so many from its emit to its ack.
type pacedSpout struct {
	rate, every, next int
	start             time.Time
	emitted, took     []time.Duration
}

func (s *pacedSpout) Next(_ context.Context, out *topology.Source[record]) error {
	if s.next == len(s.took)*s.every {
		return io.EOF
	}
	if s.next%s.every == 0 {
		if s.next == 0 {
			s.start = time.Now()
		}
		time.Sleep(time.Duration(s.next)*time.Second/time.Duration(s.rate) - time.Since(s.start))
		s.emitted[s.next/s.every] = time.Since(s.start)
	}
	out.Emit(workload.NewRecord(s.next), uint64(s.next))
	s.next++
	return nil
}

func (s *pacedSpout) Ack(_ context.Context, ids []uint64) error {
	now := time.Since(s.start)
	for _, id := range ids {
		// The sampled ids are even, so they go all the way to the sink.
		if id&uint64(s.every-1) == 0 {
			s.took[id/uint64(s.every)] = now - s.emitted[id/uint64(s.every)]
		}
	}
	return nil
}

// latencyAt gives the 99th percentile of a second at that rate, in milliseconds. Every is a power of two.
func latencyAt(ctx context.Context, rate, every int) harness.Side {
	return func() (float64, error) {
		spout := &pacedSpout{rate: rate, every: every, emitted: make([]time.Duration, rate/every), took: make([]time.Duration, rate/every)}
		t := &trial{Topology: topology.New("bench", filterModule)}
		addFilter(t, topology.AddSpout[*pacedSpout](t.Topology, "source", func() *pacedSpout { return spout }))
		err := errors.Join(local.Run(ctx, t.Topology), harness.Expect("records counted", t.counted.Load(), int64(spout.next+1)/2))
		return harness.Percentile(spout.took, 99).Seconds() * 1e3, err
	}
}

func latency(ctx context.Context, r *harness.Report) error {
	peak, err := harness.Medians(contestant{20_000_000, Pipeline}.side(ctx))
	if err != nil {
		return err
	}
	p99, err := harness.Medians(latencyAt(ctx, 1000, 1), latencyAt(ctx, int(peak[0]/2), 4096))
	if err != nil {
		return err
	}
	r.Figure("latency at 1,000 records/s, 99th percentile", "ms", p99[0], harness.AtMost(2))
	r.Figure("latency at half the peak, 99th percentile", "ms", p99[1], harness.Target{})
	return nil
}

// idle measures a pipeline whose spout has emitted a little, and then blocks.
func idle(ctx context.Context, r *harness.Report) error {
	const period = 3 * time.Second
	var used time.Duration
	t := &trial{Topology: topology.New("bench", filterModule)}
	addFilter(t, topology.AddSpoutFunc(t.Topology, "source", func(_ context.Context, out *topology.Source[record]) error {
		for id := range 1000 {
			out.Emit(workload.NewRecord(id), uint64(id))
		}
		time.Sleep(100 * time.Millisecond)
		before := cpuTime()
		time.Sleep(period)
		used = cpuTime() - before
		return io.EOF
	}))
	debug.FreeOSMemory() // or the scavenger would be measured, tidying up after the other benchmarks
	err := errors.Join(local.Run(ctx, t.Topology), harness.Expect("records counted", t.counted.Load(), 500))
	r.Figure("an idle process", "% of a core", 100*used.Seconds()/period.Seconds(), harness.AtMost(0.5))
	return err
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
