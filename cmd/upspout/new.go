package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/upspout/upspout/cmd/upspout/internal/framework"
	"github.com/upspout/upspout/cmd/upspout/internal/generate"
)

func newCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "new",
		Short: "Write a project, or add a part to the one that you are in",
		Long: `Write a project, or add a part to the one that you are in. Each part comes with a test that passes.

A name may be spelled audit-log, audit_log or AuditLog. A type is short (User) or qualified (repository.User).
No file is ever overwritten, and a command writes all of its files or none.`,
		Example: `  upspout new project shop
  upspout new repository Order --fields id:int64,total:float64
  upspout new bolt Price --out Order --topology shop --from clean --dry-run`,
		Args: cobra.ArbitraryArgs,
		RunE: helpOrRefuse,
	}
	cmd.PersistentFlags().Bool("dry-run", false, "show the files and edits, and write nothing")
	cmd.AddCommand(projectCommand(), spoutCommand(), boltCommand(), sinkCommand(), serviceCommand(), repositoryCommand(), jobCommand())
	return cmd
}

func projectCommand() *cobra.Command {
	var modulePath, frameworkDir string
	cmd := &cobra.Command{
		Use:   "project DIR",
		Short: "Write a Go module with a topology, a service and a test, that runs at once on SQLite",
		Example: `  upspout new project shop
  upspout new project shop --module example.com/team/shop --framework ../upspout`,
		Args:              oneArgument("DIR"),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, args []string) error {
			return carryOut(cmd, func(workDir string) (*generate.Plan, error) {
				source, err := framework.At(frameworkDir)
				if frameworkDir == "" {
					source, err = framework.ThisBuild().Locate(cmd.Context(), workDir)
				}
				if err != nil {
					return nil, err
				}
				return generate.Project(args[0], modulePath, source)
			})
		},
	}
	cmd.Flags().StringVar(&modulePath, "module", "", "the module's `PATH` (default example.com/ and the directory's name)")
	cmd.Flags().StringVar(&frameworkDir, "framework", "", "the `DIR` of the copy of Upspout to build against (default the one that this upspout was built from)")
	complete(cmd, "framework", directories)
	return cmd
}

func spoutCommand() *cobra.Command {
	p := newPartCommand(generate.Spout, "spout", "components", "Add a source of tuples",
		`  upspout new spout Poll --out repository.User --inject UserRepository --topology shop`)
	p.typeFlag(&p.request.Out, "out", "the `TYPE` that it emits")
	p.injectFlag()
	return p.Command
}

func boltCommand() *cobra.Command {
	p := newPartCommand(generate.Bolt, "bolt", "components", "Add a step that turns each tuple into others",
		`  upspout new bolt Audit --in repository.User --out repository.User --inject FilterService,UserRepository
  upspout new bolt audit-log --inject zap.Logger --topology shop --from clean`)
	p.inputFlags()
	p.typeFlag(&p.request.Out, "out", "the `TYPE` that it emits (default the one that it takes)")
	p.injectFlag()
	return p.Command
}

func sinkCommand() *cobra.Command {
	p := newPartCommand(generate.Sink, "sink", "components", "Add a step that writes tuples a batch at a time",
		`  upspout new sink Archive --in repository.User --inject UserRepository
  upspout new sink Orders --inject OrderRepository --topology shop --from price`)
	p.inputFlags()
	p.injectFlag()
	return p.Command
}

func serviceCommand() *cobra.Command {
	p := newPartCommand(generate.Service, "service", "domain", "Add a service, and register it in its package's module",
		`  upspout new service Pricing --inject UserRepository,zap.Logger
  upspout new service Tax --package billing --topology shop`)
	p.injectFlag()
	return p.Command
}

func repositoryCommand() *cobra.Command {
	p := newPartCommand(generate.Repository, "repository", "store", "Add an entity with its table, and a repository for it",
		`  upspout new repository Order --fields id:int64,customer:string,total:float64,placed-at:time
  upspout new repository Stock --fields 'sku:string:key,site:string:key,note:*string' --table stock`)
	p.Long = p.Short + `.

A field is NAME:TYPE, or NAME:TYPE:key for a part of the primary key. Without one, the key is id, which is added if need be.
The types are string, int, int32, int64, float64, bool, time, bytes and json. A * before one allows NULL.`
	p.Flags().StringArrayVar(&p.request.Fields, "fields", nil, "the entity's `FIELDS`, with commas between them")
	p.Flags().StringVar(&p.request.Table, "table", "", "the table's `NAME` (default the entity's, in the plural)")
	return p.Command
}

func jobCommand() *cobra.Command {
	p := newPartCommand(generate.Job, "job", "batch", "Add a cron job that all nodes of a cluster share",
		`  upspout new job Purge --cron '0 0 3 * * ?' --inject UserRepository --topology shop
  upspout new job Census --kind map-reduce --item repository.User --result int64`)
	p.Flags().StringVar(&p.request.Kind, "kind", "simple", "its `KIND`: "+strings.Join(generate.JobKinds(), ", "))
	p.Flags().StringVar(&p.request.Cron, "cron", "", "when it fires, as a Quartz or Unix cron `EXPRESSION` (default only when asked)")
	p.typeFlag(&p.request.In, "item", "the `TYPE` of the items that the nodes share (default int64)")
	p.typeFlag(&p.request.Out, "result", "for map-reduce, the `TYPE` of an item's result (default int64)")
	p.injectFlag()
	complete(p.Command, "kind", cobra.FixedCompletions(generate.JobKinds(), cobra.ShellCompDirectiveNoFileComp))
	return p.Command
}

// partCommand adds one kind of part to a project.
type partCommand struct {
	*cobra.Command
	request generate.Request
}

func newPartCommand(plan func(context.Context, generate.Request) (*generate.Plan, error), kind, home, short, example string) *partCommand {
	p := new(partCommand)
	p.Command = &cobra.Command{
		Use: kind + " NAME", Short: short, Example: example, Args: oneArgument("NAME"), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			return carryOut(cmd, func(workDir string) (*generate.Plan, error) {
				p.request.WorkDir, p.request.Name = workDir, args[0]
				return plan(cmd.Context(), p.request)
			})
		},
	}
	p.Flags().StringVar(&p.request.Package, "package", "", "the `DIR` of its package (default "+home+" in the module's root)")
	p.Flags().StringVar(&p.request.Topology, "topology", "", "add it, and the modules that it needs, to the topology of this `NAME`")
	complete(p.Command, "package", directories)
	complete(p.Command, "topology", topologyNames)
	return p
}

func (p *partCommand) typeFlag(value *string, name, usage string) {
	p.Flags().StringVar(value, name, "", usage)
	complete(p.Command, name, typeNames)
}

func (p *partCommand) inputFlags() {
	p.typeFlag(&p.request.In, "in", "the `TYPE` that it takes (default what --from emits)")
	p.Flags().StringVar(&p.request.From, "from", "", "the `NODE` of the topology that it follows")
	complete(p.Command, "from", nodeNames)
}

func (p *partCommand) injectFlag() {
	p.Flags().StringArrayVar(&p.request.Inject, "inject", nil, "the `TYPES` that its constructor takes, with commas between them")
	complete(p.Command, "inject", typeNames)
}

func oneArgument(name string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 || args[0] == "" {
			return fmt.Errorf("`%s` takes one %s, as in:\n%s", cmd.CommandPath(), name, cmd.Example)
		}
		return nil
	}
}
