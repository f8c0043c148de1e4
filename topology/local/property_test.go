package local_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/local"
	"github.com/upspout/upspout/topology/topologytest"
)

const messagesPerTask, fewTasks = 150, 4

// message is a source message, with the test's own count of what it still waits for.
type message struct{ open, acks, early atomic.Int64 }

// traced is a tuple that knows the messages it descends from.
type traced struct {
	Key   int
	count func(n int) // adds to what each of them waits for
}

// world is a random graph. Whoever emits a tuple opens it once for each copy that the subscribers will get, and whoever
// is done with a copy closes it.
type world struct {
	random  *rand.Rand
	topo    *topology.Topology
	streams []*worldStream
	sources list[*message]
	async   sync.WaitGroup
}

type worldStream struct {
	topology.Stream[traced]
	copies int
}

type tracedSpout struct {
	stream   *worldStream
	messages []*message
	next     int
}

func (s *tracedSpout) Next(_ context.Context, out *topology.Source[traced]) error {
	if s.next == len(s.messages) {
		return io.EOF
	}
	m := s.messages[s.next]
	tuple := traced{s.next, func(n int) { m.open.Add(int64(n)) }}
	tuple.count(s.stream.copies)
	out.Emit(tuple, uint64(s.next))
	s.next++
	return nil
}

func (s *tracedSpout) Ack(_ context.Context, ids []uint64) error {
	for _, id := range ids {
		s.messages[id].acks.Add(1)
		s.messages[id].early.Add(s.messages[id].open.Load())
	}
	return nil
}

type tracedBolt struct {
	world  *world
	stream *worldStream
	random *rand.Rand
	inputs []traced
	held   []topology.Held
}

func (b *tracedBolt) Execute(ctx context.Context, in traced, out *topology.Emitter[traced]) error {
	for range b.random.IntN(3) * b.random.IntN(2) {
		in.count(b.stream.copies)
		out.Emit(traced{b.random.Int(), in.count})
	}
	switch b.random.IntN(20) {
	case 0:
		return errors.New("plain")
	case 1:
		panic("panic")
	case 2:
		out.Hold()
		return topology.Transient(errors.New("after holding"))
	case 3:
		in.count(-1)
		return topology.Reject(errors.New("rejected"))
	case 4:
		held := out.Hold()
		b.world.async.Go(func() { held.Fail(errors.New("failed later")) })
	case 5, 6:
		held := out.Hold()
		b.world.async.Go(func() { b.release(out, []traced{in}, []topology.Held{held}) })
	case 7, 8, 9, 10:
		if b.inputs, b.held = append(b.inputs, in), append(b.held, out.Hold()); b.random.IntN(4) == 0 {
			return b.Flush(ctx, out)
		}
	default:
		in.count(-1)
	}
	return nil
}

func (b *tracedBolt) release(out *topology.Emitter[traced], inputs []traced, held []topology.Held) {
	joined := traced{count: func(n int) {
		for _, in := range inputs {
			in.count(n)
		}
	}}
	joined.count(b.stream.copies)
	out.EmitFrom(joined, held...)
	for i, h := range held {
		inputs[i].count(-1)
		h.Done()
	}
}

func (b *tracedBolt) Tick(ctx context.Context, _ time.Time, out *topology.Emitter[traced]) error {
	return b.Flush(ctx, out)
}

func (b *tracedBolt) Flush(_ context.Context, out *topology.Emitter[traced]) error {
	if len(b.held) > 0 {
		b.release(out, b.inputs, b.held)
	}
	b.inputs, b.held = nil, nil
	return nil
}

func tracedSink(random *rand.Rand) topology.SinkFunc[traced] {
	return func(_ context.Context, batch []traced) error {
		switch random.IntN(8) {
		case 0:
			return errors.New("plain")
		case 1:
			return topology.Transient(errors.New("down"))
		}
		for _, in := range batch {
			in.count(-1)
		}
		return nil
	}
}

// inputs subscribes a node of that many tasks to one or two earlier streams.
func (w *world) inputs(tasks int) (inputs []topology.Input[traced]) {
	key := func(t traced) int { return t.Key }
	twice := func(int) topology.Chooser[traced] {
		return func(t traced, chosen []int) []int { return append(chosen, t.Key%tasks, 0) }
	}
	for range 1 + w.random.IntN(2) {
		from := w.streams[w.random.IntN(len(w.streams))]
		s := from.Stream
		if w.random.IntN(4) == 0 {
			s = topology.Select(s, func(t traced) (traced, bool) { return t, true })
		}
		single := []topology.Input[traced]{
			topology.Shuffle(s), topology.None(s), topology.LocalOrShuffle(s), topology.Global(s), topology.Fields(s, key),
			topology.PartialKey(s, key), topology.Direct(s, func(t traced) int { return t.Key % tasks }),
		}
		switch choice := w.random.IntN(len(single) + 2); {
		case choice == len(single) && tasks <= fewTasks: // copies for crowds would multiply without end
			inputs, from.copies = append(inputs, topology.All(s)), from.copies+tasks
		case choice >= len(single):
			inputs, from.copies = append(inputs, topology.Custom(s, twice)), from.copies+2
		default:
			inputs, from.copies = append(inputs, single[choice]), from.copies+1
		}
	}
	return inputs
}

func (w *world) addNode(i int, spout bool) {
	name, stream, seed := fmt.Sprint("node", i), new(worldStream), w.random.Uint64()
	executors, tasks := 1+w.random.IntN(3), 1+w.random.IntN(fewTasks)
	if !spout && w.random.IntN(4) == 0 {
		tasks = crowd()
	}
	randomOf := func(t *topology.Task) *rand.Rand { return rand.New(rand.NewPCG(seed, uint64(t.Index()))) }
	switch {
	case spout:
		stream.Stream = topology.AddSpout[*tracedSpout](w.topo, name, func() *tracedSpout {
			s := &tracedSpout{stream: stream}
			for range messagesPerTask {
				s.messages = append(s.messages, new(message))
			}
			w.sources.add(s.messages...)
			return s
		}).Executors(executors).Tasks(tasks)
	case w.random.IntN(4) == 0:
		topology.AddSink[topology.SinkFunc[traced]](w.topo, name, func(t *topology.Task) topology.SinkFunc[traced] {
			return tracedSink(randomOf(t))
		}).Executors(executors).Tasks(tasks).Batch(1+w.random.IntN(50), time.Duration(w.random.IntN(2))*time.Millisecond).From(w.inputs(tasks)...)
		return
	default:
		stream.Stream = topology.AddBolt[*tracedBolt](w.topo, name, func(t *topology.Task) *tracedBolt {
			return &tracedBolt{world: w, stream: stream, random: randomOf(t)}
		}).Executors(executors).Tasks(tasks).TickEvery(time.Millisecond).From(w.inputs(tasks)...)
	}
	w.streams = append(w.streams, stream)
}

func TestRandomGraphsAckEachMessageOnceAndNeverEarly(t *testing.T) {
	t.Parallel()
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := &world{random: rand.New(rand.NewPCG(seed, 0)), topo: topology.New("random")}
			spouts := 1 + w.random.IntN(2)
			for i := range spouts + 1 + w.random.IntN(5) {
				w.addNode(i, i < spouts)
			}
			// With so many attempts only a rejection ends in a dead letter, so the components know when a tuple is done.
			keys := map[string]string{"engine.attempts": "1000", "engine.backoff": "0s", "engine.queue-size": fmt.Sprint(1 << w.random.IntN(12))}
			require.NoError(t, local.Run(t.Context(), w.topo, local.Config(keys), storing(new(topologytest.MemoryStore)), quiet))
			w.async.Wait()

			wrong := slices.IndexFunc(w.sources.get(), func(m *message) bool {
				return m.acks.Load() != 1 || m.early.Load() != 0 || m.open.Load() != 0
			})
			require.NotEmpty(t, w.sources.get())
			require.Equal(t, -1, wrong, "index of a message that was not acked once, after its descendants")
		})
	}
}
