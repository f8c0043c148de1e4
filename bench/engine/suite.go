// Package engine measures the local engine against what a Go programmer writes without a framework: a goroutine for
// each stage, and one record for each send on buffered channels.
package engine

import (
	"context"
	"runtime"

	"github.com/upspout/upspout/bench/harness"
)

// Suite is pipeline and wordcount, their latency, the cost of each grouping, and the time to stop.
var Suite = harness.Suite{
	Name:  "engine",
	About: "pipeline, wordcount, latency, groupings and shutdown on the local engine",
	Run: func(ctx context.Context, r *harness.Report) error {
		return r.Measure(ctx, []harness.Measurement{
			versusChannels("pipeline", "records/s", 4.5, contestant{40_000_000, Pipeline}, 4_000_000, pipelineOnChannels),
			versusChannels("wordcount", "sentences/s", 3.3, contestant{3_000_000, WordCount}, 600_000, wordCountOnChannels),
			{Name: "pipeline allocations", Run: allocations},
			{Name: "latency", Run: latency},
			{Name: "idle", Run: idle},
			{Name: "groupings", Run: groupings},
			{Name: "shutdown", Run: shutdown},
		})
	},
}

// contestant is Upspout's side, and how many items make a sample.
type contestant struct {
	n   int
	run func(ctx context.Context, n int) error
}

func (c contestant) side(ctx context.Context) harness.Side {
	return harness.Rate(c.n, func() error { return c.run(ctx, c.n) })
}

func versusChannels(name, unit string, target float64, ours contestant, n int, channels func(n int) error) harness.Measurement {
	return harness.Measurement{Name: name, Run: func(ctx context.Context, r *harness.Report) error {
		rates, err := harness.Medians(ours.side(ctx), harness.Rate(n, func() error { return channels(n) }))
		if err == nil {
			r.Ratio(name+", against plain channels", unit, rates[0], rates[1], harness.AtLeast(target))
		}
		return err
	}}
}

// allocations counts those of a whole run, start-up included.
func allocations(ctx context.Context, r *harness.Report) error {
	const n = 40_000_000
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := Pipeline(ctx, n)
	runtime.ReadMemStats(&after)
	r.Figure("pipeline allocations", "per record", float64(after.Mallocs-before.Mallocs)/n, harness.AtMost(0.005))
	return err
}
