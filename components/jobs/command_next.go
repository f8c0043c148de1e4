package jobs

import (
	"bufio"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/upspout/upspout/components/jobs/cron"
	"github.com/upspout/upspout/ops"
)

const maxCount = 1_000_000

func nextCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "next EXPRESSION", Short: "Print the coming fire times of a cron expression, in UTC"}
	from := cmd.Flags().String("from", "", "print those after this `RFC3339` time (default now)")
	zone := cmd.Flags().String("zone", "UTC", "the IANA `NAME` of the expression's time zone")
	count := cmd.Flags().Int("count", 5, "print `N` times, if there are so many")
	asJSON := cmd.Flags().Bool("json", false, "print one JSON object a line")
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return errors.New("give one expression, in quotes, as in: jobs next '0 30 9 ? * MON-FRI'")
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		schedule, err := cron.Parse(args[0], *zone)
		if err != nil {
			return ops.UsageError{Err: err}
		}
		if *count < 1 || *count > maxCount {
			return usageErrorf("--count must be from 1 to %d", maxCount)
		}
		at := time.Now()
		if *from != "" {
			if at, err = time.Parse(time.RFC3339, *from); err != nil {
				return usageErrorf("--from %q is not an RFC 3339 time: write it as 2026-01-31T09:00:00Z", *from)
			}
		}
		format := "%s\n"
		if *asJSON {
			format = "{\"time\":%q}\n"
		}
		out := bufio.NewWriter(cmd.OutOrStdout())
		for range *count {
			var fires bool
			if at, fires = schedule.Next(at); !fires {
				break
			}
			fmt.Fprintf(out, format, at.Format(time.RFC3339))
		}
		return out.Flush()
	}
	return cmd
}
