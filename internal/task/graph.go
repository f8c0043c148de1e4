package task

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/wiring"
)

// Kind tells spouts, bolts and sinks apart.
type Kind string

// The kinds of component.
const (
	KindSpout Kind = "spout"
	KindBolt  Kind = "bolt"
	KindSink  Kind = "sink"
)

// Graph is a topology as data.
type Graph struct {
	Name    string
	Modules []*di.Module
	Workers int
	Nodes   []*Node // each after all that it subscribes to
	// Facade returns the value by which user code knows a task, and which is injected into its constructors.
	Facade func(*Task) any
	Faults []wiring.Fault // a graph that has any can't be run
}

// Node is one component of a [Graph].
type Node struct {
	Name      string
	Kind      Kind
	Component *wiring.Component
	In, Out   reflect.Type // nil where there is no such stream
	Inputs    []*Edge

	PerWorker  bool // it has an executor for each worker
	AskedTasks int  // 0 for one on each executor
	Executors  int  // at most Tasks
	Tasks      int
	TickEvery  time.Duration
	Timeout    time.Duration
	BatchSize  int // of a sink; 0 lets the engine choose
	BatchWait  time.Duration
	Observer   bool // a part of the test kit, which [Options.FailFirstAttempts] spares

	// Open calls the component's Open or Prepare, if it has one.
	Open Opener

	newRunner func(*Task) runner
	input     inputType         // nil for a spout
	standIn   func(*Node) *Node // nil for a sink
}

// Edge is one subscription.
type Edge struct {
	From, To string
	Grouping string
	// newRoute returns a route[T], where T is the type that From emits.
	newRoute func(*link) any
}

// Node returns the node of that name, or nil.
func (g *Graph) Node(name string) *Node {
	if i := slices.IndexFunc(g.Nodes, func(n *Node) bool { return n.Name == name }); i >= 0 {
		return g.Nodes[i]
	}
	return nil
}

// Spread sets the number of workers, and the nodes' executors and tasks that follow from it. As in Storm, there is a
// task for each executor unless told otherwise, and no executor without a task.
func (g *Graph) Spread(workers int) {
	g.Workers = workers
	for _, n := range g.Nodes {
		if n.PerWorker {
			n.Executors = workers
		}
		n.Tasks = cmp.Or(n.AskedTasks, n.Executors, 1)
		n.Executors = min(cmp.Or(n.Executors, 1), n.Tasks)
	}
}

// Outputs returns the subscriptions to node.
func (g *Graph) Outputs(node *Node) []*Edge {
	var edges []*Edge
	for _, n := range g.Nodes {
		for _, edge := range n.Inputs {
			if edge.From == node.Name {
				edges = append(edges, edge)
			}
		}
	}
	return edges
}

// ExecutorTasks returns the task indexes of each executor: contiguous ranges, the bigger ones first, as in Storm.
func (n *Node) ExecutorTasks() [][]int {
	executors := make([][]int, n.Executors)
	next := 0
	for i := range executors {
		for range share(n.Tasks, n.Executors, i) {
			executors[i] = append(executors[i], next)
			next++
		}
	}
	return executors
}

// share is the size of part i when total is split evenly into parts.
func share(total, parts, i int) int {
	if i < total%parts {
		return total/parts + 1
	}
	return total / parts
}

// Placement is one executor on one worker.
type Placement struct {
	Node  *Node
	Tasks []int
}

// Place deals the executors to the workers in turn, in the order of their components' names, as Storm's default
// scheduler does.
func (g *Graph) Place() [][]Placement {
	workers := make([][]Placement, g.Workers)
	dealt := 0
	for _, node := range slices.SortedFunc(slices.Values(g.Nodes), byName) {
		for _, tasks := range node.ExecutorTasks() {
			w := &workers[dealt%g.Workers]
			*w = append(*w, Placement{node, tasks})
			dealt++
		}
	}
	return workers
}

func byName(a, b *Node) int { return strings.Compare(a.Name, b.Name) }

func newNode[C any](kind Kind, name string, constructor any, newRunner func(*Task) runner) *Node {
	return &Node{
		Name: name, Kind: kind, Executors: 1, Tasks: 1, newRunner: newRunner,
		Component: &wiring.Component{
			Label:       fmt.Sprintf("%s %q", kind, name),
			Site:        wiring.Caller(),
			Constructor: constructor,
			Result:      reflect.TypeFor[C](),
		},
	}
}
