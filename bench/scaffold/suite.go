// Package scaffold times the scaffolder, as a process, with a warm build cache.
package scaffold

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/upspout/upspout/bench/harness"
)

const packages = 200

// Suite is `new project`, and `new bolt` in a project of 200 packages.
var Suite = harness.Suite{Name: "scaffold", About: "upspout new project, and new bolt among 200 packages", Run: measure}

func measure(ctx context.Context, r *harness.Report) error {
	dir, err := os.MkdirTemp("", "upspout-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	upspout, shop := filepath.Join(dir, "upspout"), filepath.Join(dir, "shop")
	clone, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/upspout/upspout").Output()
	if err != nil {
		return fmt.Errorf("finding the clone: %w", err)
	}
	if err := run(ctx, strings.TrimSpace(string(clone)), "go", "build", "-o", upspout, "./cmd/upspout"); err != nil {
		return err
	}
	if err := run(ctx, dir, upspout, "new", "project", shop); err != nil {
		return err
	}
	if err := grow(shop); err != nil {
		return err
	}

	// Each command follows a build, and makes a part of a new name.
	count := 0
	timed := func(workDir, kind string, flags ...string) harness.Side {
		return func() (float64, error) {
			if err := run(ctx, shop, "go", "list", "-export", "./..."); err != nil {
				return 0, err
			}
			count++
			began := time.Now()
			err := run(ctx, workDir, upspout, append([]string{"new", kind, fmt.Sprint("part", count)}, flags...)...)
			return time.Since(began).Seconds(), err
		}
	}
	medians, err := harness.Medians(
		timed(dir, "project"),
		timed(shop, "bolt", "--in", "repository.User", "--out", "repository.User", "--inject", "FilterService,UserRepository"),
		timed(shop, "bolt", "--inject", fmt.Sprintf("Step%dService,UserRepository", packages), "--topology", "shop", "--from", "clean"),
	)
	if err != nil {
		return err
	}
	if err := errors.Join(run(ctx, shop, "go", "test", "./components"), run(ctx, shop, "go", "run", ".", "check")); err != nil {
		return err
	}
	r.Figure("new project", "s", medians[0], harness.Target{})
	r.Figure("new bolt, 200 packages", "s", medians[1], harness.AtMost(2))
	r.Figure("new bolt, 200 packages, wired into a topology of 200 modules", "s", medians[2], harness.AtMost(2))
	return nil
}

// grow adds packages, each with a service and a module that imports the one before.
func grow(project string) error {
	for i := 1; i <= packages; i++ {
		imports, module, needs := `"github.com/upspout/upspout/repository"`, "repository.UserModule", "repository.UserRepository"
		if i > 1 {
			imports = fmt.Sprintf(`"example.com/shop/steps/step%d"`, i-1)
			module, needs = fmt.Sprintf("step%d.Module", i-1), fmt.Sprintf("*step%d.Step%[1]dService", i-1)
		}
		source := fmt.Appendf(nil, `package step%[1]d

import (
	"strings"

	"github.com/upspout/upspout/di"
	%[2]s
)

var Module = di.NewModule("step%[1]d", di.Import(%[3]s), di.Provide(New))

type Step%[1]dService struct{ before %[4]s }

func New(before %[4]s) *Step%[1]dService { return &Step%[1]dService{before} }
`, i, imports, module, needs)
		for method := range 20 {
			source = fmt.Appendf(source, "\nfunc (s *Step%dService) Has%d(text string) bool { return strings.Contains(text, \"%[2]d\") }\n", i, method)
		}
		dir := filepath.Join(project, "steps", fmt.Sprint("step", i))
		if err := errors.Join(os.MkdirAll(dir, 0o777), os.WriteFile(filepath.Join(dir, "step.go"), source, 0o666)); err != nil {
			return err
		}
	}
	return nil
}

func run(ctx context.Context, dir, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}
