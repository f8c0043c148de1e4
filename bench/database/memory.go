package database

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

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
			peak, err := s.peakMemory(ctx, program, "--input.path", path)
			return peak, errors.Join(err, s.expectUsers(ctx, n))
		})
}

func queueMemory(ctx context.Context, s *server, r *harness.Report) error {
	return compareMemory(ctx, r, "queue", "github.com/upspout/upspout/bench/database/drain", 300_000,
		func(program string, n int) (float64, error) {
			if err := s.fill(ctx, n, 0); err != nil {
				return 0, err
			}
			peak, err := s.peakMemory(ctx, program, "--jobs.until-empty=true")
			return peak, errors.Join(err, s.expect(ctx, "SELECT count(*) FROM upspout_queue", 0))
		})
}

// compareMemory builds a program, and runs it once on n rows and once on ten times as many.
func compareMemory(ctx context.Context, r *harness.Report, name, source string, n int,
	run func(program string, n int) (float64, error),
) error {
	dir, err := os.MkdirTemp("", "upspout-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	program := filepath.Join(dir, "program")
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", program, source).CombinedOutput(); err != nil {
		return fmt.Errorf("build %s: %w\n%s", source, err, output)
	}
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

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakMemory runs a program, and returns its greatest resident size in MiB. It reads /proc, since the figure that
// wait reports includes the parent's size at the fork.
func (s *server) peakMemory(ctx context.Context, program string, args ...string) (float64, error) {
	var output bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), "UPSPOUT_DATABASE_URL="+s.url)
	cmd.Dir, cmd.Stdout, cmd.Stderr = filepath.Dir(program), &output, &output
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for peak := 0.0; ; {
		select {
		case err := <-ended:
			if err != nil {
				return 0, fmt.Errorf("%w\n%s", err, &output)
			}
			if peak == 0 {
				return 0, errors.New("measuring memory needs Linux's /proc")
			}
			return peak, nil
		case <-time.After(10 * time.Millisecond):
		}
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid)) // it may just have ended
		if match := highWaterMark.FindSubmatch(status); match != nil {
			kibibytes, _ := strconv.ParseFloat(string(match[1]), 64)
			peak = kibibytes / 1024
		}
	}
}
