// Command driver starts a Storm cluster, makes the runs that it is given there, and prints a JSON object for each.
// The suite starts it, since a cluster needs a process with a network of its own.
//
//	driver PROGRAM JAR RUN...
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/upspout/upspout/bench/storm/probe"
	"github.com/upspout/upspout/internal/testenv/storm"
)

// patience bounds one run.
const patience = 5 * time.Minute

type driver struct {
	cluster      *storm.Cluster
	home         string
	program, jar string
}

func main() {
	if err := run(os.Args[1], os.Args[2], os.Args[3:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(program, jar string, runs []string) (err error) {
	if err := storm.Isolate(); err != nil {
		return err
	}
	d := &driver{program: program, jar: jar}
	if d.home, err = storm.Home(); err != nil {
		return err
	}
	if d.cluster, err = storm.Start(context.Background(), storm.Options{FullSpeed: true}); err != nil {
		return err
	}
	for _, name := range runs {
		result, err := d.measure(name)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		result.Run = name
		if err := json.NewEncoder(os.Stdout).Encode(result); err != nil {
			return err
		}
	}
	return nil
}

func (d *driver) measure(name string) (probe.Result, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	parts := strings.Split(name, "/")
	if parts[0] == "start" {
		return d.timeStart(ctx, parts[1])
	}
	result, err := d.stream(ctx, parts[0], parts[1], parts[2])
	if err != nil || name != "pipeline/2/java" {
		return result, err
	}
	// Across workers, the batches that give Java its throughput fill slowly at a low rate, so it gets a run without them.
	unbatched, err := d.stream(ctx, parts[0], parts[1], "unbatched")
	if unbatched.AtThousand < result.AtThousand {
		result.AtThousand, result.CPUAtThousand = unbatched.AtThousand, unbatched.CPUAtThousand
	}
	return result, err
}

// java returns a command that runs the benchmark's jar with Storm's jars of that folder.
func (d *driver) java(ctx context.Context, lib string, flags []string, args ...string) *exec.Cmd {
	classpath := filepath.Join(d.home, lib, "*") + string(filepath.ListSeparator) + d.jar
	return exec.CommandContext(ctx, "java", append(append(flags, "-cp", classpath, "upspout.bench.Main"), args...)...)
}

func execute(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}

// await reads the probes until done reports true.
func await(ctx context.Context, watcher *probe.Watcher, rate int64, every time.Duration, done func(probe.Reading) bool) error {
	for {
		reading, err := watcher.Read(rate)
		if err != nil || done(reading) {
			return err
		}
		if ctx.Err() != nil {
			return fmt.Errorf("gave up with %d emitted, %d acked and %d failed", reading.Emitted, reading.Acked, reading.Failed)
		}
		time.Sleep(every)
	}
}

func anyAck(r probe.Reading) bool { return r.Acked > 0 }
