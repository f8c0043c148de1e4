package local_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/fx"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/local"
)

type service struct{ events *list[string] }

// session is a per-task value.
type session struct{ *service }

func (s *session) Close() error {
	s.events.add("session closed")
	return nil
}

func serviceModule(events *list[string]) *di.Module {
	return di.NewModule("service",
		di.Service("theService", func(lifecycle fx.Lifecycle) *service {
			events.add("service built")
			lifecycle.Append(fx.StopHook(func() { events.add("service stopped") }))
			return &service{events}
		}),
		di.Provide(func(s *service) *session { return &session{s} }, di.PerTask()),
	)
}

type injected struct {
	*session
	task *topology.Task
}

func newInjected(s *session, task *topology.Task) *injected {
	s.events.add("bolt built")
	return &injected{s, task}
}

func (b *injected) Prepare(_ context.Context, task *topology.Task) error {
	byType, err := di.Resolve[*service](task)
	byName, nameErr := di.ResolveNamed[*service](task, "theService")
	if byType != b.service || byName != b.service || task != b.task {
		return errors.Join(errors.New("looking up gives other values than injection"), err, nameErr)
	}
	b.events.add(fmt.Sprintf("%s/%s %d of %d", task.Topology(), task.Component(), task.Index(), task.Count()))
	return nil
}

func (*injected) Execute(context.Context, int, *emitter) error { return nil }

func (b *injected) Close(context.Context) error {
	b.events.add("bolt closed")
	return nil
}

func tally(events []string) map[string]int {
	counts := map[string]int{}
	for _, e := range events {
		counts[e]++
	}
	return counts
}

func TestTasksShareSingletonsAndOwnTheRest(t *testing.T) {
	t.Parallel()
	events := new(list[string])
	topo := topology.New("shared", serviceModule(events))
	numbers, _ := addCounter(topo, 100, false)
	for _, name := range []string{"a", "b", "c"} {
		topology.AddBolt[*injected](topo, name, newInjected).Executors(8).From(numbers)
	}
	require.NoError(t, local.Run(t.Context(), topo))

	all := events.get()
	require.Subset(t, tally(all), map[string]int{
		"service built": 1, "bolt built": 24, "bolt closed": 24, "session closed": 24, "service stopped": 1,
		"shared/a 0 of 8": 1, "shared/c 7 of 8": 1,
	})
	require.Equal(t, "service stopped", all[len(all)-1])
}

func TestTopologiesOfOneRunShareAContainer(t *testing.T) {
	t.Parallel()
	events := new(list[string])
	module := serviceModule(events)
	var topologies []*topology.Topology
	for _, name := range []string{"first", "second"} {
		topo := topology.New(name, module)
		numbers, _ := addCounter(topo, 1, false)
		topology.AddBolt[*injected](topo, "bolt", newInjected).From(numbers)
		topologies = append(topologies, topo)
	}
	require.NoError(t, local.RunAll(t.Context(), topologies))
	require.Subset(t, tally(events.get()), map[string]int{"service built": 1, "bolt closed": 2, "service stopped": 1})
}

type unprepared struct{ err error }

func (u unprepared) Prepare(context.Context, *topology.Task) error { return u.err }
func (unprepared) Execute(context.Context, int, *emitter) error    { return nil }

func TestNothingIsReadUnlessAllTasksOpen(t *testing.T) {
	t.Parallel()
	events := new(list[string])
	topo := topology.New("unready", serviceModule(events))
	var read atomic.Bool
	numbers := topology.Shuffle(topology.AddSpoutFunc(topo, "numbers", func(context.Context, *topology.Source[int]) error {
		read.Store(true)
		return nil
	}))
	topology.AddBolt[*injected](topo, "fine", newInjected).From(numbers)
	topology.AddBolt[unprepared](topo, "broken", func() unprepared { return unprepared{errors.New("no licence")} }).Tasks(3).From(numbers)

	require.EqualError(t, local.Run(t.Context(), topo), `bolt "broken": no licence`)
	require.False(t, read.Load())
	counts := tally(events.get())
	require.Equal(t, counts["bolt built"], counts["session closed"])
	require.Equal(t, 1, counts["service stopped"])
}

func TestAStopEndsAStartThatIsBeingRetried(t *testing.T) {
	t.Parallel()
	attempts := new(list[bool])
	topo := topology.New("waiting")
	numbers, acks := addCounter(topo, 1, false)
	topology.AddBolt[unprepared](topo, "bolt", func() (unprepared, error) {
		attempts.add(true)
		return unprepared{}, topology.Transient(errors.New("not yet"))
	}).From(numbers)

	stop := background(t, topo, setting("engine.backoff", "1us"))
	attempts.await(t, 5)
	require.NoError(t, stop())
	require.Empty(t, acks.get())
}

func TestInterceptorsNestByRank(t *testing.T) {
	t.Parallel()
	events := new(list[string])
	named := func(name string) func() topology.Interceptor {
		return func() topology.Interceptor {
			return func(ctx context.Context, _ topology.Call, next func(context.Context) error) error {
				events.add(name + " before")
				defer events.add(name + " after")
				return next(ctx)
			}
		}
	}
	topo := topology.New("intercepted", di.NewModule("interceptors",
		di.Provide(named("unranked")), di.Provide(named("inner"), di.Member(20)), di.Provide(named("outer"), di.Member(10))))
	numbers, _ := addCounter(topo, 1, false)
	topology.AddBoltFunc(topo, "bolt", func(context.Context, int, *emitter) error {
		events.add("execute")
		return nil
	}).From(numbers)

	require.NoError(t, local.Run(t.Context(), topo))
	require.Equal(t, []string{"outer before", "inner before", "unranked before", "execute", "unranked after", "inner after", "outer after"}, events.get())
}

// keeper keeps the context of its Prepare, as a transaction or a child process does.
type keeper struct {
	topology.SinkFunc[int]
	kept context.Context
}

func (k *keeper) Prepare(ctx context.Context, _ *topology.Task) error {
	k.kept = ctx
	return nil
}

func (k *keeper) Close(context.Context) error { return k.kept.Err() }

func TestTheContextOfPrepareLivesUntilTheTasksHaveClosed(t *testing.T) {
	t.Parallel()
	sink := &keeper{SinkFunc: func(context.Context, []int) error { return nil }}
	topo := topology.New("keeping")
	numbers, acks := addCounter(topo, 1, true)
	topology.AddSink[*keeper](topo, "sink", func() *keeper { return sink }).From(numbers)

	stop := background(t, topo)
	acks.await(t, 1)
	require.NoError(t, stop())
	require.Error(t, sink.kept.Err())
}

func TestAConstructorMayReturnAPlainFunctionForAFuncType(t *testing.T) {
	t.Parallel()
	got := new(list[int])
	topo := topology.New("plain")
	numbers, _ := addCounter(topo, 2, false)
	topology.AddSink[topology.SinkFunc[int]](topo, "sink", func() func(context.Context, []int) error {
		return func(_ context.Context, batch []int) error { got.add(batch...); return nil }
	}).From(numbers)
	require.NoError(t, local.Run(t.Context(), topo))
	require.Equal(t, []int{0, 1}, got.get())
}

func TestConfigOptionsAddUp(t *testing.T) {
	t.Parallel()
	type pair struct{ A, B int }
	var got pair
	topo := topology.New("configured", di.NewModule("pair", di.Config("pair", pair{}), di.Service("reader", func(p pair) { got = p })))
	addCounter(topo, 0, false)
	require.NoError(t, local.Run(t.Context(), topo, local.Config(map[string]string{"pair.a": "1", "pair.b": "1"}), setting("pair.b", "2")))
	require.Equal(t, pair{1, 2}, got)
}

func TestAStopDuringASharedBootIsNoFailure(t *testing.T) {
	t.Parallel()
	for range 100 {
		ctx, stop := context.WithCancel(t.Context())
		module := di.NewModule("late", di.Service("late", func(lifecycle fx.Lifecycle) {
			lifecycle.Append(fx.StartHook(func(ctx context.Context) error {
				stop()
				<-ctx.Done()
				return ctx.Err()
			}))
		}))
		var topologies []*topology.Topology
		for i := range 20 {
			topologies = append(topologies, topology.New(fmt.Sprint("t", i), module))
			addCounter(topologies[i], 0, true)
		}
		require.NoError(t, local.RunAll(ctx, topologies))
	}
}
