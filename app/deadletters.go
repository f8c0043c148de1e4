package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/upspout/upspout/app/internal/text"
	"github.com/upspout/upspout/deadletter"
	"github.com/upspout/upspout/internal/wiring"
	"github.com/upspout/upspout/ops"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/repository/deadletters"
)

const lettersPerPage = 1000

func (p *program) deadLettersCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "dead-letters", Short: "List, replay or purge the tuples that could not be processed"}
	cmd.AddCommand(p.listCommand(), p.replayCommand(), p.purgeCommand())
	return cmd
}

// selection is the flags and arguments that choose letters.
type selection struct{ topology, component, before string }

func newSelection(cmd *cobra.Command) *selection {
	s := &selection{}
	cmd.Flags().StringVar(&s.topology, "topology", "", "only this topology's (the default is all of this program's)")
	cmd.Flags().StringVar(&s.component, "component", "", "only this component's")
	cmd.Flags().StringVar(&s.before, "before", "", "only those older than a `TIME`: an age such as 72h, a date, or an RFC 3339 time")
	return s
}

// filters returns one for each topology, since other programs may keep their letters in the same database.
func (p *program) filters(s *selection, ids []string) ([]deadletter.Filter, error) {
	filter := deadletter.Filter{Topology: s.topology, Component: s.component}
	for _, arg := range ids {
		id, err := strconv.ParseInt(arg, 10, 64)
		if err != nil {
			return nil, usageErrorf("%q is not the ID of a dead letter", arg)
		}
		filter.IDs = append(filter.IDs, id)
	}
	if s.before != "" {
		if filter.Before = parseTime(s.before); filter.Before.IsZero() {
			return nil, usageErrorf("--before is %q, and must be an age such as 72h, a date such as 2026-01-31, or an RFC 3339 time", s.before)
		}
	}
	if s.topology != "" {
		return []deadletter.Filter{filter}, nil
	}
	var filters []deadletter.Filter
	for _, g := range p.graphs {
		filter.Topology = g.Name
		filters = append(filters, filter)
	}
	return filters, nil
}

// parseTime returns the zero time for what it can't read.
func parseTime(text string) time.Time {
	if age, err := time.ParseDuration(text); err == nil && age > 0 {
		return time.Now().Add(-age)
	}
	if date, err := time.ParseInLocation(time.DateOnly, text, time.Local); err == nil {
		return date
	}
	moment, _ := time.Parse(time.RFC3339, text)
	return moment
}

// withStore calls f, unless the store is a SQLite file that does not exist: asking should not create it.
func (p *program) withStore(ctx context.Context, f func(deadletter.Store) error) error {
	description, _ := p.describe() // Invoke reports the faults that matter
	return p.Invoke(ctx, func(store deadletter.Store, database repository.Config) error {
		if noStoreYet(description.Wiring, database) {
			return nil
		}
		return f(store)
	})
}

// noStoreYet reports whether the store is a SQLite file that does not exist.
func noStoreYet(nodes []wiring.Node, database repository.Config) bool {
	isDefault := slices.ContainsFunc(nodes, func(n wiring.Node) bool {
		return n.Module == wiring.NameOf(deadletters.Module) && slices.Contains(n.Provides, "deadletter.Store")
	})
	_, err := os.Stat(database.File)
	return isDefault && database.Embedded() && errors.Is(err, fs.ErrNotExist)
}

// eachPage visits the selected letters until visit returns false.
func (p *program) eachPage(ctx context.Context, filters []deadletter.Filter, visit func([]deadletter.Letter) (bool, error)) error {
	return p.withStore(ctx, func(store deadletter.Store) error {
		for _, filter := range filters {
			for filter.Limit = lettersPerPage; ; {
				page, err := store.List(ctx, filter)
				if err != nil {
					return fmt.Errorf("reading dead letters: %w", err)
				}
				if len(page) == 0 {
					break
				}
				filter.AfterID = page[len(page)-1].ID
				if more, err := visit(page); err != nil || !more {
					return err
				}
			}
		}
		return nil
	})
}

func (p *program) listCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list [ID...]", Short: "List dead letters, oldest first; --json gives whole payloads, errors and stacks"}
	selected := newSelection(cmd)
	limit := cmd.Flags().Uint("limit", 0, "at most `N` letters (the default is all)")
	listing := ops.NewListing(cmd, []string{"ID", "TIME", "COMPONENT", "ATTEMPTS", "REPLAYABLE", "ERROR", "PAYLOAD"}, func(l deadletter.Letter) []string {
		return []string{
			fmt.Sprint(l.ID), l.Time.Local().Format(time.DateTime), l.Topology + "." + l.Component,
			fmt.Sprint(l.Attempts), strconv.FormatBool(l.Replayable), l.Error, l.Payload,
		}
	})
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		filters, err := p.filters(selected, ids)
		if err != nil {
			return err
		}
		streaming, _ := cmd.Flags().GetBool("json")
		var table []deadletter.Letter // its columns can only be aligned at the end
		var listed uint
		err = p.eachPage(cmd.Context(), filters, func(page []deadletter.Letter) (bool, error) {
			if *limit > 0 {
				page = page[:min(uint(len(page)), *limit-listed)]
			}
			listed += uint(len(page))
			for i, l := range page {
				if page[i].Error = p.redact(l.Error); !streaming {
					l.Error, l.Payload, l.Stack = text.Shortened(page[i].Error, 120), text.Shortened(l.Payload, 80), ""
					table = append(table, l)
				}
			}
			if streaming {
				return listed != *limit, listing.Print(page)
			}
			return listed != *limit, nil
		})
		if err != nil {
			return err
		}
		return listing.Print(table)
	}
	return cmd
}

func (p *program) purgeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "purge [ID...]", Short: "Delete dead letters for good"}
	selected := newSelection(cmd)
	all := cmd.Flags().Bool("all", false, "delete all of the program's letters, or all of --topology's")
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		switch narrowed := len(ids) > 0 || selected.component != "" || selected.before != ""; {
		case !narrowed && !*all:
			return usageErrorf("purge deletes for good, so say which letters: give IDs, --component or --before, or else --all")
		case narrowed && *all:
			return usageErrorf("--all does not go with IDs, --component or --before")
		}
		filters, err := p.filters(selected, ids)
		if err != nil {
			return err
		}
		var purged int64
		err = p.withStore(cmd.Context(), func(store deadletter.Store) error {
			for _, filter := range filters {
				n, err := store.Delete(cmd.Context(), filter)
				if err != nil {
					return fmt.Errorf("deleting dead letters, after %d: %w", purged, err)
				}
				purged += n
			}
			return nil
		})
		if err == nil {
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "purged %s\n", text.Counted(purged, "dead letter"))
		}
		return err
	}
	return cmd
}
