package harness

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
)

// Build compiles a main package into a directory of its own.
func Build(ctx context.Context, source string) (program string, remove func(), err error) {
	dir, err := os.MkdirTemp("", "upspout-bench-")
	if err != nil {
		return "", nil, err
	}
	program, remove = filepath.Join(dir, "program"), func() { _ = os.RemoveAll(dir) }
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", program, source).CombinedOutput(); err != nil {
		remove()
		return "", nil, fmt.Errorf("build %s: %w\n%s", source, err, output)
	}
	return program, remove, nil
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// PeakMemory runs a program, and returns its greatest resident size in MiB. It reads /proc, since the figure that
// wait reports includes the parent's size at the fork.
func PeakMemory(ctx context.Context, program string, args ...string) (float64, error) {
	var output bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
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
