package app

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"

	"github.com/upspout/upspout/app/internal/admin"
	"github.com/upspout/upspout/app/internal/progress"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/binding"
	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/internal/wiring"
	"github.com/upspout/upspout/ops"
	"github.com/upspout/upspout/repository/deadletters"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/storm"
)

// builtIn is what every program has besides its topologies' modules. It comes after those, so that their fallbacks win.
var builtIn = di.NewModule("app",
	di.Config(logPrefix, defaultLogConfig),
	di.Import(deadletters.Module),
)

// program is one call of [Run].
type program struct {
	Process
	topologies []*topology.Topology
	graphs     []*task.Graph
	console    *progress.Console // standard error, shared by logs and messages
	sources    binding.Sources   // filled from the command line

	// load reads the configuration and sets the fields below, once.
	load     func() error
	values   *binding.Values
	log      *zap.Logger
	readable bool // the log is for people, not for machines

	secrets atomic.Pointer[func(string) string]
}

func newProgram(process Process, topologies []*topology.Topology) *program {
	p := &program{Process: process, console: progress.NewConsole(process.Stderr), log: zap.NewNop()}
	p.sources = binding.Sources{Environ: process.Environ, Flags: map[string]string{}}
	p.load = sync.OnceValue(p.configure)
	for _, t := range topologies {
		if t != nil {
			p.topologies, p.graphs = append(p.topologies, t), append(p.graphs, task.GraphOf(t))
		}
	}
	return p
}

func (p *program) configure() error {
	values, err := binding.Load(p.sources)
	if err != nil {
		return ops.UsageError{Err: err}
	}
	p.use(values)
	return nil
}

// use makes values the program's configuration.
func (p *program) use(values *binding.Values) {
	p.values = values
	settings := defaultLogConfig
	if faults := binding.NewBinder(values).Bind(&settings, logPrefix); len(faults) > 0 {
		settings = defaultLogConfig // the container reports them, together with all others
	}
	p.log, p.readable = newLogger(settings, p.console, isTerminal(p.Stderr), p.redact)
}

// base is the container's specification without the topologies.
func (p *program) base() wiring.Spec {
	return wiring.Spec{Options: []di.Option{di.Import(builtIn, admin.Module(p.values), storm.Engine().Keys)}, Config: p.values, Logger: p.log}
}

// describe returns the wiring and the keys as far as they can be known, and every fault.
func (p *program) describe() (wiring.Description, error) {
	description, err := wiring.Describe(task.Spec(p.base(), p.graphs...))
	p.secrets.Store(&description.Redact)
	return description, task.WithFaults(err, p.graphs...)
}

// newRuntime checks everything, and constructs nothing.
func (p *program) newRuntime(base wiring.Spec, graphs []*task.Graph) (*task.Runtime, error) {
	if len(graphs) == 0 {
		return nil, ops.UsageError{Err: errors.New("app.Main was given no topology")}
	}
	runtime, err := task.NewRuntime(base, graphs...)
	if err == nil {
		p.secrets.Store(new(runtime.Container().Redact))
	}
	return runtime, err
}

// Invoke implements [ops.Program].
func (p *program) Invoke(ctx context.Context, function any) error {
	if err := p.load(); err != nil {
		return err
	}
	_, _ = p.describe() // to learn the secrets; wiring.Invoke reports the faults that matter
	return wiring.Invoke(ctx, task.Spec(p.base(), p.graphs...), function)
}

// redact hides the secrets that are known so far.
func (p *program) redact(text string) string {
	if redact := p.secrets.Load(); redact != nil {
		return (*redact)(text)
	}
	return binding.Mask(text)
}

// modules returns those that may have attached a command.
func (p *program) modules() []*di.Module {
	var modules []*di.Module
	for _, g := range p.graphs {
		modules = append(modules, g.Modules...)
		for _, node := range g.Nodes {
			modules = append(modules, di.NewModule(node.Name, node.Component.Options...))
		}
	}
	return append(modules, builtIn)
}
