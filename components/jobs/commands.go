package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/upspout/upspout/ops"
)

func newCommand(p ops.Program) *cobra.Command {
	cmd := &cobra.Command{Use: "jobs", Short: "List, run, pause and resume the jobs of all nodes"}
	cmd.AddCommand(
		listCommand(p),
		runCommand(p),
		pauseCommand(p, "pause", "Keep jobs from firing until they are resumed", (*Control).Pause),
		pauseCommand(p, "resume", "Let paused jobs fire again", (*Control).Resume),
		cancelCommand(p),
		historyCommand(p),
		nextCommand(),
	)
	return cmd
}

// controlling makes f the action of cmd.
func controlling(p ops.Program, cmd *cobra.Command, f func(ctx context.Context, c *Control, args []string) error) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := p.Invoke(cmd.Context(), func(c *Control) error { return f(cmd.Context(), c, args) })
		if errors.Is(err, ErrUnknownJob) {
			return ops.UsageError{Err: err}
		}
		return err
	}
	return cmd
}

func usageErrorf(format string, args ...any) error {
	return ops.UsageError{Err: fmt.Errorf(format, args...)}
}

func listCommand(p ops.Program) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the jobs, with their next fire times and last runs", Args: cobra.NoArgs}
	listing := statusListing(cmd)
	group := cmd.Flags().String("group", "", "only the jobs of the group `NAME`")
	return controlling(p, cmd, func(ctx context.Context, c *Control, _ []string) error {
		ids, err := c.choose(nil, *group)
		if err != nil {
			return err
		}
		all, err := c.List(ctx)
		if err != nil {
			return err
		}
		return listing.Print(slices.DeleteFunc(all, func(s Status) bool { return !slices.Contains(ids, s.ID) }))
	})
}

// choose returns ids if they all exist. Without any, it returns those of a group, or of all groups for "".
func (c *Control) choose(ids []string, group string) ([]string, error) {
	for _, id := range ids {
		if _, err := c.find(id); err != nil {
			return nil, err
		}
	}
	if len(ids) > 0 {
		return ids, nil
	}
	for _, j := range c.jobs {
		if group == "" || j.Group == group {
			ids = append(ids, j.id)
		}
	}
	if len(ids) == 0 && group != "" {
		return nil, usageErrorf("no job is in the group %q: see `jobs list`", group)
	}
	return ids, nil
}

func runCommand(p ops.Program) *cobra.Command {
	cmd := &cobra.Command{Use: "run JOB", Short: "Have the nodes run a job now, or after its current run", Args: cobra.ExactArgs(1)}
	listing := runListing(cmd)
	wait := cmd.Flags().Bool("wait", false, "wait for the run to end, and fail if it does")
	return controlling(p, cmd, func(ctx context.Context, c *Control, args []string) error {
		run, err := c.Start(ctx, args[0])
		if err != nil {
			return err
		}
		cmd.PrintErrf("run %d is queued for the nodes; if none is up, it starts when one is\n", run.ID)
		if *wait {
			if run, err = c.Wait(ctx, run); err != nil {
				return err
			}
		}
		if err := listing.Print([]Run{run}); err != nil || !*wait || run.State != Failed {
			return err
		}
		return fmt.Errorf("run %d of job %q failed: %s", run.ID, run.Job, run.Error)
	})
}

func cancelCommand(p ops.Program) *cobra.Command {
	cmd := &cobra.Command{Use: "cancel JOB", Short: "End a job's current run, and drop its remaining slices", Args: cobra.ExactArgs(1)}
	listing := runListing(cmd)
	return controlling(p, cmd, func(ctx context.Context, c *Control, args []string) error {
		run, found, err := c.Cancel(ctx, args[0])
		if err == nil && !found {
			err = fmt.Errorf("job %q has no run under way", args[0])
		}
		if err != nil {
			return err
		}
		return listing.Print([]Run{run})
	})
}

func pauseCommand(p ops.Program, verb, short string, act func(*Control, context.Context, string) (Status, error)) *cobra.Command {
	cmd := &cobra.Command{Use: verb + " JOB... | --group NAME | --all", Short: short}
	listing := statusListing(cmd)
	group := cmd.Flags().String("group", "", verb+" the jobs of the group `NAME`")
	all := cmd.Flags().Bool("all", false, verb+" every job")
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if given := slices.DeleteFunc([]bool{len(args) > 0, *group != "", *all}, func(b bool) bool { return !b }); len(given) != 1 {
			return fmt.Errorf("say what to %s in one way: by ids, with --group or with --all", verb)
		}
		return nil
	}
	return controlling(p, cmd, func(ctx context.Context, c *Control, args []string) error {
		ids, err := c.choose(args, *group)
		if err != nil {
			return err
		}
		changed := make([]Status, len(ids))
		for i, id := range ids {
			if changed[i], err = act(c, ctx, id); err != nil {
				return err
			}
		}
		return listing.Print(changed)
	})
}

func historyCommand(p ops.Program) *cobra.Command {
	cmd := &cobra.Command{Use: "history [JOB...]", Short: "List the runs of some jobs or all, the newest first"}
	listing := runListing(cmd)
	limit := cmd.Flags().Int("limit", defaultHistory, "at most `N` runs of each job")
	return controlling(p, cmd, func(ctx context.Context, c *Control, args []string) error {
		if *limit < 1 {
			return usageErrorf("--limit must be at least 1")
		}
		ids, err := c.choose(args, "")
		if err != nil {
			return err
		}
		var all []Run
		for _, id := range ids {
			runs, err := c.History(ctx, id, *limit)
			if err != nil {
				return err
			}
			all = append(all, runs...)
		}
		slices.SortFunc(all, func(a, b Run) int { return cmp.Compare(b.ID, a.ID) })
		return listing.Print(all)
	})
}
