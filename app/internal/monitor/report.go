package monitor

import (
	"slices"
	"time"

	"github.com/upspout/upspout/internal/task"
)

// State is where a topology is in its life.
type State string

// The states of a topology.
const (
	Starting State = "starting" // the container boots, or tasks open
	Running  State = "running"
	Paused   State = "paused" // its spouts may not read
	Stopping State = "stopping"
	Ended    State = "ended"
)

// Condition is what is wrong with a task. It is empty for a healthy one.
type Condition string

// The conditions that make health fail.
const (
	Retrying Condition = "retrying"
	Stuck    Condition = "stuck"
)

// Topology is how a topology stands in this process.
type Topology struct {
	Name       string      `json:"name"`
	State      State       `json:"state"`
	Bottleneck string      `json:"bottleneck"` // a component's name, or empty
	Components []Component `json:"components"` // each after all that it subscribes to
	Edges      []Edge      `json:"edges"`
}

// Component is a spout, bolt or sink, with the sum of its tasks in this process.
type Component struct {
	Name       string    `json:"name"`
	Kind       task.Kind `json:"kind"`
	Executors  int       `json:"executors"`
	Tasks      int       `json:"tasks"`
	LocalTasks int       `json:"localTasks"` // fewer than Tasks on a Storm worker
	Activity
}

// Activity is what some tasks have done, and are doing.
type Activity struct {
	Received    int64 `json:"received"`
	Emitted     int64 `json:"emitted"`
	Acked       int64 `json:"acked"`
	Failures    int64 `json:"failures"`
	DeadLetters int64 `json:"deadLetters"`
	Held        int64 `json:"held"`
	Queued      int   `json:"queued"`
	Done        int64 `json:"done"`  // a spout's progress, in a unit of its own
	Total       int64 `json:"total"` // 0 if unknown
	Load
	InCall    float64   `json:"inCall"` // seconds since a busy task was last seen to end a call
	Condition Condition `json:"condition,omitempty"`
	Trouble   string    `json:"trouble,omitempty"` // the condition in words, with its cause
}

// Edge is a stream from one component to another.
type Edge struct {
	From      string   `json:"from"`
	To        string   `json:"to"`
	Groupings []string `json:"groupings"` // one for each subscription
	Sent      int64    `json:"sent"`
	Rate      float64  `json:"rate"`
}

// State returns the state of a graph's run.
func (m *Monitor) State(g *task.Graph) State {
	run := m.Run(g)
	switch {
	case run == nil:
		return Starting
	case run.Context().Err() != nil:
		return Ended
	case run.Err() != nil:
		return Stopping
	}
	select {
	case <-run.Opened():
	default:
		return Starting
	}
	readsHere := func(n *task.Node) bool { return n.Kind == task.KindSpout && len(run.Tasks(n)) > 0 }
	if !run.Active() && slices.ContainsFunc(g.Nodes, readsHere) {
		return Paused
	}
	return Running
}

// Topologies returns the counts as they are now, and the load of the last few seconds.
func (m *Monitor) Topologies() []Topology {
	recent := m.since(window, m.take())
	all := make([]Topology, len(m.graphs))
	for i, g := range m.graphs {
		all[i] = m.topology(g, recent)
	}
	return all
}

func (m *Monitor) topology(g *task.Graph, recent span) Topology {
	t := Topology{Name: g.Name, State: m.State(g), Edges: []Edge{}}
	run := m.Run(g)
	for _, node := range g.Nodes {
		var tasks []*task.Task
		if run != nil {
			tasks = run.Tasks(node)
		}
		t.Components = append(t.Components, Component{node.Name, node.Kind, node.Executors, node.Tasks, len(tasks), recent.activity(tasks)})
		for _, output := range g.Outputs(node) {
			if last := len(t.Edges) - 1; last >= 0 && t.Edges[last].From == output.From && t.Edges[last].To == output.To {
				t.Edges[last].Groupings = append(t.Edges[last].Groupings, output.Grouping)
				continue
			}
			edge := Edge{From: output.From, To: output.To, Groupings: []string{output.Grouping}, Rate: recent.sendRate(tasks, output.To)}
			for _, sender := range tasks {
				edge.Sent += recent.last().stats[sender].Sent[output.To]
			}
			t.Edges = append(t.Edges, edge)
		}
	}
	t.Bottleneck = bottleneck(t)
	return t
}

func (s span) activity(tasks []*task.Task) Activity {
	a := Activity{Load: s.load(tasks)}
	for _, t := range tasks {
		now := s.last().stats[t]
		a.Received += now.Received
		a.Emitted += now.Emitted
		a.Acked += now.Acked
		a.Failures += now.Failures
		a.DeadLetters += now.DeadLetters
		a.Held += now.Held
		a.Queued += now.Queued
		a.Done += now.Done
		a.Total += now.Total
		a.InCall = max(a.InCall, t.InCall().Round(time.Millisecond).Seconds())
		if a.Condition == "" {
			a.Condition, a.Trouble = Diagnose(t)
		}
	}
	return a
}

// Diagnose returns a task's condition, and the same in words.
func Diagnose(t *task.Task) (Condition, string) {
	retrying, trouble := t.Retrying(), t.Trouble()
	switch {
	case trouble == nil:
		return "", ""
	case retrying || t.Retrying(): // a retry may have begun or ended meanwhile
		return Retrying, trouble.Error()
	}
	return Stuck, trouble.Error()
}
