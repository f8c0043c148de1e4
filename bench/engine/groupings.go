package engine

import (
	"context"

	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/bench/workload"
	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/topology"
)

type passBolt struct{}

func (*passBolt) Execute(_ context.Context, r record, out *topology.Emitter[record]) error {
	out.Emit(r)
	return nil
}

// groupings runs a source, 4 bolt tasks that pass all on, and a sink under each grouping, and compares the CPU time for
// each delivered tuple. For fields and partial key, the time of a bare loop that hashes the keys is added to shuffle's.
func groupings(ctx context.Context, r *harness.Report) error {
	const n, tasks = 10_000_000, 4
	id := func(r record) int64 { return r.ID }
	kinds := []struct {
		name   string
		copies int
		input  func(topology.Stream[record]) topology.Input[record]
	}{
		{"shuffle", 1, topology.Shuffle[record]},
		{"none", 1, topology.None[record]},
		{"local-or-shuffle", 1, topology.LocalOrShuffle[record]},
		{"global", 1, topology.Global[record]},
		{"all", tasks, topology.All[record]},
		{"fields", 1, func(s topology.Stream[record]) topology.Input[record] { return topology.Fields(s, id) }},
		{"partial key", 1, func(s topology.Stream[record]) topology.Input[record] { return topology.PartialKey(s, id) }},
		{"direct", 1, func(s topology.Stream[record]) topology.Input[record] {
			return topology.Direct(s, func(r record) int { return int(r.ID>>1) % tasks })
		}},
		{"custom", 1, func(s topology.Stream[record]) topology.Input[record] {
			return topology.Custom(s, func(int) topology.Chooser[record] {
				return func(r record, chosen []int) []int { return append(chosen, int(r.ID>>1)%tasks) }
			})
		}},
	}
	var sides []harness.Side
	for _, kind := range kinds {
		sides = append(sides, func() (float64, error) {
			before := cpuTime()
			t, source := newTrial(n, workload.NewRecord)
			kept := topology.AddBolt[*passBolt](t.Topology, "pass", func() *passBolt { return new(passBolt) }).
				Executors(tasks).From(kind.input(source))
			addCounter(t, "count", topology.Shuffle(kept))
			err := t.run(ctx, n*kind.copies)
			return float64(cpuTime()-before) / float64(n*kind.copies), err
		})
	}
	costs, err := harness.Medians(append(sides, hashing(n, id))...)
	if err != nil {
		return err
	}
	for i, kind := range kinds[1:] {
		baseline, cost := "shuffle", costs[0]
		if kind.name == "fields" || kind.name == "partial key" {
			baseline, cost = "shuffle and hashing", cost+costs[len(kinds)]
		}
		r.Ratio("CPU time per tuple, "+kind.name+" against "+baseline, "ns", costs[i+1], cost, harness.AtMost(1.5))
	}
	return nil
}

// hashing gives the nanoseconds that it takes to get a record's key and hash it.
//
//go:noinline
func hashing(n int, key func(record) int64) harness.Side {
	hash, err := task.HashOf[int64]()
	var hashes [1024]uint64
	return func() (float64, error) {
		before := cpuTime()
		for i := range n {
			hashes[i%len(hashes)] = hash(key(workload.NewRecord(i)))
		}
		return float64(cpuTime()-before) / float64(n), err
	}
}
