package storm

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/internal/wiring"
	"github.com/upspout/upspout/ops"
	"github.com/upspout/upspout/topology/storm/internal/multilang"
)

func (p commands) multilangCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "multilang [TOPOLOGY/]COMPONENT",
		Short: "Be one task of a ShellBolt or ShellSpout in another language's topology; Storm runs this, not you",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			graphs := graphsOf(p.Topologies)
			g, component, err := findComponent(graphs, args[0])
			if err != nil {
				return err
			}
			spec, err := p.Spec(cmd)
			if err != nil {
				return err
			}
			if err := unknownKeys(spec, graphs); err != nil {
				return err
			}
			alone, _ := g.Alone(component, 1)
			if err := checkStorage(spec, alone); err != nil {
				return ops.UsageError{Err: err}
			}
			spec.Partial = true
			return multilang.Run(cmd.Context(), spec, g, component)
		},
	}
}

// findComponent reads COMPONENT or TOPOLOGY/COMPONENT.
func findComponent(graphs []*task.Graph, path string) (found *task.Graph, component string, err error) {
	var all []string
	for _, g := range graphs {
		for _, node := range g.Nodes {
			all = append(all, g.Name+"/"+node.Name)
			if path != node.Name && path != all[len(all)-1] {
				continue
			}
			if found != nil {
				return nil, "", refusef("several topologies have a component %q: write it as %s/%[1]s", path, g.Name)
			}
			found, component = g, node.Name
		}
	}
	if found == nil {
		return nil, "", refusef("this program has no component %q: it has %s", path, strings.Join(all, ", "))
	}
	return found, component, nil
}

// unknownKeys reports the keys that no part of the program has. Other faults of the parts that do not run are ignored.
func unknownKeys(spec wiring.Spec, graphs []*task.Graph) error {
	spec.Modules = append(slices.Clip(spec.Modules), keysModule)
	faultsOf := func(partial bool) []wiring.Fault {
		spec.Partial = partial
		_, err := wiring.Describe(task.Spec(spec, graphs...))
		if faults, ok := errors.AsType[*di.Faults](err); ok {
			return faults.List
		}
		return nil
	}
	others := faultsOf(true)
	unknown := slices.DeleteFunc(faultsOf(false), func(f wiring.Fault) bool {
		return slices.ContainsFunc(others, func(other wiring.Fault) bool { return other.Message == f.Message })
	})
	if len(unknown) > 0 {
		return &wiring.Faults{List: unknown}
	}
	return nil
}
