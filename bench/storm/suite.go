// Package storm compares Upspout on a real Storm cluster with the same topologies in Java (bench/java).
//
// Each run has a name for -only: WORKLOAD/WORKERS/SIDE, where the workload is pipeline, wordcount or large (pipeline
// with 1 KB records) and the side is upspout, java or multilang; and start/SIDE, for a run without a cluster.
//
// The side local is the local engine, which needs no cluster. The workloads of [Shapes] are those of [probe.Shapes].
//
//	go run . -only wordcount/2 storm
//	go run . -only chain storm-shapes
//	go run . -only pipeline/1/upspout storm
package storm

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/bench/storm/probe"
)

// Suite needs Linux, Java 17, Maven and .ci/install-storm, and must be run from the folder bench.
var Suite = harness.Suite{
	Name: "storm", About: "on a Storm cluster, against Java with Spring Boot (11 minutes)", Long: true,
	Run: func(ctx context.Context, r *harness.Report) error { return run(ctx, r, groups()) },
}

// Shapes needs what [Suite] needs.
var Shapes = harness.Suite{
	Name: "storm-shapes", About: "the other shapes on a Storm cluster, against Java (6 minutes)", Long: true,
	Run: func(ctx context.Context, r *harness.Report) error {
		var groups [][]string
		for _, s := range probe.Shapes() {
			group := fmt.Sprintf("%s/%d/", s.Load, s.Workers)
			groups = append(groups, []string{group + "upspout", group + "java"})
		}
		return run(ctx, r, groups)
	},
}

// groups returns the names of the runs, those that are compared with each other together.
func groups() [][]string {
	var all [][]string
	for _, load := range []string{"pipeline", "wordcount", "large"} {
		for _, workers := range []string{"/1/", "/2/"} {
			group := []string{load + workers + "upspout", load + workers + "java"}
			if load != "large" {
				group = append(group, load+workers+"multilang")
			}
			if _, ok := localRuns[load+workers+"local"]; ok {
				group = append(group, load+workers+"local")
			}
			all = append(all, group)
		}
	}
	return append(all, []string{"start/upspout", "start/java"})
}

func run(ctx context.Context, r *harness.Report, groups [][]string) error {
	var wanted [][]string
	for _, group := range groups {
		if group = slices.DeleteFunc(group, func(name string) bool { return !r.Wants(name) }); len(group) > 0 {
			wanted = append(wanted, group)
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	local, runs, err := runLocal(ctx, slices.Concat(wanted...))
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "upspout-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	jar, err := build(ctx, dir, slices.ContainsFunc(runs, func(name string) bool { return !strings.HasSuffix(name, "/upspout") }))
	if err != nil {
		return err
	}

	driver := exec.CommandContext(ctx, filepath.Join(dir, "driver"), append([]string{filepath.Join(dir, "program"), jar}, runs...)...)
	driver.Stderr = os.Stderr
	driver.Cancel = func() error { return driver.Process.Signal(os.Interrupt) } // so that it clears up
	out, err := driver.StdoutPipe()
	if err != nil {
		return err
	}
	if err := driver.Start(); err != nil {
		return err
	}
	results := json.NewDecoder(out)
	for _, group := range wanted {
		sides := map[string]probe.Result{}
		for _, name := range group {
			result, ok := local[name]
			if !ok && results.Decode(&result) != nil {
				return fmt.Errorf("the driver ended in %s: %w", name, driver.Wait())
			}
			sides[filepath.Base(name)] = result
		}
		report(r, filepath.Dir(group[0]), sides)
	}
	return driver.Wait()
}

// build puts the Go programs in dir, and returns the path of the Java side's jar.
func build(ctx context.Context, dir string, java bool) (string, error) {
	commands := []*exec.Cmd{exec.CommandContext(ctx, "go", "build", "-o", dir, "./storm/program", "./storm/driver")}
	if java {
		commands = append(commands, exec.CommandContext(ctx, "mvn", "--batch-mode", "--quiet", "--file", "java", "package"))
	}
	for _, cmd := range commands {
		if output, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%s: %w\n%s", cmd, err, output)
		}
	}
	return filepath.Abs(filepath.Join("java", "target", "bench.jar"))
}
