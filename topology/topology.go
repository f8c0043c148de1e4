package topology

import (
	"reflect"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/internal/wiring"
)

// Topology describes a graph of components and the modules that their services come from. Building one never fails or
// panics: all faults are reported together when it is checked or run.
type Topology struct {
	blueprint
	name    string
	site    wiring.Site
	modules []*di.Module
	workers int
	nodes   []*node
}

type blueprint = task.Blueprint // under a name that keeps the field unexported

// New returns an empty topology.
func New(name string, modules ...*di.Module) *Topology {
	t := &Topology{name: name, site: wiring.Caller(), modules: modules, workers: 1}
	t.blueprint = task.NewBlueprint(t.build)
	return t
}

// Name returns the name that the topology was given.
func (t *Topology) Name() string { return t.name }

// Workers sets how many processes run the topology on a Storm cluster. Elsewhere there is always one.
func (t *Topology) Workers(n int) *Topology {
	t.workers = n
	return t
}

// AddSpout adds a spout of type S. The constructor returns an S, or an S and an error, and is called for each task.
// Its parameters may be services, the *[Task], and a *zap.Logger that names the task.
func AddSpout[S Spout[T], T any](t *Topology, name string, constructor any) *SpoutNode[T] {
	spec := task.NewSpout[S](name, constructor, func(o *task.Outlet[T]) *Source[T] { return (*Source[T])(o) })
	return &SpoutNode[T]{t.add(spec, spoutMethods())}
}

// AddBolt adds a bolt of type B. The constructor is as for [AddSpout].
func AddBolt[B Bolt[In, Out], In, Out any](t *Topology, name string, constructor any) *BoltNode[In, Out] {
	spec := task.NewBolt[B](name, constructor, task.BoltAdapter[In, Out, Emitter[Out]]{
		Emitter:   func(o *task.Outlet[Out]) *Emitter[Out] { return (*Emitter[Out])(o) },
		Intercept: intercept[In, Out],
	})
	return &BoltNode[In, Out]{t.add(spec, boltMethods[Out]())}
}

// AddSink adds a sink of type S. The constructor is as for [AddSpout].
func AddSink[S Sink[In], In any](t *Topology, name string, constructor any) *SinkNode[In] {
	return &SinkNode[In]{t.add(task.NewSink[S, In](name, constructor), sinkMethods())}
}

func (t *Topology) add(spec *task.Node, optional map[string]reflect.Type) *node {
	n := &node{topology: t, spec: spec, optional: optional}
	spec.Component.Namespace, spec.Open = t.name, n.open
	n.checkMethods(n.declaredType())
	t.nodes = append(t.nodes, n)
	return n
}

// build returns the topology as it is now, with its faults, in the form that the engines run.
func (t *Topology) build() *task.Graph {
	g := &task.Graph{
		Name:    t.name,
		Modules: append([]*di.Module{interceptorModule}, t.modules...),
		Facade:  facade,
	}
	var ordered []*node
	ordered, g.Faults = t.check()
	for _, n := range ordered {
		spec, component := *n.spec, *n.spec.Component
		spec.Component = &component
		g.Nodes = append(g.Nodes, &spec)
	}
	g.Spread(max(t.workers, 1))
	return g
}
