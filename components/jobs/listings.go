package jobs

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/upspout/upspout/ops"
)

func statusListing(cmd *cobra.Command) *ops.Listing[Status] {
	header := []string{"JOB", "KIND", "GROUP", "CRON", "ZONE", "STATE", "NEXT FIRE", "LAST RUN", "DESCRIPTION"}
	return ops.NewListing(cmd, header, func(s Status) []string {
		state, next, last := "idle", "-", "-"
		switch {
		case s.Paused:
			state = "paused"
		case s.Running:
			state = "running"
		}
		if s.NextFire != nil {
			next = s.NextFire.Format(time.RFC3339)
		}
		if s.LastRun != nil {
			last = string(s.LastRun.State)
		}
		return []string{s.ID, string(s.Kind), s.Group, cmp.Or(s.Cron, "-"), s.Zone, state, next, last, s.Description}
	})
}

func runListing(cmd *cobra.Command) *ops.Listing[Run] {
	header := []string{"RUN", "JOB", "FIRE TIME", "TRIGGER", "STATE", "SLICES", "TOOK", "ERROR"}
	return ops.NewListing(cmd, header, func(r Run) []string {
		trigger, took := "cron", "-"
		if r.Manual {
			trigger = "manual"
		}
		if r.Started != nil && r.Finished != nil {
			took = r.Finished.Sub(*r.Started).Round(time.Millisecond).String()
		}
		firstLine, _, _ := strings.Cut(r.Error, "\n")
		return []string{
			strconv.FormatInt(r.ID, 10), r.Job, r.FireTime.Format(time.RFC3339), trigger, string(r.State),
			fmt.Sprintf("%d/%d", r.Done, r.Slices), took, firstLine,
		}
	})
}
