package storm

import (
	"context"
	"fmt"

	"github.com/upspout/upspout/bench/engine"
	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/bench/storm/probe"
)

var localRuns = map[string]struct {
	n   int
	run func(ctx context.Context, n int) error
}{
	"pipeline/1/local":  {40_000_000, engine.Pipeline},
	"wordcount/1/local": {3_000_000, engine.WordCount},
}

// runLocal makes those of the runs that are the local engine's, before a cluster takes the cores. It returns the others.
func runLocal(ctx context.Context, names []string) (results map[string]probe.Result, others []string, err error) {
	results = map[string]probe.Result{}
	for _, name := range names {
		local, ok := localRuns[name]
		if !ok {
			others = append(others, name)
			continue
		}
		rates, err := harness.Medians(harness.Rate(local.n, func() error { return local.run(ctx, local.n) }))
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", name, err)
		}
		results[name] = probe.Result{Run: name, Throughput: rates[0]}
	}
	return results, others, nil
}
