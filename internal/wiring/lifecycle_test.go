package wiring_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/fx"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/fault"
)

func hooked(name string, hook fx.Hook) di.Option {
	return di.Service(name, func(lc fx.Lifecycle) { lc.Append(hook) })
}

// bubble runs test on a fake clock, so that waits and deadlines take no time.
func bubble(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		synctest.Test(t, test)
	})
}

func TestAFailedStartNamesTheCulpritAndStopsWhatHadStarted(t *testing.T) {
	t.Parallel()
	const hook = `the start hook of service "bad" (lifecycle_test.go:N)`
	for want, start := range map[string]func(ctx, test context.Context) error{
		"refused [from " + hook:                            func(_, _ context.Context) error { return errors.New("refused") },
		"panic at lifecycle_test.go:N: boom [from " + hook: func(_, _ context.Context) error { panic("boom") },
		hook + " did not finish within boot.timeout (15s)": func(_, test context.Context) error { <-test.Done(); return nil },
		"did not finish within boot.timeout":               func(ctx, _ context.Context) error { <-ctx.Done(); return ctx.Err() },
		"down [from " + hook + ", retried until boot.timeout (15s) ran out": func(_, _ context.Context) error {
			return fault.Transient(errors.New("down"))
		},
	} {
		bubble(t, want, func(t *testing.T) {
			var log journal
			bad := log.hook("bad")
			bad.OnStart = func(ctx context.Context) error { return start(ctx, t.Context()) }
			c := checked(t, specOf(hooked("a", log.hook("a")), hooked("b", log.hook("b")), hooked("bad", bad), hooked("c", log.hook("c"))))
			err := c.Boot(t.Context())
			assert.Contains(t, text(t, err), want)
			assert.False(t, fault.IsTransient(err))
			assert.Equal(t, err, c.Boot(t.Context()))
			assert.Equal(t, []string{"start a", "start b", "stop b", "stop a"}, log.all())
		})
	}
}

func TestAFailedConstructorIsNamedAndWhatWasAcquiredIsReleased(t *testing.T) {
	t.Parallel()
	const bad = `service "bad" (lifecycle_test.go:N)`
	for want, construct := range map[string]func(context.Context) error{
		"refused [from " + bad: func(context.Context) error { return errors.New("refused") },
		"panic at lifecycle_test.go:N: assignment to entry in nil map [from " + bad: func(context.Context) error { var none map[int]int; none[0]++; return nil }, //nolint:staticcheck // it is to panic
		bad + " did not finish within boot.timeout":                                 func(test context.Context) error { <-test.Done(); return nil },
	} {
		bubble(t, want, func(t *testing.T) {
			var log journal
			c := checked(t, specOf(
				hooked("file", fx.StopHook(func() { log.add("close file") })),
				hooked("server", log.hook("server")),
				di.Service("bad", func() error { return construct(t.Context()) }),
			))
			assert.Contains(t, text(t, c.Boot(t.Context())), want)
			assert.Equal(t, []string{"close file"}, log.all())
		})
	}
}

func TestBootWaitsForADatabaseThatComesUpLate(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var log journal
		begin := time.Now()
		after := func(d time.Duration) error {
			if time.Since(begin) < d {
				return fault.Transient(errors.New("dial postgres://app:hunter2@db/x: refused"))
			}
			return nil
		}
		core, logs := observer.New(zap.InfoLevel)
		spec := specOf(di.Service("db", func(lc fx.Lifecycle) error {
			lc.Append(log.hook("db"))
			lc.Append(fx.StartHook(func() error { return after(6 * time.Second) }))
			return after(3 * time.Second)
		}))
		spec.Logger = zap.New(core)
		booted(t, spec)

		assert.Equal(t, []string{"start db"}, log.all(), "the hooks of failed attempts are dropped")
		waits := logs.FilterMessage("waiting to start").All()
		require.Len(t, waits, 2)
		assert.Equal(t, "dial postgres://app:*****@db/x: refused", waits[0].ContextMap()["cause"])
	})
}

func TestCancellingEndsTheWait(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	c := checked(t, specOf(di.Service("db", func() error { cancel(); return fault.Transient(errors.New("down")) })))
	assert.ErrorIs(t, c.Boot(ctx), context.Canceled)
}

func TestABadStopHookDoesNotSkipTheOthers(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var log journal
		c := booted(t, specOf(
			hooked("db", fx.StopHook(func(ctx context.Context) { log.add(fmt.Sprint("stop db: ", ctx.Err())) })),
			hooked("panics", fx.StopHook(func() { panic("boom") })),
			hooked("hangs", fx.StopHook(func() { <-t.Context().Done() })),
		))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		assert.Equal(t, `the stop hook of service "hangs" (lifecycle_test.go:N) did not finish in time (boot.stop-timeout is 10s)
the stop hook of service "panics" (lifecycle_test.go:N) failed: panic at lifecycle_test.go:N: boom`, text(t, c.Stop(ctx)))
		assert.Equal(t, []string{"stop db: <nil>"}, log.all())
	})
}

func TestABootErrorHoldsNoSecret(t *testing.T) {
	t.Parallel()
	c := checked(t, set(specOf(
		di.Config("greeter", GreeterConfig{Greeting: "hello"}),
		di.Service("s", func(c GreeterConfig) error { return fmt.Errorf("key %q is refused", c.APIKey) }),
	), "greeter.api-key", `hun"ter2`))
	assert.ErrorContains(t, c.Boot(t.Context()), `key "*****" is refused`)
}

func TestAProfileThatNothingUsesIsLogged(t *testing.T) {
	t.Parallel()
	core, logs := observer.New(zap.WarnLevel)
	spec := set(specOf(di.Provide(newDatabase, di.InProfile("!prod"))), "profile", "prod,prdo")
	spec.Logger = zap.New(core)
	booted(t, spec)
	require.Equal(t, 1, logs.Len())
	assert.Equal(t, []any{"prdo"}, logs.All()[0].ContextMap()["profile"])
}
