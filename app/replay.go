package app

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/upspout/upspout/app/internal/text"
	"github.com/upspout/upspout/deadletter"
	"github.com/upspout/upspout/internal/task"
)

const orderNotice = "Replayed tuples are outside the order promise: one may overwrite what a later tuple of its key has written."

func (p *program) replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay [ID...]",
		Short: "Send dead letters through their components again, and delete each after its ack",
		Long:  "Send dead letters through their components again, and delete each after its ack.\n" + orderNotice,
	}
	selected := newSelection(cmd)
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		filters, err := p.filters(selected, ids)
		if err != nil {
			return err
		}
		components, matched, err := p.failedComponents(cmd.Context(), filters)
		if err != nil {
			return err
		}
		var replayed int64
		if len(components) > 0 {
			fmt.Fprintln(cmd.OutOrStdout(), orderNotice)
			if replayed, err = p.replay(cmd.Context(), filters[0], components); statusOf(err) == exitUsage {
				return err
			}
		}
		fmt.Fprintf(cmd.OutOrStdout(), "replayed %d of %s\n", replayed, text.Counted(matched, "dead letter"))
		if replayed < matched && cmd.Context().Err() == nil && statusOf(err) != exitFailure {
			fmt.Fprintln(cmd.OutOrStdout(), "The others stay: each holds raw input or a dump, or no longer fits a component of this program.")
		}
		return err
	}
	return cmd
}

// failedComponents returns, by topology, the bolts and sinks that have letters to replay, and counts all letters.
func (p *program) failedComponents(ctx context.Context, filters []deadletter.Filter) (components map[string][]string, matched int64, err error) {
	components = map[string][]string{}
	err = p.eachPage(ctx, filters, func(page []deadletter.Letter) (bool, error) {
		matched += int64(len(page))
		for _, l := range page {
			takesIt := func(g *task.Graph) bool {
				node := g.Node(l.Component)
				return g.Name == l.Topology && node != nil && node.Kind != task.KindSpout
			}
			if l.Replayable && !slices.Contains(components[l.Topology], l.Component) && slices.ContainsFunc(p.graphs, takesIt) {
				components[l.Topology] = append(components[l.Topology], l.Component)
			}
		}
		return true, nil
	})
	return components, matched, err
}

// replay runs only the failed components and their descendants, so no source is opened.
func (p *program) replay(ctx context.Context, filter deadletter.Filter, components map[string][]string) (int64, error) {
	replay := task.NewReplay(filter)
	var parts []*task.Graph
	for _, g := range p.graphs {
		if names := components[g.Name]; len(names) > 0 {
			parts = append(parts, replay.Graph(g, names...))
		}
	}
	base := p.base()
	base.Partial = true // the keys of the components that are left out have been checked
	runtime, err := p.newRuntime(base, parts)
	if err != nil {
		return 0, err
	}
	err = p.run(ctx, runtime, parts)
	return replay.Replayed.Load(), err
}
