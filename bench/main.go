// Command bench measures Upspout against baselines in the same run, and prints the ratios beside their targets.
//
//	go run .                    the suites that are not long
//	go run . all                all suites
//	go run . -only pipe engine  the measurements of one suite whose names hold "pipe"
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime/pprof"
	"slices"

	"github.com/upspout/upspout/bench/admin"
	"github.com/upspout/upspout/bench/container"
	"github.com/upspout/upspout/bench/database"
	"github.com/upspout/upspout/bench/engine"
	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/bench/jobs"
	"github.com/upspout/upspout/bench/peers"
	"github.com/upspout/upspout/bench/rules"
	"github.com/upspout/upspout/bench/scaffold"
	"github.com/upspout/upspout/bench/soak"
	"github.com/upspout/upspout/bench/sources"
	"github.com/upspout/upspout/bench/storm"
)

var suites = []harness.Suite{
	engine.Suite,
	admin.Suite,
	database.Suite,
	database.LargeSuite,
	database.MemorySuite,
	container.Suite,
	rules.Suite,
	scaffold.Suite,
	jobs.Suite,
	sources.Suite,
	storm.Suite,
	storm.Shapes,
	engine.Shapes,
	peers.Suite,
	soak.Suite,
}

func main() {
	only := flag.String("only", "", "run only the measurements whose names hold this `text`, in suites that can")
	profile := flag.String("cpuprofile", "", "write a CPU profile to this `file`")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: bench [flags] [all | SUITE...]")
		flag.PrintDefaults()
		for _, s := range suites {
			fmt.Fprintf(os.Stderr, "  %-12s %s\n", s.Name, s.About)
		}
	}
	flag.Parse()
	if err := run(flag.Args(), *only, *profile); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(names []string, only, profile string) error {
	for _, name := range names {
		if name != "all" && !slices.ContainsFunc(suites, func(s harness.Suite) bool { return s.Name == name }) {
			return fmt.Errorf("there is no suite %q; -help lists them", name)
		}
	}
	if profile != "" {
		file, err := os.Create(profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	context.AfterFunc(ctx, stop) // a second interrupt kills

	report := harness.NewReport(os.Stdout, only)
	var errs []error
	for _, s := range suites {
		wanted := len(names) == 0 && !s.Long || slices.Contains(names, s.Name) || slices.Contains(names, "all")
		if !wanted || ctx.Err() != nil {
			continue
		}
		if err := s.Run(ctx, report); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", s.Name, err))
		}
	}
	fmt.Printf("\n%d targets missed\n", report.Missed())
	return errors.Join(errs...)
}
