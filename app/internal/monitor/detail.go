package monitor

import (
	"slices"

	"github.com/upspout/upspout/internal/task"
)

const keptErrors = 20

// Detail is one component's tasks in this process, and their last errors.
type Detail struct {
	In     string  `json:"in,omitempty"` // the Go types of its tuples
	Out    string  `json:"out,omitempty"`
	Site   string  `json:"site"` // where it was added, such as main.go:31
	Tasks  []Task  `json:"tasks"`
	Errors []Error `json:"errors"` // newest first
}

// Task is one instance of a component.
type Task struct {
	Index    int `json:"index"`
	Executor int `json:"executor"` // the first of the tasks that share a goroutine and a queue, which it reports
	Activity
}

// Error is a failure of a task.
type Error struct {
	Task int `json:"task"`
	task.Failure
}

// Detail reports false if there is no such component.
func (m *Monitor) Detail(topology, component string) (Detail, bool) {
	at := slices.IndexFunc(m.graphs, func(g *task.Graph) bool { return g.Name == topology && g.Node(component) != nil })
	if at < 0 {
		return Detail{}, false
	}
	node := m.graphs[at].Node(component)
	d := Detail{Site: node.Component.Site.String(), Tasks: []Task{}, Errors: []Error{}}
	if node.In != nil {
		d.In = node.In.String()
	}
	if node.Out != nil {
		d.Out = node.Out.String()
	}
	run := m.Run(m.graphs[at])
	if run == nil {
		return d, true
	}
	recent := m.since(window, m.take())
	for _, t := range run.Tasks(node) {
		d.Tasks = append(d.Tasks, Task{t.Index(), t.Executor(), recent.activity([]*task.Task{t})})
		for _, failure := range t.Failures() {
			d.Errors = append(d.Errors, Error{t.Index(), failure})
		}
	}
	slices.SortStableFunc(d.Errors, func(a, b Error) int { return b.Time.Compare(a.Time) })
	d.Errors = d.Errors[:min(len(d.Errors), keptErrors)]
	return d, true
}
