package local_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/deadletter"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/local"
	"github.com/upspout/upspout/topology/topologytest"
)

// scripted returns a topology whose spout emits the number of each call, and ends it with that call's result.
func scripted(got *list[int], results ...func() error) *topology.Topology {
	topo := topology.New("scripted")
	calls := 0
	numbers := topology.AddSpoutFunc(topo, "source", func(_ context.Context, out *topology.Source[int]) error {
		if calls++; calls > len(results) {
			return io.EOF
		}
		err := results[calls-1]()
		if err == nil {
			out.Emit(calls, 0)
		}
		return err
	})
	topology.AddSinkFunc(topo, "sink", func(_ context.Context, batch []int) error {
		got.add(batch...)
		return nil
	}).From(topology.Shuffle(numbers))
	return topo
}

func returning(err error) func() error { return func() error { return err } }

func TestASpoutGoesOnAfterRejectionsPanicsAndOutages(t *testing.T) {
	t.Parallel()
	got, store := new(list[int]), new(topologytest.MemoryStore)
	good, down := returning(nil), returning(topology.Transient(io.EOF))
	topo := scripted(got, good, returning(topology.Reject(errors.New("garbled"))), func() error { panic("boom") }, down, down, down, down, good)

	require.NoError(t, local.Run(t.Context(), topo, storing(store), setting("engine.backoff", "0s"), quiet))
	require.Equal(t, []int{1, 8}, got.get())
	letters := store.Letters()
	require.Len(t, letters, 2)
	require.Equal(t, "garbled", letters[0].Error)
	require.Contains(t, letters[1].Stack, "failure_test.go")
}

func TestASpoutThatKeepsFailingEndsTheRunAfterADrain(t *testing.T) {
	t.Parallel()
	got := new(list[int])
	broken := returning(fmt.Errorf("connection: %w", io.EOF))
	err := local.Run(t.Context(), scripted(got, returning(nil), broken, broken, broken, returning(nil)), quiet)
	require.EqualError(t, err, `spout "source": connection: EOF`)
	require.Equal(t, []int{1}, got.get())
}

func TestWithoutAStoreDeadLettersGoToAFile(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, local.Run(t.Context(), scripted(new(list[int]), returning(topology.Reject(errors.New("garbled")))), quiet))
	text, err := os.ReadFile(".upspout/dead-letters.jsonl")
	require.NoError(t, err)
	require.Contains(t, string(text), `"error":"garbled"`)
}

func TestAPanickingKeyCostsOnlyItsTuple(t *testing.T) {
	t.Parallel()
	got, store := new(list[int]), new(topologytest.MemoryStore)
	topo := topology.New("keys")
	numbers := topology.AddSpout[*counter](topo, "counter", func() *counter { return &counter{end: 10, acks: new(list[uint64])} })
	selected := topology.Select(numbers, func(n int) (int, bool) { return n, 1/(n-3) < 5 })
	topology.AddSinkFunc(topo, "sink", func(_ context.Context, batch []int) error {
		got.add(batch...)
		return nil
	}).Tasks(2).From(topology.Fields(selected, func(n int) int { return 100 / (n - 6) }))

	require.NoError(t, local.Run(t.Context(), topo, storing(store), quiet))
	require.ElementsMatch(t, []int{0, 1, 2, 4, 5, 7, 8, 9}, got.get())
	require.Len(t, store.Letters(), 2)
	require.Contains(t, store.Letters()[0].Error, `routing to sink "sink": panic`)
}

func holdAll(_ context.Context, _ int, out *emitter) error {
	out.Hold()
	return nil
}

func TestHoldingTooManyFailsLoudly(t *testing.T) {
	t.Parallel()
	topo := topology.New("hoard")
	numbers, acks := addCounter(topo, 1000, true)
	topology.AddBoltFunc(topo, "hoarder", holdAll).From(numbers)
	require.ErrorContains(t, local.Run(t.Context(), topo, setting("engine.max-held", "100")), `bolt "hoarder" task 0 holds more than 100 inputs`)
	require.Empty(t, acks.get())
}

func TestAForgottenHoldFailsTheRunInsteadOfHangingIt(t *testing.T) {
	t.Parallel()
	topo := topology.New("forgetful")
	numbers, _ := addCounter(topo, 3, false)
	topology.AddBoltFunc(topo, "holder", holdAll).From(numbers)
	require.ErrorContains(t, local.Run(t.Context(), topo, setting("engine.drain-timeout", "50ms")), "still holds 3 inputs after its input has ended")
}

func TestOneHeldOrRetriedTupleDoesNotDelayOtherAcks(t *testing.T) {
	t.Parallel()
	topo := topology.New("exact")
	numbers, acks := addCounter(topo, 10, true)
	topology.AddBoltFunc(topo, "bolt", func(_ context.Context, n int, out *emitter) error {
		switch n {
		case 3:
			out.Hold()
		case 9:
			return topology.Transient(errors.New("down"))
		}
		return nil
	}).From(numbers)

	stop := background(t, topo, setting("engine.drain-timeout", "50ms"))
	acks.await(t, 8)
	err := stop()
	require.ErrorContains(t, err, "the drain did not finish within engine.drain-timeout (50ms)")
	require.ErrorContains(t, err, `bolt "bolt" task 0 has been retrying a call`)
	require.ElementsMatch(t, []uint64{0, 1, 2, 4, 5, 6, 7, 8}, acks.get())
}

func TestACallCancelledByTheDeadlineMakesNoDeadLetter(t *testing.T) {
	t.Parallel()
	entered, store := new(list[int]), new(topologytest.MemoryStore)
	topo := topology.New("late")
	numbers, acks := addCounter(topo, 1, true)
	topology.AddSinkFunc(topo, "sink", func(ctx context.Context, batch []int) error {
		entered.add(batch...)
		<-ctx.Done()
		return ctx.Err()
	}).From(numbers)

	stop := background(t, topo, storing(store), setting("engine.drain-timeout", "20ms"))
	entered.await(t, 1)
	require.ErrorContains(t, stop(), `sink "sink" task 0 has not finished`)
	require.Len(t, entered.get(), 1)
	require.Empty(t, acks.get())
	require.Empty(t, store.Letters())
}

func TestACallThatIgnoresItsContextIsNamedAndLeftBehind(t *testing.T) {
	t.Parallel()
	entered, release := new(list[int]), make(chan struct{})
	defer close(release)
	topo := topology.New("deaf")
	numbers, _ := addCounter(topo, 1, true)
	topology.AddBoltFunc(topo, "deaf", func(_ context.Context, n int, _ *emitter) error {
		entered.add(n)
		<-release
		return nil
	}).From(numbers)

	stop := background(t, topo, setting("engine.drain-timeout", "20ms"))
	entered.await(t, 1)
	require.ErrorContains(t, stop(), `left unclosed, in a call that ignores its context: bolt "deaf"`)
}

type badFlush struct{ topology.BoltFunc[int, int] }

func (badFlush) Flush(context.Context, *emitter) error { return errors.New("disk on fire") }

func TestAFailedFlushFailsTheRun(t *testing.T) {
	t.Parallel()
	topo := topology.New("flush")
	numbers, acks := addCounter(topo, 3, false)
	topology.AddBolt[badFlush](topo, "bolt", func() badFlush { return badFlush{holdAll} }).From(numbers)
	require.EqualError(t, local.Run(t.Context(), topo, quiet), `flushing bolt "bolt" task 0: disk on fire`)
	require.Empty(t, acks.get())
}

func TestScatteredFailuresOfABoltThatHoldsAreNoStreak(t *testing.T) {
	t.Parallel()
	store := new(topologytest.MemoryStore)
	topo := topology.New("scattered")
	numbers, _ := addCounter(topo, 600, true)
	topology.AddBoltFunc(topo, "holder", func(ctx context.Context, n int, out *emitter) error {
		if n%2 == 1 {
			return errors.New("odd")
		}
		return holdAll(ctx, n, out)
	}).From(numbers)

	stop := background(t, topo, storing(store), local.Config(map[string]string{"engine.backoff": "0s", "engine.drain-timeout": "1ms"}))
	require.Eventually(t, func() bool { return len(store.Letters()) == 300 }, time.Minute, time.Millisecond)
	require.Error(t, stop())
}

func TestHeldInputsThatAllFailEndInAStreak(t *testing.T) {
	t.Parallel()
	store := new(topologytest.MemoryStore)
	topo := topology.New("failing")
	numbers, acks := addCounter(topo, 300, false)
	var mended atomic.Bool
	topology.AddBoltFunc(topo, "holder", func(_ context.Context, _ int, out *emitter) error {
		if !mended.Load() {
			out.Hold().Fail(errors.New("broken"))
		}
		return nil
	}).From(numbers)

	cluster, err := local.NewCluster(storing(store), quiet)
	require.NoError(t, err)
	require.NoError(t, cluster.Submit(t.Context(), topo))
	require.Eventually(t, func() bool { return cluster.Health() != nil }, time.Minute, time.Millisecond)
	mended.Store(true)
	require.NoError(t, cluster.Wait(t.Context(), "failing"))
	require.NoError(t, cluster.Close())
	require.Len(t, store.Letters(), 100)
	require.Len(t, acks.get(), 300)
}

func TestAHoldThatWaitsForRoomDownstreamIsNotForgotten(t *testing.T) {
	t.Parallel()
	outage := sync.OnceFunc(func() { time.Sleep(3 * time.Second) })
	topo := topology.New("blocked")
	numbers, acks := addCounter(topo, 1, false)
	async := topology.AddBoltFunc(topo, "async", func(_ context.Context, _ int, out *emitter) error {
		held := out.Hold()
		go func() {
			for n := range 1000 {
				out.EmitFrom(n, held)
			}
			held.Done()
		}()
		return nil
	}).From(numbers)
	topology.AddSinkFunc(topo, "sink", func(context.Context, []int) error {
		outage()
		return nil
	}).From(topology.Shuffle(async))

	require.NoError(t, local.Run(t.Context(), topo, local.Config(map[string]string{"engine.drain-timeout": "2s", "engine.queue-size": "64"})))
	require.Len(t, acks.get(), 1)
}

func TestASpoutIsHealthyAgainAlthoughItsNextNeverReturns(t *testing.T) {
	t.Parallel()
	for name, emits := range map[string]bool{"it emits": true, "it is idle": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var mended atomic.Bool
			topo := topology.New("stream")
			topology.AddSpoutFunc(topo, "source", func(ctx context.Context, out *topology.Source[int]) error {
				if !mended.Load() {
					return topology.Transient(errors.New("down"))
				}
				if emits {
					out.Emit(1, 1)
				}
				<-ctx.Done()
				return nil
			})
			stuckAfter := map[bool]string{true: "1h", false: "100ms"}[emits]
			cluster, err := local.NewCluster(quiet, local.Config(map[string]string{"engine.stuck-after": stuckAfter, "engine.max-backoff": "5ms"}))
			require.NoError(t, err)
			require.NoError(t, cluster.Submit(t.Context(), topo))
			require.Eventually(t, func() bool { return cluster.Health() != nil }, time.Minute, time.Millisecond)
			mended.Store(true)
			require.Eventually(t, func() bool { return cluster.Health() == nil }, time.Minute, time.Millisecond)
			require.NoError(t, cluster.Close())
		})
	}
}

// fickle fails every input, and every tick at an odd second.
type fickle struct{}

func (fickle) Execute(context.Context, int, *emitter) error { return errors.New("poison") }

func (fickle) Tick(_ context.Context, now time.Time, _ *emitter) error {
	if now.Unix()%2 == 1 {
		return errors.New("odd")
	}
	return nil
}

func TestScatteredFailuresOfTicksAreNoStreak(t *testing.T) {
	t.Parallel()
	topo := topology.New("ticks")
	numbers, _ := addCounter(topo, 0, false)
	topology.AddBolt[fickle](topo, "bolt", func() fickle { return fickle{} }).TickEvery(time.Second).From(numbers)
	h := topologytest.New(t, topo, topologytest.Config(map[string]string{"engine.streak": "2"}))
	input := topologytest.Feed[int](h, "counter")
	for second := range int64(6) {
		h.Tick("bolt", time.Unix(second, 0))
	}
	input.Send(1)
	require.Len(t, h.DeadLetters(), 4)
}

type fieldError struct{ field string }

func (e *fieldError) Error() string { return e.field + " is wrong" }

func TestANilPointerAsAnErrorDoesNotEndTheProcess(t *testing.T) {
	t.Parallel()
	store := new(topologytest.MemoryStore)
	topo := topology.New("slip")
	numbers, acks := addCounter(topo, 1, false)
	topology.AddBoltFunc(topo, "bolt", func(context.Context, int, *emitter) error { return (*fieldError)(nil) }).From(numbers)
	require.NoError(t, local.Run(t.Context(), topo, storing(store), quiet))
	require.Len(t, acks.get(), 1)
	require.Equal(t, "<nil>", store.Letters()[0].Error)
}

// quitter's Ack ends its goroutine, as a failed require does.
type quitter struct{ counter }

func (*quitter) Ack(context.Context, []uint64) error {
	runtime.Goexit()
	return nil
}

func TestAnAckThatEndsItsGoroutineFailsTheRun(t *testing.T) {
	t.Parallel()
	topo := topology.New("quitting")
	topology.AddSpout[*quitter](topo, "source", func() *quitter { return &quitter{counter{end: 1}} })
	require.ErrorContains(t, local.Run(t.Context(), topo), `spout "source" ended its goroutine`)
}

func TestAPanickingKeyOnOneOfTwoEdgesHoldsBackOnlyItsOwnAck(t *testing.T) {
	t.Parallel()
	topo := topology.New("braided")
	numbers, acks := addCounter(topo, 100, true)
	twice := topology.AddBoltFunc(topo, "twice", func(_ context.Context, n int, out *emitter) error {
		out.Emit(-1)
		out.Emit(n)
		return nil
	}).From(numbers)
	topology.AddSinkFunc(topo, "sink", func(context.Context, []int) error { return nil }).Tasks(2).
		From(topology.Shuffle(twice), topology.Fields(twice, func(n int) int { return 1 / (n - 60) }))

	down := local.With(di.Provide(func() deadletter.Store { return downStore{} }))
	stop := background(t, topo, down, setting("engine.drain-timeout", "1ms"))
	require.NotContains(t, acks.await(t, 99), uint64(60))
	require.Error(t, stop())
}

type downStore struct{ deadletter.Store }

func (downStore) Put(context.Context, []deadletter.Letter) error { return errors.New("down") }

// hangingAck is a spout whose Ack waits until it is let go.
type hangingAck struct {
	counter
	letGo chan struct{}
}

func (h *hangingAck) Ack(context.Context, []uint64) error {
	<-h.letGo
	return nil
}

func TestAnAckThatHangsFailsHealth(t *testing.T) {
	t.Parallel()
	spout := &hangingAck{counter{end: 1, block: true}, make(chan struct{})}
	topo := topology.New("hanging")
	topology.AddSpout[*hangingAck](topo, "source", func() *hangingAck { return spout })

	cluster, err := local.NewCluster(quiet, setting("engine.stuck-after", "10ms"))
	require.NoError(t, err)
	require.NoError(t, cluster.Submit(t.Context(), topo))
	require.Eventually(t, func() bool { return cluster.Health() != nil }, time.Minute, time.Millisecond)
	require.ErrorContains(t, cluster.Health(), `spout "source" task 0 has been stuck in an ack for`)
	close(spout.letGo)
	require.Eventually(t, func() bool { return cluster.Health() == nil }, time.Minute, time.Millisecond)
	require.NoError(t, cluster.Close())
}
