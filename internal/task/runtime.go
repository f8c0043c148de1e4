package task

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/upspout/upspout/deadletter"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/wiring"
)

// module is what the task code itself needs of a container.
var module = di.NewModule("upspout.engine",
	di.Config("engine", defaultSettings),
	di.Service("upspout.engine", newEngineServices),
)

type engineServices struct{ letters deadletter.Writer }

func newEngineServices(store di.Optional[deadletter.Store]) *engineServices {
	if letters, ok := store.Get(); ok {
		return &engineServices{letters}
	}
	return &engineServices{defaultLetterFile}
}

// Spec returns base with the modules and components of graphs added.
func Spec(base wiring.Spec, graphs ...*Graph) wiring.Spec {
	base.Modules = append(slices.Clip(base.Modules), module)
	base.Components = slices.Clip(base.Components)
	for _, g := range graphs {
		base.Modules = append(base.Modules, g.Modules...)
		base.TaskTypes = []reflect.Type{reflect.TypeOf(g.Facade(nil)), reflect.TypeFor[*zap.Logger]()}
		for _, node := range g.Nodes {
			base.Components = append(base.Components, node.Component)
		}
	}
	return base
}

// WithFaults returns the faults of graphs together with those of their wiring, as a *di.Faults, or nil if there are none.
func WithFaults(ofWiring error, graphs ...*Graph) error {
	all := new(di.Faults)
	for i, g := range graphs {
		all.List = append(all.List, g.Faults...)
		if slices.ContainsFunc(graphs[:i], func(other *Graph) bool { return other.Name == g.Name }) {
			all.List = append(all.List, wiring.Fault{Message: fmt.Sprintf("two topologies are named %q", g.Name)})
		}
	}
	if len(all.List) == 0 {
		return ofWiring
	}
	if faults, ok := errors.AsType[*di.Faults](ofWiring); ok {
		all.List = append(all.List, faults.List...)
	}
	return all
}

// Runtime is what the topologies of one process share: above all, the container.
type Runtime struct {
	Settings Settings

	container *wiring.Container
	log       *zap.Logger
	cores     int
	clock     clock
	pacer     pacer

	mu    sync.Mutex
	wired map[*Graph]*wiring.Container
	runs  []*Run
}

// NewRuntime checks the configuration and the wiring of graphs, on top of base. It constructs nothing.
func NewRuntime(base wiring.Spec, graphs ...*Graph) (*Runtime, error) {
	if base.Logger == nil {
		base.Logger = zap.NewNop()
	}
	container, err := wiring.New(Spec(base, graphs...))
	if err = WithFaults(err, graphs...); err != nil {
		return nil, err
	}
	r := &Runtime{container: container, log: base.Logger, cores: runtime.GOMAXPROCS(0), clock: clock{time.Now()}, wired: map[*Graph]*wiring.Container{}}
	r.pacer.clock = r.clock
	r.Settings, _ = wiring.Bound[Settings](container)
	for _, g := range graphs {
		r.wired[g] = container
	}
	return r, nil
}

// Container returns the container of the graphs that the runtime was made with.
func (r *Runtime) Container() *wiring.Container { return r.container }

// Logger returns the program's logger.
func (r *Runtime) Logger() *zap.Logger { return r.log }

// containerOf extends the container for a graph that is new to it.
func (r *Runtime) containerOf(g *Graph) (*wiring.Container, error) {
	if container, ok := r.wired[g]; ok {
		return container, nil
	}
	container, err := r.container.Extend(Spec(wiring.Spec{Logger: r.log}, g))
	return container, WithFaults(err, g)
}

// Forget takes a run that has been closed out of [Runtime.Runs].
func (r *Runtime) Forget(run *Run) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.runs = slices.DeleteFunc(r.runs, func(other *Run) bool { return other == run })
}

// Runs returns the runs that have been made, ended ones too.
func (r *Runtime) Runs() []*Run {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.runs)
}

// Health returns the troubles of all tasks, or nil.
func (r *Runtime) Health() error {
	var troubles []error
	for _, run := range r.Runs() {
		if run.over.Load() {
			continue
		}
		for _, t := range run.tasks {
			troubles = append(troubles, t.Trouble())
		}
	}
	return errors.Join(troubles...)
}

// Stop stops the container. The runs must have been closed.
func (r *Runtime) Stop(ctx context.Context) error { return r.container.Stop(ctx) }
