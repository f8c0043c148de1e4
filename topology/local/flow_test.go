package local_test

import (
	"context"
	"fmt"
	"io"
	"math"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/local"
)

func TestOneInputCanEmitMoreThanFitsInMemory(t *testing.T) {
	t.Parallel()
	const emits = 10_000_000
	var emitted, written, ahead atomic.Int64
	topo := topology.New("explode")
	numbers, acks := addCounter(topo, 1, false)
	many := topology.AddBoltFunc(topo, "explode", func(_ context.Context, _ int, out *emitter) error {
		for n := range emits {
			if out.Emit(n); n%1000 == 0 {
				emitted.Store(int64(n))
			}
		}
		return nil
	}).From(numbers)
	topology.AddSinkFunc(topo, "sink", func(_ context.Context, batch []int) error {
		ahead.Store(max(ahead.Load(), emitted.Load()-written.Add(int64(len(batch)))))
		time.Sleep(time.Microsecond)
		return nil
	}).From(topology.Shuffle(many))

	require.NoError(t, local.Run(t.Context(), topo))
	require.EqualValues(t, emits, written.Load())
	require.Less(t, ahead.Load(), int64(50_000), "tuples in memory at once")
	require.Len(t, acks.get(), 1)
}

func TestLittleWaitsForASlowBolt(t *testing.T) {
	t.Parallel()
	const stopAt = 300
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	executed := new(list[int])
	topo := topology.New("slow")
	numbers, acks := addCounter(topo, math.MaxInt, false)
	topology.AddBoltFunc(topo, "slow", func(_ context.Context, n int, _ *emitter) error {
		time.Sleep(5 * time.Millisecond)
		if executed.add(n); n == stopAt {
			stop()
		}
		return nil
	}).From(numbers)

	require.NoError(t, local.Run(ctx, topo))
	require.Len(t, acks.get(), len(executed.get()))
	require.Less(t, len(executed.get())-stopAt, 200, "tuples that the drain had to wait for")
}

func TestASinkWaitsForAFullBatchOnlyAsLongAsItIsTold(t *testing.T) {
	t.Parallel()
	sizes := new(list[int])
	topo := topology.New("batches")
	numbers, acks := addCounter(topo, 25, true)
	topology.AddSinkFunc(topo, "sink", func(_ context.Context, batch []int) error {
		sizes.add(len(batch))
		return nil
	}).Batch(10, 2*time.Second).From(numbers)

	stop := background(t, topo)
	acks.await(t, 25)
	require.NoError(t, stop())
	require.Equal(t, []int{10, 10, 5}, sizes.get())
}

func TestLittleWaitsForAComponentWhoseSpeedIsUnknown(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"bolt", "sink"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			var emitted, ahead atomic.Int64
			slowAfterTheFirst := func(n int) error {
				if n == 1 {
					time.Sleep(200 * time.Millisecond)
					ahead.Store(emitted.Load())
					stop()
				}
				return nil
			}
			topo := topology.New("unproven")
			numbers := topology.Shuffle(topology.AddSpoutFunc(topo, "numbers", func(_ context.Context, out *topology.Source[int]) error {
				out.Emit(int(emitted.Add(1)-1), 0)
				return nil
			}))
			if kind == "bolt" {
				topology.AddBoltFunc(topo, kind, func(_ context.Context, n int, _ *emitter) error { return slowAfterTheFirst(n) }).From(numbers)
			} else {
				topology.AddSinkFunc(topo, kind, func(_ context.Context, batch []int) error { return slowAfterTheFirst(batch[0]) }).Batch(1, 0).From(numbers)
			}
			require.NoError(t, local.Run(ctx, topo))
			require.Less(t, ahead.Load(), int64(40), "tuples that a drain would have to wait for")
		})
	}
}

func TestQuickBoltsBuildNoBacklogAheadOfASlowOne(t *testing.T) {
	t.Parallel()
	var emitted, done, ahead atomic.Int64
	topo := topology.New("chain")
	input := topology.Shuffle(topology.AddSpoutFunc(topo, "source", func(_ context.Context, out *topology.Source[int]) error {
		if done.Load() >= 10 {
			return io.EOF
		}
		ahead.Store(max(ahead.Load(), emitted.Add(1)-done.Load()))
		out.Emit(0, 0)
		return nil
	}))
	for i := range 8 {
		input = topology.Shuffle(topology.AddBoltFunc(topo, fmt.Sprint("quick", i), func(_ context.Context, n int, out *emitter) error {
			out.Emit(n)
			return nil
		}).From(input))
	}
	topology.AddBoltFunc(topo, "slow", func(context.Context, int, *emitter) error {
		if done.Add(1) <= 10 {
			time.Sleep(20 * time.Millisecond)
		}
		return nil
	}).From(input)

	require.NoError(t, local.Run(t.Context(), topo))
	require.Less(t, ahead.Load(), int64(500), "tuples that a drain would have to wait for")
}
