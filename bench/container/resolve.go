package container

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/samber/do/v2"

	"github.com/upspout/upspout/bench/container/wired"
	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/di"
)

type service struct{ top *wired.Top }

// resolve looks up one of 50 built singletons, by type and by name.
func resolve(ctx context.Context, r *harness.Report) error {
	want := &service{}
	ours, err := di.New(di.Spec{
		Modules: []*di.Module{wired.Module(wired.Constructors(49))},
		Options: []di.Option{di.Service("service", func(top *wired.Top) *service { want.top = top; return want })},
	})
	if err == nil {
		err = ours.Boot(ctx)
	}
	if err != nil {
		return err
	}
	theirs := do.New()
	for i := range 48 {
		do.ProvideNamedValue(theirs, fmt.Sprint("other", i), i)
	}
	do.Provide(theirs, func(do.Injector) (*service, error) { return want, nil })
	do.ProvideNamed(theirs, "service", func(do.Injector) (*service, error) { return want, nil })

	byType := func() (*service, error) { return di.Resolve[*service](ours) }
	byName := func() (*service, error) { return di.ResolveNamed[*service](ours, "service") }
	rates, err := harness.Medians(
		lookups(5_000_000, want, byType),
		lookups(300_000, want, func() (*service, error) { return do.Invoke[*service](theirs) }),
		lookups(5_000_000, want, byName),
		lookups(300_000, want, func() (*service, error) { return do.InvokeNamed[*service](theirs, "service") }),
	)
	if err != nil {
		return err
	}
	r.Ratio("Resolve, against samber/do", "/s", rates[0], rates[1], harness.AtLeast(10))
	r.Ratio("ResolveNamed, against samber/do", "/s", rates[2], rates[3], harness.Target{})
	r.Figure("Resolve and ResolveNamed", "allocations", testing.AllocsPerRun(1000, func() {
		_, _ = byType()
		_, _ = byName()
	}), harness.AtMost(0))
	return ours.Stop(ctx)
}

func lookups(n int, want *service, lookup func() (*service, error)) harness.Side {
	return harness.Rate(n, func() error {
		for range n {
			if got, err := lookup(); got != want {
				return errors.Join(errors.New("the wrong service"), err)
			}
		}
		return nil
	})
}
