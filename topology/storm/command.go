package storm

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/upspout/upspout/internal/wiring"
	"github.com/upspout/upspout/ops"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/storm/internal/nimbus"
)

// Program is what the commands know of the program that they are part of.
type Program struct {
	Topologies []*topology.Topology
	// Spec returns the configuration and the logger, and the modules that the program adds to its topologies' own.
	// It is called once the command's flags have been parsed.
	Spec func(*cobra.Command) (wiring.Spec, error)
}

// Command returns the command "storm", with submit, list, activate, deactivate, rebalance, kill and multilang.
// A refusal is an [ops.UsageError] or a *[di.Faults].
func Command(p Program) *cobra.Command {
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
func (p Program) withNimbus(cmd *cobra.Command, f func(context.Context, *nimbus.Client) error) error {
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
