package app

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/upspout/upspout/internal/suggest"
	"github.com/upspout/upspout/internal/wiring"
	"github.com/upspout/upspout/ops"
)

// commands returns those that every program has.
func (p *program) commands() []*cobra.Command {
	return []*cobra.Command{
		p.runCommand(),
		p.checkCommand(),
		p.graphCommand(),
		p.configCommand(),
		p.deadLettersCommand(),
		p.stormCommand(),
	}
}

func (p *program) rootCommand() (*cobra.Command, error) {
	root := &cobra.Command{
		Use:               p.Name,
		Short:             "Runs " + p.topologyNames() + ". Without a command, it runs in this process.",
		RunE:              p.runCommand().RunE,
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.PersistentFlags().StringVar(&p.sources.File, "config", "", "read `FILE` in place of upspout.yaml (or UPSPOUT_CONFIG)")
	root.SetIn(p.Stdin)
	root.SetOut(p.Stdout)
	root.SetErr(p.console)
	root.SetFlagErrorFunc(nearestFlag)
	p.addKeysToHelp(root)

	commands := p.commands()
	for _, attached := range wiring.Attached[ops.Command](p.modules()...) {
		commands = append(commands, attached(p))
	}
	for _, cmd := range commands {
		if other, _, err := root.Find([]string{cmd.Name()}); err == nil && other != root {
			return nil, usageErrorf("a module attaches the command %q, which the program has already", cmd.Name())
		}
		root.AddCommand(cmd)
	}
	return root, nil
}

func (p *program) topologyNames() string {
	var names []string
	for _, g := range p.graphs {
		names = append(names, g.Name)
	}
	if len(names) == 1 {
		return "the topology " + names[0]
	}
	return "the topologies " + strings.Join(names, ", ")
}

func (p *program) execute(ctx context.Context) error {
	if isWorker, err := p.serveStorm(ctx); isWorker {
		return err
	}
	root, err := p.rootCommand()
	if err != nil {
		return err
	}
	args, err := p.takeKeys(root)
	if err != nil {
		return err
	}
	root.SetArgs(args)
	began := false
	eachCommand(root, func(cmd *cobra.Command) {
		action := actionOf(cmd)
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			began = true
			if err := p.load(); err != nil {
				return err
			}
			return action(cmd, args)
		}
	})
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !began { // cobra refused the arguments
		return usageErrorf("%s\n%s", strings.TrimSpace(err.Error()), usageHint(cmd))
	}
	return err
}

func usageHint(cmd *cobra.Command) string {
	hint := fmt.Sprintf("see `%s --help`", cmd.CommandPath())
	if cmd.Use != cmd.Name() { // it takes arguments
		return fmt.Sprintf("usage: %s\n%s", cmd.UseLine(), hint)
	}
	return hint
}

func eachCommand(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, child := range cmd.Commands() {
		eachCommand(child, visit)
	}
}

func actionOf(cmd *cobra.Command) func(*cobra.Command, []string) error {
	switch {
	case cmd.RunE != nil:
		return cmd.RunE
	case cmd.Run != nil:
		return func(cmd *cobra.Command, args []string) error { cmd.Run(cmd, args); return nil }
	}
	return needsSubcommand
}

// needsSubcommand is the action of a group of commands, for which cobra would print help and report success.
func needsSubcommand(cmd *cobra.Command, args []string) error {
	var names []string
	for _, child := range cmd.Commands() {
		names = append(names, child.Name())
	}
	if len(args) == 0 {
		return usageErrorf("%s needs a command: %s", cmd.Name(), strings.Join(names, ", "))
	}
	return usageErrorf("%s has no command %q: it has %s", cmd.Name(), args[0], strings.Join(names, ", "))
}

func nearestFlag(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[interface {
		error
		GetSpecifiedName() string
	}](err); ok && cmd.Flags().Lookup(unknown.GetSpecifiedName()) == nil {
		if name, near := suggest.Nearest(unknown.GetSpecifiedName(), flagNames(cmd)); near {
			return fmt.Errorf("%w: did you mean --%s?", err, name)
		}
	}
	return err
}
