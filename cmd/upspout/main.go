// Command upspout scaffolds projects, and the spouts, bolts, sinks, services, repositories and jobs in them.
//
//	upspout new project shop
//	upspout new bolt Audit --in repository.User --out repository.User --inject FilterService,UserRepository
//
// It exits with 2 if it refuses a request, and with 1 if a write fails. Either way it leaves no file changed.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/upspout/upspout/cmd/upspout/internal/framework"
	"github.com/upspout/upspout/internal/suggest"
)

func main() {
	// A signal ends the loading of packages. It can't end the process between two writes.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := rootCommand().ExecuteContext(ctx)
	stop()
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "upspout:", err)
	if errors.Is(err, errWrite) {
		os.Exit(1)
	}
	os.Exit(2)
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "upspout",
		Short: "Scaffold Upspout projects and their parts",
		Example: `  upspout new project shop
  upspout new bolt Audit --in repository.User --out repository.User --inject FilterService,UserRepository
  source <(upspout completion bash)`,
		Args:          cobra.ArbitraryArgs,
		RunE:          helpOrRefuse,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w: see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(newCommand(), versionCommand())
	return root
}

// helpOrRefuse runs a command that only holds others.
func helpOrRefuse(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return cmd.Help()
	}
	var known []string
	for _, sub := range cmd.Commands() {
		known = append(known, sub.Name())
	}
	if nearest, near := suggest.Nearest(args[0], known); near {
		return fmt.Errorf("unknown command %q: did you mean `%s %s`?", args[0], cmd.CommandPath(), nearest)
	}
	return fmt.Errorf("unknown command %q: see `%s --help`", args[0], cmd.CommandPath())
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version, and the copy of Upspout that new projects build against",
		Example: "  upspout version",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			workDir, err := os.Getwd()
			if err != nil {
				return err
			}
			build := framework.ThisBuild()
			where := "not found; `new project` needs --framework DIR"
			if source, err := build.Locate(cmd.Context(), workDir); err == nil {
				where = source.Dir
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "upspout %s %s %s/%s\nframework: %s\n",
				cmp.Or(build.Version, "(devel)"), runtime.Version(), runtime.GOOS, runtime.GOARCH, where)
			return err
		},
	}
}
