package storm

import (
	"context"
	"errors"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/upspout/upspout/ops"
	"github.com/upspout/upspout/topology/storm/internal/nimbus"
)

// listed is a row of "storm list". Its counts leave out Storm's own ackers.
type listed struct {
	Name          string   `json:"name"`
	ID            string   `json:"id"`
	Status        string   `json:"status"`
	Workers       int      `json:"workers"`
	Executors     int      `json:"executors"`
	Tasks         int      `json:"tasks"`
	UptimeSeconds int      `json:"uptimeSeconds"`
	Admin         []string `json:"admin"`
	LastError     string   `json:"lastError,omitempty"`
}

func (p commands) listCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the cluster's topologies", Args: cobra.NoArgs}
	header := []string{"NAME", "STATUS", "WORKERS", "EXECUTORS", "TASKS", "UPTIME", "ADMIN", "LAST ERROR"}
	listing := ops.NewListing(cmd, header, func(t listed) []string {
		firstLine, _, _ := strings.Cut(t.LastError, "\n")
		return []string{
			t.Name, t.Status, strconv.Itoa(t.Workers), strconv.Itoa(t.Executors), strconv.Itoa(t.Tasks),
			(time.Duration(t.UptimeSeconds) * time.Second).String(), strings.Join(t.Admin, ","), firstLine,
		}
	})
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return p.withNimbus(cmd, func(ctx context.Context, client *nimbus.Client) error {
			summaries, err := client.List(ctx)
			if err != nil {
				return err
			}
			slices.SortFunc(summaries, func(a, b nimbus.Summary) int { return strings.Compare(a.Name, b.Name) })
			var rows []listed
			for _, summary := range summaries {
				switch row, err := describe(ctx, client, summary); {
				case err == nil || errors.Is(err, nimbus.ErrDenied): // another owner's is listed with what the summary tells
					rows = append(rows, row)
				case !errors.Is(err, nimbus.ErrNotAlive):
					return err
				}
			}
			return listing.Print(rows)
		})
	}
	return cmd
}

func describe(ctx context.Context, client *nimbus.Client, summary nimbus.Summary) (listed, error) {
	row := listed{
		Name: summary.Name, ID: summary.ID, Status: summary.Status, Admin: []string{},
		Workers: int(summary.Workers), UptimeSeconds: int(summary.UptimeSeconds),
	}
	info, err := client.Info(ctx, summary.Name)
	if err != nil {
		return row, err
	}
	settings, err := client.Conf(ctx, summary.ID)
	offset, hasAdmin := settings[adminSetting].(float64)
	for _, executor := range info.Executors {
		if executor.System() {
			continue
		}
		row.Executors++
		row.Tasks += executor.Tasks()
		if hasAdmin {
			row.Admin = append(row.Admin, net.JoinHostPort(executor.Host, strconv.Itoa(int(executor.Port)+int(offset))))
		}
	}
	slices.Sort(row.Admin)
	row.Admin = slices.Compact(row.Admin)
	var latest int32
	for component, reports := range info.Errors {
		if len(reports) > 0 && reports[0].Time > latest {
			latest, row.LastError = reports[0].Time, component+": "+reports[0].Text
		}
	}
	return row, err
}
