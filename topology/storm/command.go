package storm

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/upspout/upspout/internal/remote"
	"github.com/upspout/upspout/ops"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/storm/internal/nimbus"
)

// Engine is how package app reaches this one. Programs don't call it.
func Engine() remote.Engine {
	return remote.Engine{Keys: keysModule, Command: newCommand, Launched: launched}
}

// commands are the subcommands of "storm" for one program.
type commands remote.Program

func newCommand(program remote.Program) *cobra.Command {
	p := commands(program)
	cmd := &cobra.Command{Use: "storm", Short: "Run and control topologies on an Apache Storm cluster"}
	cmd.AddCommand(
		p.submitCommand(), p.listCommand(), p.activateCommand(), p.deactivateCommand(), p.rebalanceCommand(), p.killCommand(),
		p.multilangCommand(),
	)
	return cmd
}

// refusef returns an error after which nothing has changed on the cluster.
func refusef(format string, args ...any) error {
	return ops.UsageError{Err: fmt.Errorf(format, args...)}
}

// find returns the topology of that name.
func find(topologies []*topology.Topology, name string) (*topology.Topology, error) {
	i := slices.IndexFunc(topologies, func(t *topology.Topology) bool { return t.Name() == name })
	if i < 0 {
		return nil, refusef("this program has no topology %q: it has %s", name, names(topologies))
	}
	return topologies[i], nil
}

func names(topologies []*topology.Topology) string {
	var all []string
	for _, t := range topologies {
		all = append(all, t.Name())
	}
	return strings.Join(all, ", ")
}

// withNimbus calls f with a connection to the leader.
func (p commands) withNimbus(cmd *cobra.Command, f func(context.Context, *nimbus.Client) error) error {
	spec, err := p.Spec(cmd)
	if err != nil {
		return err
	}
	cluster, err := readConfig(spec)
	if err != nil {
		return err
	}
	client, err := cluster.dial(cmd.Context())
	if err != nil {
		return err
	}
	defer client.Close()
	return f(cmd.Context(), client)
}
