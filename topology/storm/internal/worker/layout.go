package worker

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/topology/storm/internal/bridge"
)

// A layout is where Storm has put a topology's tasks, as the bridge tells it.
type layout struct {
	graph    *task.Graph
	tasks    map[string][]int32 // by component; the position is the task's index
	isSpout  map[int32]bool
	isLocal  map[int32]bool
	remote   int              // tasks in other workers, Storm's own too
	executor map[int32]uint64 // of the local tasks that have opened
	timeout  time.Duration    // Storm's, for a tuple
	patience time.Duration    // the bridge's, for Go's silence
}

func newLayout(graph *task.Graph) *layout {
	return &layout{
		graph: graph, tasks: map[string][]int32{},
		isSpout: map[int32]bool{}, isLocal: map[int32]bool{}, executor: map[int32]uint64{},
	}
}

func (l *layout) place(id int32, component string, local bool) {
	if !local {
		l.remote++
	}
	node := l.graph.Node(component)
	if node == nil {
		return // one of Storm's own
	}
	at, _ := slices.BinarySearch(l.tasks[component], id)
	l.tasks[component] = slices.Insert(l.tasks[component], at, id)
	l.isSpout[id] = node.Kind == task.KindSpout
	if local {
		l.isLocal[id] = true
	}
}

// open checks the settings again, since a cluster has defaults of its own.
func (l *layout) open(id int32, executor uint64, settings map[string]any) error {
	for _, node := range l.graph.Nodes {
		if len(l.tasks[node.Name]) == 0 {
			return fmt.Errorf("%s was not submitted to Storm: the program must build the same topology on every machine", node.Component.Label)
		}
	}
	if !l.isLocal[id] {
		return fmt.Errorf("the component of Storm's task %d is not in the topology: the program must build the same one on every machine", id)
	}
	l.executor[id] = executor
	l.timeout = seconds(settings, bridge.MessageTimeout)
	l.patience = seconds(settings, "topology.subprocess.timeout.secs", "supervisor.worker.timeout.secs")
	return bridge.Check(settings)
}

// seconds returns the first of the settings that is set, or Storm's default for all of them.
func seconds(settings map[string]any, keys ...string) time.Duration {
	for _, key := range keys {
		if n, err := strconv.Atoi(fmt.Sprint(settings[key])); err == nil && n > 0 {
			return time.Duration(n) * time.Second
		}
	}
	return 30 * time.Second
}

func (l *layout) opened() bool { return len(l.executor) > 0 && len(l.executor) == len(l.isLocal) }

func (l *layout) alone() bool { return l.remote == 0 }

func (l *layout) id(t *task.Task) int32 { return l.tasks[t.Node().Name][t.Index()] }

// placements groups the local tasks as Storm's executors do, and gives each node the number of tasks that Storm made.
func (l *layout) placements() []task.Placement {
	var placements []task.Placement
	for _, node := range l.graph.Nodes {
		node.Tasks = len(l.tasks[node.Name])
		executors := map[uint64][]int{}
		for index, id := range l.tasks[node.Name] {
			if l.isLocal[id] {
				executors[l.executor[id]] = append(executors[l.executor[id]], index)
			}
		}
		for _, executor := range slices.Sorted(maps.Keys(executors)) {
			placements = append(placements, task.Placement{Node: node, Tasks: executors[executor]})
		}
	}
	return placements
}
