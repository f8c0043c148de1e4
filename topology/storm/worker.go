package storm

import (
	"context"
	"os"
	"runtime/debug"

	"github.com/upspout/upspout/internal/binding"
	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/internal/wiring"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/storm/internal/bridge"
	"github.com/upspout/upspout/topology/storm/internal/worker"
)

// Worker is this process, when Storm has started it.
type Worker struct {
	Topology  string          // the name that the program gave to the topology that it is to run
	Config    *binding.Values // as submitted; references are read on this machine
	AdminPort int             // the port that "storm list" gives for this worker
	// Serve, if set, runs beside the tasks until its context ends.
	Serve func(context.Context, *task.Runtime)

	memoryMB int
}

// Launched returns the worker that a process with these arguments, its own name left out, is to be.
// It returns nil and no error if Storm has not started the process.
func Launched(args []string) (*Worker, error) {
	launch, ok := bridge.Launched(args)
	if !ok {
		return nil, nil
	}
	m, err := readManifest(launch.Resources)
	if err != nil {
		return nil, err
	}
	return &Worker{Topology: m.Topology, Config: m.Config, AdminPort: launch.Slot + m.AdminOffset, memoryMB: m.MemoryMB}, nil
}

// Run runs the worker's tasks until Storm stops it. The spec is that of [Program], but without [Module], and with the
// worker's Config. After an error, print it to standard error and exit with status 1: Storm shows it, and starts anew.
func (w *Worker) Run(ctx context.Context, spec wiring.Spec, topologies ...*topology.Topology) error {
	t, err := find(topologies, w.Topology)
	if err != nil {
		return err
	}
	g := task.GraphOf(t)
	spec.Partial = true // the keys were checked at the submit, with those of the program's other topologies
	if err := checkStorage(spec, g); err != nil {
		return err
	}
	if w.memoryMB > 0 && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(w.memoryMB) << 20 / 10 * 9) // the rest is for the binary itself
	}
	return worker.Run(ctx, worker.Options{Graph: g, Spec: spec, Serve: w.Serve})
}
