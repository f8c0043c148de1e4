package engine

import (
	"context"
	"math"
	"time"

	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/bench/workload"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/local"
)

// shutdown times a stop at full load: the drain, and closing the tasks and the container.
func shutdown(ctx context.Context, r *harness.Report) error {
	for _, s := range []workload.Shape[record]{
		workload.Records("one bolt", layer{}),
		workload.Chain(),
		workload.Keyed("1,000 tasks", 1000, 1),
		workload.Sleeping(),
		workload.Records("64 tasks that compute for 100 µs", layer{Width: 64, Work: compute}),
	} {
		ms, err := harness.Medians(func() (float64, error) { return stopAtFullLoad(ctx, s) })
		if err != nil {
			return err
		}
		r.Figure("shutdown at full load, "+s.Name, "ms", ms[0], harness.Target{})
	}
	return nil
}

func stopAtFullLoad(ctx context.Context, s workload.Shape[record]) (float64, error) {
	ctx, stop := context.WithTimeout(ctx, 500*time.Millisecond)
	defer stop()
	emitted := 0
	t, source := newTrial(math.MaxInt, func(i int) record {
		emitted++
		return s.Tuple(i)
	})
	addCounter(t, "count", topology.Shuffle(s.AddLayers(t.Topology, source)))
	if err := local.Run(ctx, t.Topology); err != nil {
		return 0, err
	}
	stopped, _ := ctx.Deadline()
	t.n = emitted
	return time.Since(stopped).Seconds() * 1e3, t.check(emitted)
}

// compute keeps a core busy for 100 µs of its own time.
func compute(record, bool) error {
	for spent, last := time.Duration(0), time.Now(); spent < 100*time.Microsecond; {
		now := time.Now()
		spent, last = spent+min(now.Sub(last), time.Microsecond), now
	}
	return nil
}
