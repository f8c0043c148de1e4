package local_test

import (
	"context"
	"errors"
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

func TestFewLargeTuplesWait(t *testing.T) {
	t.Parallel()
	megabyte := make([]byte, 1<<20)
	for name, small := range map[string]int64{"from the start": 0, "after many small ones": 200_000} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var emitted, large atomic.Int64
			topo := topology.New("large")
			source := topology.AddSpoutFunc(topo, "source", func(_ context.Context, out *topology.Source[[]byte]) error {
				if emitted.Add(1) <= small {
					out.Emit(nil, 0)
					return nil
				}
				time.Sleep(time.Millisecond) // as making a megabyte takes
				out.Emit(megabyte, 0)
				large.Add(1)
				return nil
			})
			passed := topology.AddBoltFunc(topo, "bolt", func(_ context.Context, in []byte, out *topology.Emitter[[]byte]) error {
				out.Emit(in)
				return nil
			}).From(topology.Shuffle(source))
			topology.AddSinkFunc(topo, "sink", func(ctx context.Context, batch [][]byte) error {
				if batch[len(batch)-1] != nil {
					<-ctx.Done()
				}
				return ctx.Err()
			}).From(topology.Shuffle(passed))

			stop := background(t, topo, setting("engine.drain-timeout", "10ms"))
			waiting := awaitStandstill(t, &large)
			require.Error(t, stop())
			require.Less(t, waiting, int64(500), "megabytes in memory")
		})
	}
}

func TestABoltTakesLittleInputWhileItsHoldsFail(t *testing.T) {
	t.Parallel()
	const total, outageFrom = 100_000, 20_000
	var failures, newest atomic.Int64
	topo := topology.New("outage")
	numbers, acks := addCounter(topo, total, false)
	topology.AddBoltFunc(topo, "async", func(_ context.Context, n int, out *emitter) error {
		held := out.Hold()
		if n < outageFrom || failures.Load() > 50 {
			held.Done()
			return nil
		}
		if newest.Store(max(newest.Load(), int64(n))); n == outageFrom {
			failures.Add(1)
		}
		held.Fail(topology.Transient(errors.New("down")))
		return nil
	}).From(numbers)

	keys := map[string]string{"engine.max-backoff": "5ms", "engine.queue-size": "1000", "engine.max-held": "5000"}
	require.NoError(t, local.Run(t.Context(), topo, local.Config(keys), quiet))
	require.Len(t, acks.get(), total)
	require.Less(t, newest.Load(), int64(outageFrom+3000), "inputs taken during 50 rounds of retries")
}

func TestLittleWaitsForASinkThatIsSlowForEachTuple(t *testing.T) {
	t.Parallel()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var emitted, ahead atomic.Int64
	topo := topology.New("slow")
	numbers := topology.AddSpoutFunc(topo, "numbers", func(_ context.Context, out *topology.Source[int64]) error {
		out.Emit(emitted.Add(1), 0)
		return nil
	})
	topology.AddSinkFunc(topo, "slow", func(_ context.Context, batch []int64) error {
		for _, n := range batch {
			if n < 40 {
				time.Sleep(50 * time.Millisecond)
			} else if n == 40 {
				ahead.Store(emitted.Load() - n)
				stop()
			}
		}
		return nil
	}).From(topology.Shuffle(numbers))

	require.NoError(t, local.Run(ctx, topo))
	require.Less(t, ahead.Load(), int64(250), "tuples that a drain would have to wait for")
}
