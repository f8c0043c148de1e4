package app

import (
	"errors"
	"io"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/upspout/upspout/app/internal/draw"
	"github.com/upspout/upspout/app/internal/text"
	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/internal/wiring"
	"github.com/upspout/upspout/topology"
)

func (p *program) graphCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:       "graph [topology|wiring]",
		Short:     "Print the topology (the default) or the wiring as text, DOT or Mermaid",
		ValidArgs: []string{"topology", "wiring"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !slices.Contains([]string{"text", "dot", "mermaid"}, format) {
				return usageErrorf("--format is %q, and must be text, dot or mermaid", format)
			}
			description, faults := p.describe()
			if slices.Contains(args, "wiring") { // a drawing helps most when there are faults
				return errors.Join(write(cmd.OutOrStdout(), draw.Wiring(description.Wiring), format), faults)
			}
			// A topology's shape does not depend on its services, nor on the keys that those require.
			if err := task.WithFaults(p.Invoke(cmd.Context(), func() {}), p.graphs...); err != nil {
				return err
			}
			return write(cmd.OutOrStdout(), draw.Topologies(withWorkers(p.topologies, description)), format)
		},
	}
	cmd.Flags().StringVar(&format, "format", "text", "text, dot or mermaid")
	return cmd
}

// withWorkers applies the key that overrides the topologies' numbers of workers.
func withWorkers(topologies []*topology.Topology, description wiring.Description) []*task.Graph {
	key, _ := findKey(description.Keys, "storm.workers")
	workers, _ := strconv.Atoi(key.Value)
	graphs := make([]*task.Graph, len(topologies))
	for i, t := range topologies {
		if graphs[i] = task.GraphOf(t); workers > 0 {
			graphs[i].Spread(workers)
		}
	}
	return graphs
}

func write(w io.Writer, picture draw.Picture, format string) error {
	drawing := picture.Text
	switch format {
	case "dot":
		drawing = picture.DOT()
	case "mermaid":
		drawing = picture.Mermaid()
	}
	_, err := io.WriteString(w, text.Harmless(drawing))
	return err
}
