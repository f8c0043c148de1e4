package monitor

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/upspout/upspout/internal/periodic"
	"github.com/upspout/upspout/internal/task"
)

const (
	period = time.Second
	// window is how many samples a rate reaches back: enough to steady it, and few enough to show a change at once.
	window = 3
	// keptPoints is five minutes.
	keptPoints = 300
)

// Monitor watches the runs of some graphs. Its methods are safe for concurrent use.
type Monitor struct {
	runtime *task.Runtime
	graphs  []*task.Graph

	mu      sync.Mutex
	samples []sample // the last few, oldest first
	points  map[*task.Node][]Point
}

// sample is the counters of all tasks at one time.
type sample struct {
	time  time.Time
	stats map[*task.Task]task.Stats
}

// New returns a monitor of graphs, whose runs may be made later. It has no rates or history until [Monitor.Watch] runs.
func New(runtime *task.Runtime, graphs []*task.Graph) *Monitor {
	return &Monitor{runtime: runtime, graphs: graphs, points: map[*task.Node][]Point{}}
}

// Graphs returns the graphs that are watched.
func (m *Monitor) Graphs() []*task.Graph { return m.graphs }

// Run returns the run of a graph, or nil if it has none yet.
func (m *Monitor) Run(g *task.Graph) *task.Run {
	for _, run := range m.runtime.Runs() {
		if run.Graph() == g {
			return run
		}
	}
	return nil
}

// Tasks returns the tasks that are in this process.
func (m *Monitor) Tasks() []*task.Task {
	var tasks []*task.Task
	for _, g := range m.graphs {
		if run := m.Run(g); run != nil {
			for _, node := range g.Nodes {
				tasks = append(tasks, run.Tasks(node)...)
			}
		}
	}
	return tasks
}

// Watch takes samples until ctx ends.
func (m *Monitor) Watch(ctx context.Context) {
	sample := func() { m.record(m.take()) }
	sample()
	periodic.Every(ctx, period, sample)
}

func (m *Monitor) take() sample {
	s := sample{time.Now(), map[*task.Task]task.Stats{}}
	for _, t := range m.Tasks() {
		s.stats[t] = t.Stats()
	}
	return s
}

// since returns up to n of the last samples, and then now.
func (m *Monitor) since(n int, now sample) span {
	m.mu.Lock()
	defer m.mu.Unlock()
	return append(slices.Clone(m.samples[max(len(m.samples)-n, 0):]), now)
}

func (m *Monitor) record(now sample) {
	last := m.since(1, now)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.samples = appendBounded(m.samples, now, window)
	for _, g := range m.graphs {
		run := m.Run(g)
		if run == nil || len(last) < 2 {
			continue
		}
		run.Probe()
		for _, node := range g.Nodes {
			if tasks := run.Tasks(node); len(tasks) > 0 {
				m.points[node] = appendBounded(m.points[node], Point{now.time.UnixMilli(), last.load(tasks)}, keptPoints)
			}
		}
	}
}

func appendBounded[T any](items []T, item T, limit int) []T {
	if len(items) == limit {
		items = slices.Delete(items, 0, 1)
	}
	return append(items, item)
}

// Point is a component's load during one second.
type Point struct {
	Time int64 `json:"time"` // the second's end, in Unix milliseconds
	Load
}

// Series is the history of one component.
type Series struct {
	Topology  string  `json:"topology"`
	Component string  `json:"component"`
	Points    []Point `json:"points"`
}

// History returns the points that are later than a time in Unix milliseconds, oldest first.
func (m *Monitor) History(after int64) []Series {
	m.mu.Lock()
	defer m.mu.Unlock()
	all := []Series{}
	for _, g := range m.graphs {
		for _, node := range g.Nodes {
			points := m.points[node]
			if first := slices.IndexFunc(points, func(p Point) bool { return p.Time > after }); first >= 0 {
				all = append(all, Series{g.Name, node.Name, slices.Clone(points[first:])})
			}
		}
	}
	return all
}
