package engine

import (
	"context"
	"errors"
	"sync"

	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/bench/workload"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/local"
)

type record = workload.Record

var filterModule = di.NewModule("filter", di.Provide(workload.NewFilter))

type filterBolt struct{ filter workload.Filter }

func newFilterBolt(filter workload.Filter) *filterBolt { return &filterBolt{filter} }

func (b *filterBolt) Execute(_ context.Context, r record, out *topology.Emitter[record]) error {
	if b.filter.Keeps(r) {
		out.Emit(r)
	}
	return nil
}

// Pipeline runs an even number of records through a filter into a counting sink.
func Pipeline(ctx context.Context, n int) error {
	return PipelineOn(n, func(t *topology.Topology) error { return local.Run(ctx, t) })
}

// PipelineOn is [Pipeline] for another way of running a topology.
func PipelineOn(n int, run func(*topology.Topology) error) error {
	t, records := newTrial(n, workload.NewRecord)
	addFilter(t, records)
	return errors.Join(run(t.Topology), t.check(n/2))
}

func addFilter(t *trial, records topology.Stream[record]) {
	kept := topology.AddBolt[*filterBolt](t.Topology, "filter", newFilterBolt).From(topology.Shuffle(records))
	addCounter(t, "count", topology.Shuffle(kept))
}

func pipelineOnChannels(n int) error {
	records, filter := produce(n, workload.NewRecord), workload.NewFilter()
	kept, acks := make(chan record, channelSize), make(chan int64, channelSize)
	var counted, acked int
	var stages sync.WaitGroup
	stages.Go(func() {
		defer close(kept)
		for r := range records {
			if filter.Keeps(r) {
				kept <- r
			} else {
				acks <- r.ID
			}
		}
	})
	stages.Go(func() {
		defer close(acks)
		for r := range kept {
			counted++
			acks <- r.ID
		}
	})
	for range acks {
		acked++
	}
	stages.Wait()
	return errors.Join(harness.Expect("acks", acked, n), harness.Expect("records counted", counted, n/2))
}
