package local_test

import (
	"context"
	"math"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/local"
	"github.com/upspout/upspout/topology/topologytest"
)

// addCrowd adds a bolt of so many executors that they share their routes. It passes on what it gets.
func addCrowd(topo *topology.Topology, name string, from topology.Input[int]) topology.Stream[int] {
	return topology.AddBoltFunc(topo, name, func(_ context.Context, n int, out *emitter) error {
		out.Emit(n)
		return nil
	}).Executors(crowd()).From(from)
}

func TestOrderPerKeyHoldsFromManyTasksToMany(t *testing.T) {
	t.Parallel()
	const keys, total = 100, 100_000
	topo := topology.New("crowds")
	acks := new(list[uint64])
	var stream topology.Stream[int] = topology.AddSpout[*counter](topo, "counter", func() *counter { return &counter{end: total, acks: acks} })
	for i, name := range []string{"first", "second"} {
		stream = addCrowd(topo, name, topology.Fields(stream, func(n int) int { return n%keys + i*keys }))
	}
	got := new(list[int])
	topology.AddSinkFunc(topo, "sink", func(_ context.Context, batch []int) error {
		got.add(batch...)
		return nil
	}).From(topology.Shuffle(stream))

	require.NoError(t, local.Run(t.Context(), topo))
	require.Len(t, acks.get(), total)
	require.Len(t, got.get(), total)
	var seen [keys]int
	for _, n := range got.get() {
		if n/keys != seen[n%keys] {
			t.Fatalf("%d came after %d others of its key", n, seen[n%keys])
		}
		seen[n%keys]++
	}
}

func TestWhatManyTasksEmitLeavesAlthoughNoMoreFollows(t *testing.T) {
	t.Parallel()
	store := new(topologytest.MemoryStore)
	topo := topology.New("quiet")
	numbers, acks := addCounter(topo, 200, true)
	topology.AddBoltFunc(topo, "holder", func(_ context.Context, n int, out *emitter) error {
		if n == 7 {
			out.Hold()
		}
		return nil
	}).Executors(3).From(topology.Fields(addCrowd(topo, "crowd", numbers), func(n int) int { return 1000 / (n - 9) }))

	stop := background(t, topo, storing(store), setting("engine.drain-timeout", "50ms"))
	require.NotContains(t, acks.await(t, 199), uint64(7), "the held one")
	require.Error(t, stop())
	require.Len(t, store.Letters(), 1)
	require.Equal(t, "9", store.Letters()[0].Payload, "the one whose key panics")
}

func TestManyTasksAreHeldUpByASinkThatIsDown(t *testing.T) {
	t.Parallel()
	var taken atomic.Int64
	topo := topology.New("down")
	numbers, _ := addCounter(topo, math.MaxInt, false)
	counted := topology.Select(addCrowd(topo, "crowd", numbers), func(n int) (int, bool) { return n, taken.Add(1) > 0 })
	topology.AddSinkFunc(topo, "sink", func(ctx context.Context, _ []int) error {
		<-ctx.Done()
		return ctx.Err()
	}).From(topology.Shuffle(counted))

	stop := background(t, topo, setting("engine.drain-timeout", "10ms"))
	standstill := awaitStandstill(t, &taken)
	require.Error(t, stop())
	require.Less(t, standstill, int64(4096+256*crowd()))
}
