package topology_test

import (
	"context"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/local"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type pass struct{}

func (pass) Execute(_ context.Context, n int, out *topology.Emitter[int]) error {
	out.Emit(n)
	return nil
}

type (
	closeWithoutContext struct{ pass }
	opensLikeASpout     struct{ pass }
	flushesAnotherType  struct{ pass }
	closesByPointer     struct{ pass }
	bufferingSink       struct{ topology.SinkFunc[int] }
	missingService      struct{}
)

func (closeWithoutContext) Close() error                                          { return nil }
func (opensLikeASpout) Open(context.Context, *topology.Task) error                { return nil }
func (flushesAnotherType) Flush(context.Context, *topology.Emitter[string]) error { return nil }
func (*closesByPointer) Close(context.Context) error                              { return nil }
func (bufferingSink) Flush(context.Context) error                                 { return nil }

func zero[T any]() T { return *new(T) }

func addNumbers(t *topology.Topology) *topology.SpoutNode[int] {
	return topology.AddSpoutFunc(t, "numbers", func(context.Context, *topology.Source[int]) error { return io.EOF })
}

func addBolt[B topology.Bolt[int, int]](t *topology.Topology, name string, from ...topology.Input[int]) *topology.BoltNode[int, int] {
	return topology.AddBolt[B](t, name, zero[B]).From(from...)
}

func TestFaultsNameTheComponentAndTheFix(t *testing.T) {
	t.Parallel()
	type numbers = topology.Stream[int]
	shuffle := topology.Shuffle[int]
	for want, build := range map[string]func(*topology.Topology, numbers){
		`has the method Close\(\) error, which would never be called\n +it must be Close\(context.Context\) error`: func(t *topology.Topology, s numbers) {
			addBolt[closeWithoutContext](t, "b", shuffle(s))
		},
		`Close\(\) error, which would never be called`: func(t *topology.Topology, s numbers) {
			topology.AddBolt[topology.Bolt[int, int]](t, "b", zero[closeWithoutContext]).From(shuffle(s))
		},
		`Open, which is never called on a bolt`: func(t *topology.Topology, s numbers) {
			topology.AddBolt[topology.Bolt[int, int]](t, "b", func() topology.Bolt[int, int] { return opensLikeASpout{} }).From(shuffle(s))
		},
		`pass has no method Tick`: func(t *topology.Topology, s numbers) {
			topology.AddBolt[topology.Bolt[int, int]](t, "b", func() topology.Bolt[int, int] { return pass{} }).TickEvery(time.Second).From(shuffle(s))
		},
		`has a method Open, which is never called on a bolt\n +name it Prepare`: func(t *topology.Topology, s numbers) {
			addBolt[opensLikeASpout](t, "b", shuffle(s))
		},
		`must be Flush\(context.Context, \*topology.Emitter\[int\]\) error`: func(t *topology.Topology, s numbers) {
			addBolt[flushesAnotherType](t, "b", shuffle(s))
		},
		`Close has a pointer receiver(?s:.*)add it as \*topology_test.closesByPointer`: func(t *topology.Topology, s numbers) {
			addBolt[closesByPointer](t, "b", shuffle(s))
		},
		`Flush, which is never called on a sink\n.*must keep none back`: func(t *topology.Topology, s numbers) {
			topology.AddSink[bufferingSink](t, "b", zero[bufferingSink]).From(shuffle(s))
		},
		`int`: func(t *topology.Topology, s numbers) { topology.AddBolt[pass](t, "b", 42).From(shuffle(s)) },
		`\*int is a pointer`: func(t *topology.Topology, s numbers) {
			addBolt[pass](t, "b", topology.Fields(s, func(n int) *int { return &n }))
		},
		`time.Time.loc is a pointer(?s:.*)UnixNano`: func(t *topology.Topology, s numbers) {
			addBolt[pass](t, "b", topology.PartialKey(s, func(int) time.Time { return time.Time{} }))
		},
		`has a grouping with a nil function`: func(t *topology.Topology, s numbers) { addBolt[pass](t, "b", topology.Direct(s, nil)) },
		`has no input`:                       func(t *topology.Topology, _ numbers) { addBolt[pass](t, "b") },
		`subscribes to a nil stream`:         func(t *topology.Topology, _ numbers) { addBolt[pass](t, "b", shuffle(nil)) },
		`subscribes to spout "numbers" of another topology, "other"`: func(t *topology.Topology, _ numbers) {
			addBolt[pass](t, "b", shuffle(addNumbers(topology.New("other"))))
		},
		`has the same name as the bolt at check_test.go:\d+`: func(t *topology.Topology, s numbers) {
			addBolt[pass](t, "b", shuffle(s))
			addBolt[pass](t, "b", shuffle(s))
		},
		`has Executors\(0\), but that must be above 0`: func(t *topology.Topology, s numbers) { addBolt[pass](t, "b", shuffle(s)).Executors(0) },
		`has TickEvery, but topology_test.pass has no method Tick`: func(t *topology.Topology, s numbers) {
			addBolt[pass](t, "b", shuffle(s)).TickEvery(time.Second)
		},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			topo := topology.New("faulty")
			build(topo, addNumbers(topo))
			err := local.Run(t.Context(), topo)
			require.ErrorAs(t, err, new(*di.Faults))
			require.Regexp(t, `"b" \(check_test.go:\d+\)(?s:.*)`+want, err.Error())
		})
	}
}

func TestFaultsOfGraphWiringAndConfigurationComeTogether(t *testing.T) {
	t.Parallel()
	topo := topology.New("__bad name").Workers(0)
	a := topology.AddBolt[pass](topo, "a", func(*missingService) pass { panic("constructed") })
	b := addBolt[pass](topo, "b", topology.Shuffle(a))
	a.From(topology.Shuffle(addBolt[pass](topo, "c", topology.Shuffle(b))))

	err := local.Run(t.Context(), topo, local.Config(map[string]string{"engine.atempts": "2"}))
	for _, want := range []string{"can't have that name", "Workers(0)", "has no spout", "a -> b -> c -> a", "missingService", "engine.attempts"} {
		require.ErrorContains(t, err, want)
	}
}

func TestTwoTopologiesNeedTwoNames(t *testing.T) {
	t.Parallel()
	first, second := topology.New("same"), topology.New("same")
	addNumbers(first)
	addNumbers(second)
	require.ErrorContains(t, local.RunAll(t.Context(), []*topology.Topology{first, second}), `two topologies are named "same"`)
}

func TestTasksAreSplitOverExecutorsAsInStorm(t *testing.T) {
	t.Parallel()
	topo := topology.New("split")
	numbers := topology.Shuffle(addNumbers(topo))
	addBolt[pass](topo, "uneven", numbers).Executors(3).Tasks(5)
	addBolt[pass](topo, "spare", numbers).Executors(8).Tasks(2)
	addBolt[pass](topo, "unset", numbers).Executors(3)
	g := task.GraphOf(topo)
	require.Equal(t, [][]int{{0, 1}, {2, 3}, {4}}, g.Node("uneven").ExecutorTasks())
	require.Equal(t, [][]int{{0}, {1}}, g.Node("spare").ExecutorTasks())
	require.Equal(t, [][]int{{0}, {1}, {2}}, g.Node("unset").ExecutorTasks())
}
