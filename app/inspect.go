package app

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/upspout/upspout/app/internal/text"
	"github.com/upspout/upspout/internal/binding"
	"github.com/upspout/upspout/ops"
)

func (p *program) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "Check configuration, wiring and graph, and connect to nothing",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			runtime, err := p.newRuntime(p.base(), p.graphs)
			if err != nil {
				return err
			}
			description, components := runtime.Container().Describe(), 0
			for _, g := range p.graphs {
				components += len(g.Nodes)
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "ok: %s, %s, %s, %s\n", text.Counted(len(p.graphs), "topology"),
				text.Counted(components, "component"), text.Counted(len(description.Wiring)-components, "provider"), text.Counted(len(description.Keys), "key"))
			return err
		},
	}
}

func (p *program) configCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Print every key with its value and origin; secrets are masked",
		Args:  cobra.NoArgs,
	}
	listing := ops.NewListing(cmd, []string{"KEY", "VALUE", "ORIGIN"}, func(key binding.Key) []string {
		return []string{key.Name, key.Value, key.Origin}
	})
	cmd.RunE = func(*cobra.Command, []string) error {
		description, faults := p.describe() // the keys help most when there are faults
		return errors.Join(listing.Print(description.Keys), faults)
	}
	return cmd
}
