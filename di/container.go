package di

import (
	"context"
	"reflect"

	"go.uber.org/zap"

	"github.com/upspout/upspout/di/config"
	"github.com/upspout/upspout/internal/binding"
	"github.com/upspout/upspout/internal/wiring"
)

// Spec is what a container without a topology is made of.
type Spec struct {
	Modules []*Module
	Options []Option       // at the root, such as a test's Replace
	Config  *config.Values // nil means the defaults
	Logger  *zap.Logger    // nil means no logs
}

func (s Spec) internal() wiring.Spec {
	return wiring.Spec{Modules: s.Modules, Options: s.Options, Config: (*binding.Values)(s.Config), Logger: s.Logger}
}

// Faults is the error that lists every mistake in wiring and configuration, before any constructor has run. Tell it
// from a failure at run time with errors.AsType[*di.Faults].
type Faults = wiring.Faults

// Container holds the singletons of one run. The engines make their own; [New] makes one for a program or a test that
// has no topology. Its methods are safe for concurrent use.
type Container struct{ inner *wiring.Container }

// New binds configuration and checks the wiring. It runs no constructor. Its error is a [*Faults].
func New(spec Spec) (*Container, error) {
	inner, err := wiring.New(spec.internal())
	if err != nil {
		return nil, err
	}
	return &Container{inner}, nil
}

// Boot builds the services and all that they need, and runs the start hooks. The first call does the work; the others
// wait and share its result. Transient errors are retried until boot.timeout ends. After a failure, what had started
// has been stopped.
func (c *Container) Boot(ctx context.Context) error { return c.inner.Boot(ctx) }

// Stop runs the stop hooks, newest first. One that fails, panics or overruns does not keep the others from running.
// Stop waits for a boot that is under way. It is safe to call twice, and without a boot.
func (c *Container) Stop(ctx context.Context) error { return c.inner.Stop(ctx) }

// Lookup implements [Resolver].
func (c *Container) Lookup(t reflect.Type, name string) (any, error) { return c.inner.Lookup(t, name) }

// Invoke builds and starts only what function's parameters need, calls it, and stops what it started. The function
// returns nothing, or an error. Faults in the parts of spec that it does not need, such as a required key of another
// service, do not stand in its way.
func Invoke(ctx context.Context, spec Spec, function any) error {
	return wiring.Invoke(ctx, spec.internal(), function)
}
