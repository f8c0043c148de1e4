package storm

import (
	"context"
	"os"
	"runtime/debug"

	"github.com/upspout/upspout/internal/remote"
	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/internal/wiring"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/storm/internal/bridge"
	"github.com/upspout/upspout/topology/storm/internal/worker"
)

func launched(args []string) (*remote.Worker, error) {
	launch, ok := bridge.Launched(args)
	if !ok {
		return nil, nil
	}
	m, err := readManifest(launch.Resources)
	if err != nil {
		return nil, err
	}
	w := &remote.Worker{Topology: m.Topology, Config: m.Config, AdminPort: launch.Slot + m.AdminOffset}
	w.Run = func(ctx context.Context, spec wiring.Spec, topologies ...*topology.Topology) error {
		return runWorker(ctx, w, m.MemoryMB, spec, topologies)
	}
	return w, nil
}

func runWorker(ctx context.Context, w *remote.Worker, memoryMB int, spec wiring.Spec, topologies []*topology.Topology) error {
	t, err := find(topologies, w.Topology)
	if err != nil {
		return err
	}
	g := task.GraphOf(t)
	spec.Partial = true // the keys were checked at the submit, with those of the program's other topologies
	if err := checkStorage(spec, g); err != nil {
		return err
	}
	if memoryMB > 0 && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(memoryMB) << 20 / 10 * 9) // the rest is for the binary itself
	}
	return worker.Run(ctx, worker.Options{Graph: g, Spec: spec, Serve: w.Serve})
}
