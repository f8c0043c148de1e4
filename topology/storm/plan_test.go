package storm

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/deadletter"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/binding"
	"github.com/upspout/upspout/internal/wiring"
	"github.com/upspout/upspout/topology"
)

func TestExecutorsPerWorkerFollowTheWorkersThatAreSubmitted(t *testing.T) {
	t.Parallel()
	top := topology.New("spread", di.NewModule("letters", di.Provide(func() deadletter.Store { return nil })))
	source := topology.AddSpoutFunc(top, "source", func(context.Context, *topology.Source[int]) error { return nil }).Executors(topology.PerWorker)
	topology.AddSinkFunc(top, "sink", func(context.Context, []int) error { return nil }).Executors(2).From(topology.Shuffle(source))
	all := []*topology.Topology{top.Workers(3)}

	for key, workers := range map[string]int{"0": 3, "1": 1, "5": 5} {
		p, err := newPlan(wiring.Spec{Config: binding.Map(map[string]string{"storm.workers": key})}, all, all, submitFlags{})
		require.NoError(t, err)
		submitted := p.topologies[0]
		assert.Equal(t, workers, submitted.Conf["topology.workers"])
		assert.Equal(t, workers, submitted.Topology.Spouts["source"].Executors)
		assert.Equal(t, workers, submitted.Topology.Spouts["source"].Conf["topology.tasks"])
		assert.Equal(t, 2, submitted.Topology.Bolts["sink"].Executors)
	}
}
