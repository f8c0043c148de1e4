package monitor

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/internal/wiring"
	"github.com/upspout/upspout/topology"
)

// unstarted returns a monitor of a spout with one task, and of a sink with four tasks on two executors.
func unstarted(t *testing.T) (m *Monitor, spout, sink []*task.Task) {
	t.Helper()
	tp := topology.New("t")
	in := topology.AddSpoutFunc(tp, "in", func(context.Context, *topology.Source[int]) error { return nil })
	topology.AddSinkFunc(tp, "out", func(context.Context, []int) error { return nil }).Executors(2).Tasks(4).From(topology.Shuffle(in))
	g := task.GraphOf(tp)
	runtime, err := task.NewRuntime(wiring.Spec{}, g)
	require.NoError(t, err)
	run, err := runtime.NewRun(t.Context(), g, g.Place()[0], task.Options{})
	require.NoError(t, err)
	return New(runtime, []*task.Graph{g}), run.Tasks(g.Nodes[0]), run.Tasks(g.Nodes[1])
}

func TestLoadIsTheChangeOverASpanAndSharesAreThoseOfTheWorstExecutor(t *testing.T) {
	t.Parallel()
	_, spout, sink := unstarted(t)
	start := time.Now()
	s := span{
		{start, map[*task.Task]task.Stats{spout[0]: {Emitted: 100, Acked: 100, Latency: 7}, sink[2]: {Received: 100}}},
		{start.Add(2 * time.Second), map[*task.Task]task.Stats{
			spout[0]: {Emitted: 500, Acked: 300, Latency: 57, Blocked: time.Second, Sent: map[string]int64{"out": 400}},
			sink[0]:  {Received: 10, Busy: 100 * time.Millisecond, Queued: 1, QueueLimit: 100},
			sink[2]:  {Received: 290, Busy: time.Second, Failures: 3, Queued: 75, QueueLimit: 100},
			sink[3]:  {Received: 200, Busy: 900 * time.Millisecond},
		}},
	}

	assert.Equal(t, Load{Rate: 200, Blocked: .5, Latency: .25}, s.load(spout))
	assert.Equal(t, Load{Rate: 200, FailureRate: 1.5, Busy: .95, Queue: .75, Latency: .005}, s.load(sink))
	assert.InDelta(t, 200, s.sendRate(spout, "out"), 0)
	assert.Equal(t, Load{Queue: .75}, s[1:].load(sink), "one sample has no rates")
}

func TestHistoryKeepsFiveMinutes(t *testing.T) {
	t.Parallel()
	m, _, _ := unstarted(t)
	for second := range int64(1000) {
		m.record(sample{time: time.Unix(second, 0)})
	}

	points := m.History(0)[0].Points
	assert.Len(t, points, 300)
	assert.EqualValues(t, 999_000, points[299].Time)
	assert.Len(t, m.History(997_000)[1].Points, 2)
	assert.Empty(t, m.History(999_000))
}
