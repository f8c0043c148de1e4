package app

import (
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/upspout/upspout/app/internal/text"
	"github.com/upspout/upspout/deadletter"
	"github.com/upspout/upspout/ops"
)

func (p *program) deadLettersCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "dead-letters", Short: "List, replay or purge the tuples that could not be processed"}
	cmd.AddCommand(p.listCommand(), p.replayCommand(), p.purgeCommand())
	return cmd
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
