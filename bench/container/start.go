package container

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"go.uber.org/fx"

	"github.com/upspout/upspout/bench/container/wired"
	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/wiring"
)

func millisecondsSince(start time.Time) float64 { return time.Since(start).Seconds() * 1000 }

// mean gives the milliseconds that one of some calls of work takes.
func mean(calls int, work func() error) harness.Side {
	return func() (float64, error) {
		start := time.Now()
		for range calls {
			if err := work(); err != nil {
				return 0, err
			}
		}
		return millisecondsSince(start) / float64(calls), nil
	}
}

// boot declares, checks, builds, starts and stops.
func boot(ctx context.Context, r *harness.Report) error {
	side := func(providers int, work func(context.Context, []any) (built int, err error)) harness.Side {
		constructors := wired.Constructors(providers)
		return mean(10_000/providers, func() error {
			built, err := work(ctx, constructors)
			return cmp.Or(err, harness.Expect("providers", built, providers))
		})
	}
	ms, err := harness.Medians(side(50, bootOurs), side(50, bootFx), side(500, bootOurs), side(50, checkOurs), side(500, checkOurs))
	if err != nil {
		return err
	}
	r.Ratio("check and boot of 50 providers, against plain fx's boot", "ms", ms[0], ms[1], harness.Target{})
	r.Ratio("check and boot of 500 providers, against 50", "ms", ms[2], ms[0], harness.AtMost(12))
	r.Ratio("check of 500 providers, against 50", "ms", ms[4], ms[3], harness.AtMost(12))
	return nil
}

func specOf(constructors []any, built *int) wiring.Spec {
	return wiring.Spec{
		Modules: []*di.Module{wired.Module(constructors)},
		Options: []di.Option{di.Service("user", func(top *wired.Top) { *built = top.Built })},
	}
}

func bootOurs(ctx context.Context, constructors []any) (built int, err error) {
	c, err := wiring.New(specOf(constructors, &built))
	if err == nil {
		err = errors.Join(c.Boot(ctx), c.Stop(ctx))
	}
	return built, err
}

func checkOurs(_ context.Context, constructors []any) (checked int, err error) {
	description, err := wiring.Describe(specOf(constructors, nil))
	for _, n := range description.Wiring {
		if n.Used && n.Kind == wiring.KindProvider {
			checked++
		}
	}
	return checked, err
}

func bootFx(ctx context.Context, constructors []any) (built int, err error) {
	app := fx.New(fx.Provide(constructors...), fx.Invoke(func(top *wired.Top) { built = top.Built }), fx.NopLogger)
	return built, errors.Join(app.Start(ctx), app.Stop(ctx))
}

// program times a process of its own, from before its exec.
func program(ctx context.Context, r *harness.Report) error {
	dir, err := os.MkdirTemp("", "upspout-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "program.exe")
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", binary, "github.com/upspout/upspout/bench/container/program").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	command := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, binary, args...)
		cmd.Dir, cmd.Env = dir, []string{}
		return cmd
	}
	ms, err := harness.Medians(
		func() (float64, error) { return firstTuple(command()) },
		mean(5, func() error { return command().Run() }),
		mean(5, func() error { return command("check").Run() }),
	)
	if err != nil {
		return err
	}
	r.Figure("process start to first tuple, 50 providers", "ms", ms[0], harness.AtMost(20))
	r.Figure("process start to exit, 1 tuple", "ms", ms[1], harness.Target{})
	r.Figure("the command check, start to exit", "ms", ms[2], harness.Target{})
	return nil
}

func firstTuple(cmd *exec.Cmd) (float64, error) {
	output, err := cmd.StdoutPipe()
	if err != nil {
		return 0, err
	}
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	line, err := bufio.NewReader(output).ReadString('\n')
	took := millisecondsSince(start)
	return took, errors.Join(err, cmd.Wait(), harness.Expect("providers built", line, "50\n"))
}
