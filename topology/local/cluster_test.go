package local_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/di/config"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/local"
)

func newCluster(t *testing.T) *local.Cluster {
	t.Helper()
	cluster, err := local.NewCluster(quiet)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, cluster.Close()) })
	return cluster
}

func TestTopologiesComeAndGoOnOneContainer(t *testing.T) {
	t.Parallel()
	events := new(list[string])
	module, cluster := serviceModule(events), newCluster(t)
	build := func(name string, block bool) *topology.Topology {
		topo := topology.New(name, module)
		numbers, _ := addCounter(topo, 5, block)
		topology.AddBolt[*injected](topo, "bolt", newInjected).From(numbers)
		return topo
	}

	endless := build("endless", true)
	require.NoError(t, cluster.Submit(t.Context(), endless))
	require.ErrorIs(t, cluster.Submit(t.Context(), endless), local.ErrNameTaken)
	require.NoError(t, cluster.Submit(t.Context(), build("finite", false)))
	require.NoError(t, cluster.Wait(t.Context(), "finite"))

	list := cluster.List()
	require.Len(t, list, 2)
	require.Equal(t, local.Active, list[0].State)
	require.Equal(t, local.Status{Name: "finite", State: local.Ended, Components: []local.ComponentStatus{
		{Name: "counter", Executors: 1, Tasks: 1, Emitted: 5, Acked: 5},
		{Name: "bolt", Executors: 1, Tasks: 1, Received: 5},
	}}, list[1])

	require.NoError(t, cluster.Kill("endless"))
	require.ErrorIs(t, cluster.Kill("endless"), local.ErrNotFound)
	require.NoError(t, cluster.Submit(t.Context(), endless))
	require.Zero(t, tally(events.get())["service stopped"])

	require.NoError(t, cluster.Close())
	require.Subset(t, tally(events.get()), map[string]int{"service built": 1, "bolt closed": 3, "service stopped": 1})
	require.ErrorIs(t, cluster.Submit(t.Context(), endless), local.ErrClosed)
}

func TestDeactivationPausesNextAndActivationResumesIt(t *testing.T) {
	t.Parallel()
	events, cluster := new(list[string]), newCluster(t)
	topo := topology.New("paused")
	topology.AddSpoutFunc(topo, "source", func(ctx context.Context, _ *topology.Source[int]) error {
		events.add("reading")
		<-ctx.Done()
		events.add("cancelled")
		return ctx.Err()
	})

	require.NoError(t, cluster.Submit(t.Context(), topo))
	events.await(t, 1)
	require.NoError(t, cluster.Deactivate("paused"))
	require.Equal(t, []string{"reading", "cancelled"}, events.await(t, 2))
	require.Equal(t, local.Inactive, cluster.List()[0].State)
	require.NoError(t, cluster.Activate("paused"))
	require.Equal(t, []string{"reading", "cancelled", "reading"}, events.await(t, 3))
}

func TestAFailedSubmitLeavesTheNameFree(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t)
	topo := topology.New("broken")
	numbers, _ := addCounter(topo, 1, false)
	topology.AddBolt[unprepared](topo, "bolt", func() unprepared { return unprepared{errors.New("no licence")} }).From(numbers)
	require.ErrorContains(t, cluster.Submit(t.Context(), topo), "no licence")
	require.Empty(t, cluster.List())
}

func TestAClustersReplacementNeedsItsModule(t *testing.T) {
	t.Parallel()
	events := new(list[string])
	module, fake := serviceModule(events), di.Replace(&service{events})
	_, err := local.NewCluster(local.With(fake))
	require.ErrorContains(t, err, "local.With(di.Import(module), ...)")

	cluster, err := local.NewCluster(local.With(di.Import(module), fake))
	require.NoError(t, err)
	topo := topology.New("faked", module)
	numbers, _ := addCounter(topo, 1, false)
	topology.AddBolt[*injected](topo, "bolt", newInjected).From(numbers)
	require.NoError(t, cluster.Submit(t.Context(), topo))
	require.NoError(t, cluster.Close())
	require.NotContains(t, events.get(), "service built")
}

func TestAClusterReportsUnknownKeys(t *testing.T) {
	t.Parallel()
	type limits struct{ Most int }
	limited := func(name string) *topology.Topology {
		topo := topology.New(name, di.NewModule(name, di.Config(name, limits{}, di.Named(name))))
		addCounter(topo, 1, false)
		return topo
	}
	values, err := config.Load(config.Sources{
		Dir:     t.TempDir(),
		Flags:   map[string]string{"first.most": "1", "second.most": "2", "third.mots": "3", "frist.most": "4"},
		Environ: []string{"UPSPOUT_FOURTH_MOTS=5", "UPSPOUT_SECOND_MOST=2"},
	})
	require.NoError(t, err)
	core, warnings := observer.New(zap.WarnLevel)
	cluster, err := local.NewCluster(local.Values(values), local.Logger(zap.New(core)))
	require.NoError(t, err)

	require.NoError(t, cluster.Submit(t.Context(), limited("first")), "the other keys may be for later topologies")
	require.NoError(t, cluster.Submit(t.Context(), limited("second")))
	require.EqualError(t, cluster.Submit(t.Context(), limited("third")), `unknown key "third.mots" (flag --third.mots): did you mean third.most?`)
	require.EqualError(t, cluster.Submit(t.Context(), limited("fourth")), "unknown variable UPSPOUT_FOURTH_MOTS: did you mean UPSPOUT_FOURTH_MOST?")

	require.NoError(t, cluster.Close())
	require.Equal(t, 3, warnings.Len())
	require.Equal(t, `unknown key "frist.most" (flag --frist.most): did you mean first.most?`, warnings.All()[1].ContextMap()["error"])
}
