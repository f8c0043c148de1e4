package app

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/upspout/upspout/app/internal/text"
	"github.com/upspout/upspout/internal/binding"
)

func (p *program) addKeysToHelp(root *cobra.Command) {
	help := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		help(cmd, args)
		if cmd != root && cmd.Name() != "run" || cmd.HasParent() && cmd.Parent() != root {
			fmt.Fprintf(cmd.OutOrStdout(), "\nEach configuration key is a flag too: see `%s --help`.\n", p.Name)
			return
		}
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "\nConfiguration (the key a.b-c is also the variable UPSPOUT_A_B_C, and a: {b-c: ...} in upspout.yaml):")
		for _, key := range p.declaredKeys() {
			fmt.Fprintf(table, "  --%s\t%s\n", usageOf(key), helpOf(key))
		}
		_ = table.Flush() // as cobra ignores the errors of its own help
	})
}

func usageOf(key binding.Key) string {
	switch {
	case key.Type == "bool":
		return key.Name
	case len(key.Choices) > 0 && len(key.Choices) <= 4:
		return key.Name + " " + strings.Join(key.Choices, "|")
	}
	return key.Name + " " + key.Type
}

func helpOf(key binding.Key) string {
	if slices.Contains([]string{"", "0", "0s", "false"}, key.Default) {
		return key.Help
	}
	return strings.TrimSpace(fmt.Sprintf("%s (default %s)", key.Help, text.Harmless(key.Default)))
}
