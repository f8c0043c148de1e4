package storm

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/upspout/upspout/internal/binding"
	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/internal/wiring"
	"github.com/upspout/upspout/ops"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/storm/internal/nimbus"
)

// A plan is a submit that has passed every check that needs no connection.
type plan struct {
	cluster    clusterConfig
	binary     executable
	keys       []binding.Key // those that are set
	topologies []planned
}

type planned struct {
	nimbus.Submission
	manifest manifest
}

// newPlan checks the chosen topologies. It constructs nothing, and reads no reference that is meant for a worker.
func newPlan(spec wiring.Spec, all, chosen []*topology.Topology, flags submitFlags) (*plan, error) {
	cluster, err := readConfig(spec)
	if err != nil {
		return nil, err
	}
	values := spec.Config.With(nil)
	spec.Config, spec.Modules = values.ForElsewhere(), append(slices.Clip(spec.Modules), keysModule)
	graphs := graphsOf(all)
	runtime, err := task.NewRuntime(spec, graphs...)
	if err != nil {
		return nil, err
	}
	p := &plan{cluster: cluster}
	p.keys = slices.DeleteFunc(runtime.Container().Describe().Keys, func(k binding.Key) bool {
		return k.Origin == binding.DefaultOrigin || k.Type == "map" && k.Value == ""
	})

	p.binary, err = inspect(flags.binary, cluster.Arch)
	faults := []error{err, checkSettings(cluster.Set)}
	for _, name := range slices.Sorted(maps.Keys(cluster.Components)) {
		if !slices.ContainsFunc(graphs, func(g *task.Graph) bool { return g.Node(name) != nil }) {
			faults = append(faults, fmt.Errorf("storm.components.%s: no component has that name", name))
		}
	}
	for _, g := range graphsOf(chosen) {
		g.Spread(cmp.Or(cluster.Workers, g.Workers))
		t, refused := cluster.stormTopology(g)
		faults = append(append(faults, refused...), checkStorage(spec, g, checkInputs, checkRules))
		for _, node := range g.Nodes {
			faults = append(faults, node.CheckCodec())
		}
		settings := cluster.topologySettings(g)
		settings[drainSetting] = int(math.Ceil(runtime.Settings.DrainTimeout.Seconds()))
		if addr, _ := valueOf(p.keys, "admin.addr"); addr != "" {
			settings[adminSetting] = cluster.AdminOffset
		}
		p.topologies = append(p.topologies, planned{
			nimbus.Submission{Name: cmp.Or(flags.name, g.Name), Conf: settings, Topology: t, Inactive: flags.inactive},
			manifest{Topology: g.Name, Config: values, MemoryMB: cluster.MemoryMB, AdminOffset: cluster.AdminOffset},
		})
	}
	if err := errors.Join(faults...); err != nil {
		return nil, ops.UsageError{Err: err}
	}
	return p, nil
}

func graphsOf(topologies []*topology.Topology) []*task.Graph {
	graphs := make([]*task.Graph, len(topologies))
	for i, t := range topologies {
		graphs[i] = task.GraphOf(t)
	}
	return graphs
}

// print says what is going to leave this machine.
func (p *plan) print(out io.Writer) {
	fmt.Fprintln(out, "packing", p.binary)
	for _, key := range p.keys {
		note := ""
		switch {
		case strings.HasPrefix(key.Name, "storm.set.") || strings.HasPrefix(key.Name, "storm.components."):
			note = "; Storm shows it to all who can see the topology"
		case strings.HasPrefix(key.Name, "storm."):
			continue
		case strings.Contains(key.Value, "*****"):
			note = "; stored as written in the topology's jar: only a ${env:NAME} or ${file:PATH} keeps a secret out of it"
		case strings.Contains(key.Value, "${"):
			note = "; read on each worker"
		}
		fmt.Fprintf(out, "packing %s = %q (%s%s)\n", key.Name, key.Value, key.Origin, note)
	}
}
