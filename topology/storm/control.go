package storm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/upspout/upspout/topology/storm/internal/bridge"
	"github.com/upspout/upspout/topology/storm/internal/nimbus"
)

// running is a topology on a cluster.
type running struct {
	nimbus.Summary
	client *nimbus.Client
	out    io.Writer
}

// controlCommand returns a command that acts on the topology that its argument names, or on the program's only one.
func (p commands) controlCommand(verb, short string, act func(context.Context, running) error) *cobra.Command {
	return &cobra.Command{
		Use: verb + " [NAME]", Short: short, Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && len(p.Topologies) != 1 {
				return refusef("name the topology to %s: this program has %s", verb, names(p.Topologies))
			}
			if len(args) == 0 {
				args = []string{p.Topologies[0].Name()}
			}
			return p.withNimbus(cmd, func(ctx context.Context, client *nimbus.Client) error {
				summary, err := client.Summary(ctx, args[0])
				if errors.Is(err, nimbus.ErrNotAlive) {
					return fmt.Errorf("the cluster has no topology %q: storm list shows those that it has", args[0])
				}
				if err != nil {
					return err
				}
				// Nimbus ignores most commands in these states, and says nothing.
				if busy := summary.Status == "KILLED" || summary.Status == "REBALANCING"; busy && verb != "kill" {
					return fmt.Errorf("cannot %s %s while it is %s", verb, summary.Name, summary.Status)
				}
				return act(ctx, running{summary, client, cmd.OutOrStdout()})
			})
		},
	}
}

func (p commands) activateCommand() *cobra.Command {
	return p.controlCommand("activate", "Resume a topology's spouts", func(ctx context.Context, t running) error {
		return t.report("is active", t.client.Activate(ctx, t.Name))
	})
}

func (p commands) deactivateCommand() *cobra.Command {
	return p.controlCommand("deactivate", "Pause a topology's spouts; what is in flight drains", func(ctx context.Context, t running) error {
		return t.report("is inactive", t.client.Deactivate(ctx, t.Name))
	})
}

func (p commands) killCommand() *cobra.Command {
	var wait drainWait
	cmd := p.controlCommand("kill", "Drain a topology and remove it", func(ctx context.Context, t running) error {
		return t.kill(ctx, wait)
	})
	wait.addFlag(cmd)
	return cmd
}

func (p commands) rebalanceCommand() *cobra.Command {
	var wait drainWait
	var layout nimbus.Rebalance
	cmd := p.controlCommand("rebalance", "Drain a topology and lay it out anew", func(ctx context.Context, t running) (err error) {
		if layout.Wait, err = wait.of(ctx, t); err != nil {
			return err
		}
		return t.rebalance(ctx, layout)
	})
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("workers") && (layout.Workers < 1 || layout.Workers > math.MaxInt32) {
			return refusef("--workers is %d: give 1 or more", layout.Workers)
		}
		return nil
	}
	cmd.Flags().IntVar(&layout.Workers, "workers", 0, "the new number of worker processes")
	cmd.Flags().StringToIntVar(&layout.Executors, "executors", nil, "a component's new number of executors, as NAME=N")
	wait.addFlag(cmd)
	return cmd
}

func (t running) report(state string, err error) error {
	if err == nil {
		fmt.Fprintln(t.out, t.Name, state)
	}
	return err
}

// kill returns once the topology's name is free.
func (t running) kill(ctx context.Context, wait drainWait) error {
	drain, err := wait.of(ctx, t)
	if err != nil {
		return err
	}
	if err := t.report("drains for "+drain.String(), t.client.Kill(ctx, t.Name, drain)); err != nil {
		return err
	}
	return t.report("is gone", t.client.AwaitGone(ctx, t.Name))
}

// rebalance returns once Nimbus has laid the topology out anew.
func (t running) rebalance(ctx context.Context, layout nimbus.Rebalance) error {
	info, err := t.client.Info(ctx, t.Name)
	if err != nil {
		return err
	}
	tasks := map[string]int{}
	for _, executor := range info.Executors {
		tasks[executor.Component] += executor.Tasks()
	}
	for name, executors := range layout.Executors {
		if limit, known := tasks[name]; known && (executors < 1 || executors > limit) {
			return refusef("%q can have 1 to %d executors, since a rebalance keeps its tasks: for more, raise Tasks and submit again", name, limit)
		}
	}
	if err := t.report("drains for "+layout.Wait.String(), t.client.Rebalance(ctx, t.Name, layout)); err != nil {
		return err
	}
	return t.report("is rebalanced", t.client.AwaitRebalanced(ctx, t.Name))
}

// drainWait is the flag --wait: the time between pausing the spouts and stopping the workers.
type drainWait struct {
	given    bool
	duration time.Duration
}

func (w *drainWait) addFlag(cmd *cobra.Command) {
	const usage = "let the topology drain for this `duration` (default: the engine.drain-timeout that it was submitted with)"
	cmd.Flags().Func("wait", usage, func(text string) (err error) {
		w.given = true
		if w.duration, err = time.ParseDuration(text); err == nil && (w.duration < 0 || w.duration > 24*time.Hour) {
			err = errors.New("give 0s to 24h")
		}
		return err
	})
}

func (w drainWait) of(ctx context.Context, t running) (time.Duration, error) {
	if w.given {
		return w.duration, nil
	}
	settings, err := t.client.Conf(ctx, t.ID)
	for _, key := range []string{drainSetting, bridge.MessageTimeout} { // the second is for topologies in Java
		if seconds, ok := settings[key].(float64); ok {
			return time.Duration(seconds) * time.Second, nil
		}
	}
	return 30 * time.Second, err
}
