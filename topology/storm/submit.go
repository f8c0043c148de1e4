package storm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"

	"github.com/spf13/cobra"

	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/storm/internal/bridge"
	"github.com/upspout/upspout/topology/storm/internal/nimbus"
)

type submitFlags struct {
	binary, name              string
	replace, inactive, dryRun bool
	wait                      drainWait
}

func (p commands) submitCommand() *cobra.Command {
	var flags submitFlags
	cmd := &cobra.Command{
		Use:   "submit [TOPOLOGY...]",
		Short: "Pack this program with its configuration, and start its topologies on the cluster",
		RunE: func(cmd *cobra.Command, args []string) error {
			chosen, err := p.choose(args, flags.name)
			if err != nil {
				return err
			}
			spec, err := p.Spec(cmd)
			if err != nil {
				return err
			}
			plan, err := newPlan(spec, p.Topologies, chosen, flags)
			if err != nil {
				return err
			}
			if plan.print(cmd.OutOrStdout()); flags.dryRun {
				return nil
			}
			return plan.submit(cmd.Context(), flags, cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringVar(&flags.binary, "binary", "", "pack this `file`, a build of this program for the workers' platform")
	cmd.Flags().StringVar(&flags.name, "name", "", "the topology's name on the cluster (default: its own)")
	cmd.Flags().BoolVar(&flags.replace, "replace", false, "if the name is taken, drain and kill that topology once this one has passed its checks")
	cmd.Flags().BoolVar(&flags.inactive, "inactive", false, "start nothing until storm activate")
	cmd.Flags().BoolVar(&flags.dryRun, "dry-run", false, "check, and say what would be packed; connect to nothing")
	flags.wait.addFlag(cmd)
	return cmd
}

// choose returns the named topologies, or all.
func (p commands) choose(args []string, rename string) ([]*topology.Topology, error) {
	var chosen []*topology.Topology
	for _, name := range args {
		t, err := find(p.Topologies, name)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, t)
	}
	if len(args) == 0 {
		chosen = p.Topologies
	}
	if rename != "" && len(chosen) > 1 {
		return nil, refusef("--name is for one topology: choose among %s", names(chosen))
	}
	if rename != "" && !task.ValidName(rename) {
		return nil, refusef("--name %q: %s", rename, task.NameRule)
	}
	return chosen, nil
}

// submit does all that may be refused, for every topology, before it stops or starts any.
func (p *plan) submit(ctx context.Context, flags submitFlags, out io.Writer) error {
	client, err := p.cluster.dial(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	old := map[string]running{}
	for i := range p.topologies {
		t := &p.topologies[i]
		switch summary, err := client.Summary(ctx, t.Name); {
		case err == nil && !flags.replace:
			return fmt.Errorf("the cluster already has a topology %q: pass --replace to drain and replace it, or --name", t.Name)
		case err == nil:
			old[t.Name] = running{summary, client, out}
		case !errors.Is(err, nimbus.ErrNotAlive):
			return err
		}
		if err := t.upload(ctx, client, p.binary); err != nil {
			return err
		}
		if _, replaces := old[t.Name]; replaces {
			if err := client.Check(ctx, t.Submission); err != nil {
				return fmt.Errorf("%s keeps running, since its new version failed: %w", t.Name, err)
			}
		}
	}
	for _, t := range p.topologies {
		if previous, ok := old[t.Name]; ok {
			if err := previous.kill(ctx, flags.wait); err != nil && !errors.Is(err, nimbus.ErrNotAlive) {
				return err
			}
		}
		if err := client.Submit(ctx, t.Submission); err != nil {
			return fmt.Errorf("submit %s: %w", t.Name, err)
		}
		fmt.Fprintf(out, "submitted %s to %s (workers: %v)\n", t.Name, client.Addr(), t.Conf["topology.workers"])
	}
	return nil
}

// upload stores the jar with Nimbus, unless the cluster's own defaults would break delivery.
func (t *planned) upload(ctx context.Context, client *nimbus.Client, binary executable) error {
	effective, err := client.ClusterConf(ctx)
	if err == nil {
		maps.Copy(effective, t.Conf)
		if err := bridge.Check(effective); err != nil {
			return refusef("the cluster's default %w\noverride it with --storm.set", err)
		}
	} else if !errors.Is(err, nimbus.ErrDenied) { // workers check again
		return err
	}
	jar, err := pack(binary, t.manifest)
	if err != nil {
		return fmt.Errorf("pack %s: %w", t.Name, err)
	}
	t.Jar, err = client.Upload(ctx, jar)
	return err
}
