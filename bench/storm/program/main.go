// Command program is the Upspout side of the Storm benchmarks: the workloads of bench/java, with default settings.
package main

import (
	"context"
	"errors"
	"strings"

	"github.com/upspout/upspout/app"
	"github.com/upspout/upspout/bench/storm/probe"
	"github.com/upspout/upspout/bench/workload"
	"github.com/upspout/upspout/deadletter"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/topology"
)

var services = di.NewModule("services",
	di.Provide(workload.NewFilter),
	di.Provide(probe.Connect),
	di.Provide(func() deadletter.Store { return noLetters{} }),
)

// noLetters spares the benchmark a database. A dead letter stays unacked, which fails the run's check.
type noLetters struct{ deadletter.Store }

func (noLetters) Put(context.Context, []deadletter.Letter) error {
	return errors.New("a benchmark makes no dead letters")
}

func main() {
	all := []*topology.Topology{pipeline("pipeline", 9), pipeline("large", 1024), wordcount()}
	for _, s := range probe.Shapes() {
		all = append(all, shape(s))
	}
	app.Main(all...)
}

func shape(s probe.Shape) *topology.Topology {
	t := topology.New(s.Load, services)
	records := topology.AddSpout[*source[workload.Record]](t, "source", func(p *probe.Probe) *source[workload.Record] {
		return newSource(p, func(n int64) workload.Record { return s.Tuple(int(n)) })
	})
	topology.AddSink[*recordCounter](t, "count", newRecordCounter).From(topology.Shuffle(s.AddLayers(t, records)))
	return t
}

func pipeline(name string, nameLength int) *topology.Topology {
	t := topology.New(name, services)
	text := strings.Repeat("x", nameLength)
	records := topology.AddSpout[*source[workload.Record]](t, "source", func(p *probe.Probe) *source[workload.Record] {
		return newSource(p, func(n int64) workload.Record { return workload.Record{ID: n, Name: text} })
	})
	kept := topology.AddBolt[*filterBolt](t, "filter", newFilterBolt).From(topology.Shuffle(records))
	topology.AddSink[*recordCounter](t, "count", newRecordCounter).From(topology.Shuffle(kept))
	return t
}

type filterBolt struct{ filter workload.Filter }

func newFilterBolt(filter workload.Filter) *filterBolt { return &filterBolt{filter} }

func (b *filterBolt) Execute(_ context.Context, r workload.Record, out *topology.Emitter[workload.Record]) error {
	if b.filter.Keeps(r) {
		out.Emit(r)
	}
	return nil
}

type recordCounter struct{ probe *probe.Probe }

func newRecordCounter(p *probe.Probe) *recordCounter { return &recordCounter{p} }

func (c *recordCounter) Write(_ context.Context, records []workload.Record) error {
	c.probe.Counted.Add(int64(len(records)))
	return nil
}

func wordcount() *topology.Topology {
	t := topology.New("wordcount", services)
	sentences := topology.AddSpout[*source[string]](t, "source", func(p *probe.Probe) *source[string] {
		all := workload.Sentences()
		return newSource(p, func(n int64) string { return all[n%int64(len(all))] })
	})
	words := topology.AddBoltFunc(t, "split", func(_ context.Context, sentence string, out *topology.Emitter[string]) error {
		for word := range strings.SplitSeq(sentence, " ") {
			out.Emit(word)
		}
		return nil
	}).From(topology.Shuffle(sentences))
	topology.AddSink[*wordCounter](t, "count", newWordCounter).
		Executors(2).From(topology.Fields(words, func(word string) string { return word }))
	return t
}

type wordCounter struct {
	probe  *probe.Probe
	counts map[string]int64
}

func newWordCounter(p *probe.Probe) *wordCounter { return &wordCounter{p, map[string]int64{}} }

func (c *wordCounter) Write(_ context.Context, words []string) error {
	for _, word := range words {
		c.counts[word]++
	}
	c.probe.Counted.Add(int64(len(words)))
	return nil
}
