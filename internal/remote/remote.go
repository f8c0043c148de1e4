// Package remote is what package app and the Storm engine know of each other. It keeps both out of the public API.
package remote

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/binding"
	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/internal/wiring"
	"github.com/upspout/upspout/topology"
)

// Engine runs a program's topologies on a cluster.
type Engine struct {
	// Keys declares the engine's configuration, which only the submitting machine reads.
	Keys *di.Module
	// Command returns the command that submits and controls topologies. A refusal is an ops.UsageError or a *di.Faults.
	Command func(Program) *cobra.Command
	// Launched returns the worker that a process with these arguments, its own name left out, is to be. It returns nil
	// and no error if the cluster has not started the process.
	Launched func(args []string) (*Worker, error)
}

// Program is what the commands know of the program that they are part of.
type Program struct {
	Topologies []*topology.Topology
	// Spec returns the configuration and the logger, and the modules that the program adds to its topologies' own.
	// It is called once the command's flags have been parsed.
	Spec func(*cobra.Command) (wiring.Spec, error)
}

// Worker is this process, when the cluster has started it.
type Worker struct {
	Topology  string          // the name that the program gave to the topology that it is to run
	Config    *binding.Values // as submitted; references are read on this machine
	AdminPort int             // the port that "storm list" gives for this worker
	// Serve, if set, runs beside the tasks until its context ends.
	Serve func(context.Context, *task.Runtime)
	// Run runs the worker's tasks until the cluster stops it. The spec is that of [Program], but without the engine's
	// keys, and with Config. After an error, the program prints it to standard error and exits with status 1: the
	// cluster shows it, and starts anew.
	Run func(ctx context.Context, spec wiring.Spec, topologies ...*topology.Topology) error
}
