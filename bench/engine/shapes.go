package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/bench/workload"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/local"
)

// Shapes is graphs and loads other than pipeline and wordcount, each against the same on plain channels.
var Shapes = harness.Suite{
	Name:  "shapes",
	About: "large records, long chains, many tasks, skew, slow bolts, holds and failures; growth",
	Run: func(ctx context.Context, r *harness.Report) error {
		return r.Measure(ctx, []harness.Measurement{
			sized(200_000, workload.Documents()).measurement(),
			sized(500_000, workload.Chain()).measurement(),
			sized(500_000, workload.FanOut()).measurement(),
			sized(2_000_000, workload.Keyed("64 tasks", 64, 1)).measurement(),
			sized(2_000_000, workload.Keyed("1,000 tasks", 1000, 1)).measurement(),
			sized(2_000_000, workload.Keyed("64 tasks into 64", 64, 2)).measurement(),
			sized(2_000_000, workload.Keyed("1,000 tasks into 1,000", 1000, 2)).measurement(),
			sized(2_000_000, workload.Records("64 tasks into 64, shuffled", layer{Width: 64}, layer{Width: 64})).measurement(),
			sized(2_000_000, workload.Skewed()).measurement(),
			sized(20_000, workload.Sleeping()).measurement(),
			sized(2_000_000, workload.Holding()).measurement(),
			sized(2_000_000, workload.Records("held inputs, 100,000 at a time", layer{Hold: 100_000})).measurement(),
			sized(10_000, workload.Failing()).measurement(),
			sized(100, workload.Records("100 records, with start-up", layer{})).measurement(),
			growth("10x the tasks", keyed(100_000, 100), keyed(100_000, 1000)),
			growth("10x the records", keyed(1_000_000, 4), keyed(10_000_000, 4)),
		})
	},
}

type layer = workload.Layer[record]

// shape is a workload, and how many tuples make a sample.
type shape[T any] struct {
	workload.Shape[T]
	n int
}

func sized[T any](n int, s workload.Shape[T]) shape[T] { return shape[T]{s, n} }

func keyed(n, width int) shape[record] { return sized(n, workload.Keyed("", width, 1)) }

func (s shape[T]) measurement() harness.Measurement {
	return versusChannels(s.Name, "records/s", 1, contestant{s.n, s.onEngine}, s.n, s.onChannels)
}

func growth(name string, small, large shape[record]) harness.Measurement {
	return harness.Measurement{Name: name, Run: func(ctx context.Context, r *harness.Report) error {
		rates, err := harness.Medians(contestant{small.n, small.onEngine}.side(ctx), contestant{large.n, large.onEngine}.side(ctx))
		if err == nil {
			r.Ratio("time for "+name, "ms", 1e3*float64(large.n)/rates[1], 1e3*float64(small.n)/rates[0], harness.AtMost(12))
		}
		return err
	}}
}

func (s shape[T]) onEngine(ctx context.Context, n int) error {
	t, source := newTrial(n, s.Tuple)
	addCounter(t, "count", topology.Shuffle(s.AddLayers(t.Topology, source)))
	return t.run(ctx, n*s.Copies(), local.Logger(zap.NewNop()))
}

// retryWait is the engine's mean wait before a first retry.
const retryWait = 4375 * time.Microsecond

// onChannels has no acks, which favours it.
func (s shape[T]) onChannels(n int) error {
	last := make(chan T, min(n, channelSize))
	send, end := func(value T) { last <- value }, func() { close(last) }
	for _, l := range slices.Backward(s.Layers) {
		send, end = startLayer(l, min(n, channelSize), send, end)
	}
	go func() {
		defer end()
		for i := range n {
			send(s.Tuple(i))
		}
	}()
	counted := 0
	for range last {
		counted++
	}
	return harness.Expect("tuples counted", counted, n*s.Copies())
}

// startLayer starts a layer's goroutines, and returns how to send to them and how to end their input.
func startLayer[T any](l workload.Layer[T], size int, sendOn func(T), endNext func()) (send func(T), end func()) {
	inputs := make([]chan T, 1) // to shuffle, the goroutines share one
	if l.Key != nil || l.All {
		inputs = make([]chan T, l.Width)
	}
	for i := range inputs {
		inputs[i] = make(chan T, max(size/len(inputs), 64))
	}
	var workers sync.WaitGroup
	for i := range max(l.Width, 1) {
		workers.Go(func() { consume(l, inputs[i%len(inputs)], sendOn) })
	}
	send = func(value T) {
		if l.Key != nil {
			inputs[uint64(l.Key(value))%uint64(len(inputs))] <- value
			return
		}
		for _, input := range inputs {
			input <- value
		}
	}
	return send, func() {
		for _, input := range inputs {
			close(input)
		}
		workers.Wait()
		endNext()
	}
}

func consume[T any](l workload.Layer[T], input <-chan T, send func(T)) {
	var held []T
	release := func() {
		for _, value := range held {
			send(value)
		}
		held = held[:0]
	}
	for value := range input {
		for retrying := false; l.Work != nil && l.Work(value, retrying) != nil; retrying = true {
			time.Sleep(retryWait)
		}
		if held = append(held, value); len(held) >= l.Hold {
			release()
		}
	}
	release()
}
