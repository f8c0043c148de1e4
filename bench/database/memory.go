package database

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/upspout/upspout/bench/harness"
)

func upsertMemory(ctx context.Context, s *server, r *harness.Report) error {
	return compareMemory(ctx, r, "`upsert`", "github.com/upspout/upspout/examples/signups", 1_000_000,
		func(program string, n int) (float64, error) {
			path, err := writeCSV(n)
			if err != nil {
				return 0, err
			}
			defer os.Remove(path)
			if err := s.empty(ctx, "example_users"); err != nil {
				return 0, err
			}
			peak, err := harness.PeakMemory(ctx, program, "--database.url", s.url, "--input.path", path)
			return peak, errors.Join(err, postgresStore(s).expectUsers(ctx, n))
		})
}

func queueMemory(ctx context.Context, s *server, r *harness.Report) error {
	return compareMemory(ctx, r, "queue", "github.com/upspout/upspout/bench/database/drain", 300_000,
		func(program string, n int) (float64, error) {
			if err := s.fill(ctx, n, 0); err != nil {
				return 0, err
			}
			peak, err := harness.PeakMemory(ctx, program, "--database.url", s.url, "--jobs.until-empty=true")
			return peak, errors.Join(err, expect(ctx, s.bare, "SELECT count(*) FROM upspout_queue", 0))
		})
}

// compareMemory builds a program, and runs it once on n rows and once on ten times as many.
func compareMemory(ctx context.Context, r *harness.Report, name, source string, n int,
	run func(program string, n int) (float64, error),
) error {
	program, remove, err := harness.Build(ctx, source)
	if err != nil {
		return err
	}
	defer remove()
	small, err := run(program, n)
	if err != nil {
		return err
	}
	large, err := run(program, 10*n)
	if err != nil {
		return err
	}
	name = fmt.Sprintf("%s: peak memory for %d million rows", name, 10*n/1e6)
	r.Figure(name, "MiB", large, harness.AtMost(100))
	r.Ratio(name+", against a tenth of them", "MiB", large, small, harness.AtMost(1.2))
	return nil
}
