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

	"github.com/upspout/upspout/deadletter"
	"github.com/upspout/upspout/internal/wiring"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/repository/deadletters"
)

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

const lettersPerPage = 1000
