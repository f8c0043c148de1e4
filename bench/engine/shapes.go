package engine

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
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
		skewed := zipfIDs()
		return runWanted(ctx, r, []measurement{
			shape[document]{n: 200_000, tuple: newDocument, layers: []layer[document]{{width: 1}}}.named("1 KB records"),
			records(500_000, make([]layer[record], 10)...).named("a chain of 10 bolts"),
			records(500_000, layer[record]{width: 8, all: true}).named("a fan-out to 8"),
			keyed(2_000_000, 64, 1).named("64 tasks"),
			keyed(2_000_000, 1000, 1).named("1,000 tasks"),
			keyed(2_000_000, 64, 2).named("64 tasks into 64"),
			keyed(2_000_000, 1000, 2).named("1,000 tasks into 1,000"),
			records(2_000_000, layer[record]{width: 8, key: func(r record) int64 { return skewed[r.ID%int64(len(skewed))] }}).named("skewed keys"),
			records(20_000, layer[record]{width: 32, work: sleepAMillisecond}).named("a bolt that sleeps 1 ms"),
			records(2_000_000, layer[record]{hold: 1000}).named("held inputs"),
			records(10_000, layer[record]{work: failOneIn100}).named("1% failures"),
			records(100, layer[record]{}).named("100 records, with start-up"),
			growth("10x the tasks", keyed(100_000, 100, 1), keyed(100_000, 1000, 1)),
			growth("10x the records", keyed(1_000_000, 4, 1), keyed(10_000_000, 4, 1)),
		})
	},
}

// shape is a source, layers of bolts that pass each tuple on, and a counting sink.
type shape[T any] struct {
	n      int
	tuple  func(int) T
	layers []layer[T]
}

type layer[T any] struct {
	width int                             // executors; 0 is 1
	key   func(T) int64                   // nil shuffles
	all   bool                            // each executor gets every tuple
	hold  int                             // inputs that are held, and then passed on together
	work  func(in T, retrying bool) error // nil does nothing
}

func records(n int, layers ...layer[record]) shape[record] {
	return shape[record]{n, workload.NewRecord, layers}
}

// keyed has layers that each group by another key.
func keyed(n, width, depth int) shape[record] {
	s := records(n)
	for i := range int64(depth) {
		s.layers = append(s.layers, layer[record]{width: width, key: func(r record) int64 { return r.ID>>(10*i) ^ r.ID*i*7919 }})
	}
	return s
}

type document struct {
	Title  string
	Tags   []string
	Scores []float64
	Labels map[string]string
}

var documentText = []byte(strings.Repeat("0123456789", 64))

func newDocument(i int) document {
	return document{string(documentText), []string{"a", "b", "c", "d"}, make([]float64, 16+i%2), map[string]string{"kind": "x", "region": "y"}}
}

func zipfIDs() []int64 {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(3, 4)), 1.5, 1, 10_000)
	ids := make([]int64, 1<<16)
	for i := range ids {
		ids[i] = int64(zipf.Uint64())
	}
	return ids
}

func sleepAMillisecond(record, bool) error {
	time.Sleep(time.Millisecond)
	return nil
}

func failOneIn100(r record, retrying bool) error {
	if r.ID%100 == 0 && !retrying {
		return errors.New("failed")
	}
	return nil
}

func (s shape[T]) named(name string) measurement {
	return versusChannels(name, "records/s", 1, contestant{s.n, s.onEngine}, s.n, s.onChannels)
}

func growth(name string, small, large shape[record]) measurement {
	return measurement{name, func(ctx context.Context, r *harness.Report) error {
		rates, err := harness.Medians(contestant{small.n, small.onEngine}.side(ctx), contestant{large.n, large.onEngine}.side(ctx))
		if err == nil {
			r.Ratio("time for "+name, "ms", 1e3*float64(large.n)/rates[1], 1e3*float64(small.n)/rates[0], harness.AtMost(12))
		}
		return err
	}}
}

// delivered is how many tuples reach the sink.
func (s shape[T]) delivered() int {
	n := s.n
	for _, l := range s.layers {
		if l.all {
			n *= l.width
		}
	}
	return n
}

type layerBolt[T any] struct {
	layer[T]
	retrying bool
	values   []T
	held     []topology.Held
}

func (b *layerBolt[T]) Execute(ctx context.Context, in T, out *topology.Emitter[T]) error {
	if b.work != nil {
		err := b.work(in, b.retrying)
		if b.retrying = err != nil; b.retrying {
			return err
		}
	}
	if b.hold == 0 {
		out.Emit(in)
		return nil
	}
	if b.values, b.held = append(b.values, in), append(b.held, out.Hold()); len(b.held) == b.hold {
		return b.Flush(ctx, out)
	}
	return nil
}

func (b *layerBolt[T]) Flush(_ context.Context, out *topology.Emitter[T]) error {
	for i, h := range b.held {
		out.EmitFrom(b.values[i], h)
		h.Done()
	}
	b.values, b.held = b.values[:0], b.held[:0]
	return nil
}

func (s shape[T]) onEngine(ctx context.Context, n int) error {
	t, stream := newTrial(n, s.tuple)
	for i, l := range s.layers {
		input := topology.Shuffle(stream)
		if l.key != nil {
			input = topology.Fields(stream, l.key)
		} else if l.all {
			input = topology.All(stream)
		}
		stream = topology.AddBolt[*layerBolt[T]](t.Topology, fmt.Sprint("layer", i), func() *layerBolt[T] { return &layerBolt[T]{layer: l} }).
			Executors(max(l.width, 1)).From(input)
	}
	addCounter(t, "count", topology.Shuffle(stream))
	return t.run(ctx, s.delivered(), local.Logger(zap.NewNop()))
}

// retryWait is the engine's mean wait before a first retry.
const retryWait = 4375 * time.Microsecond

// onChannels has no acks, which favours it.
func (s shape[T]) onChannels(n int) error {
	last := make(chan T, min(n, channelSize))
	send, end := func(value T) { last <- value }, func() { close(last) }
	for _, l := range slices.Backward(s.layers) {
		send, end = l.onChannels(min(n, channelSize), send, end)
	}
	go func() {
		defer end()
		for i := range n {
			send(s.tuple(i))
		}
	}()
	counted := 0
	for range last {
		counted++
	}
	return harness.Expect("tuples counted", counted, s.delivered())
}

// onChannels starts the layer's goroutines, and returns how to send to them and how to end their input.
func (l layer[T]) onChannels(size int, sendOn func(T), endNext func()) (send func(T), end func()) {
	inputs := make([]chan T, 1) // to shuffle, the goroutines share one
	if l.key != nil || l.all {
		inputs = make([]chan T, l.width)
	}
	for i := range inputs {
		inputs[i] = make(chan T, max(size/len(inputs), 64))
	}
	var workers sync.WaitGroup
	for i := range max(l.width, 1) {
		workers.Go(func() { l.consume(inputs[i%len(inputs)], sendOn) })
	}
	send = func(value T) {
		if l.key != nil {
			inputs[uint64(l.key(value))%uint64(len(inputs))] <- value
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

func (l layer[T]) consume(input <-chan T, send func(T)) {
	var held []T
	release := func() {
		for _, value := range held {
			send(value)
		}
		held = held[:0]
	}
	for value := range input {
		for retrying := false; l.work != nil && l.work(value, retrying) != nil; retrying = true {
			time.Sleep(retryWait)
		}
		if held = append(held, value); len(held) >= l.hold {
			release()
		}
	}
	release()
}
