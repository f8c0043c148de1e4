package wiring

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.uber.org/fx"
	"go.uber.org/zap"

	"github.com/upspout/upspout/fault"
)

// grace is how long a function has to return once its context has ended, before it is given up.
const grace = time.Second

// hook is an fx.Hook, with where it came from.
type hook struct {
	fx.Hook
	owner *node // nil for those of di.Fx
	site  Site
}

func (h *hook) name(phase string) string {
	if h.owner == nil {
		return fmt.Sprintf("the %s hook at %s", phase, h.site)
	}
	return fmt.Sprintf("the %s hook of %s (%s)", phase, h.owner.label(), h.site)
}

// starter runs the hooks of one build. fx's own runner cannot survive a panic, and skips the stop hooks after a timeout.
type starter struct {
	plan *plan

	mu      sync.Mutex
	hooks   []*hook
	started int
}

// appender is the fx.Lifecycle of one constructor.
type appender struct {
	*starter
	owner *node
}

func (a appender) Append(h fx.Hook) {
	site := Caller()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.hooks = append(a.hooks, &hook{h, a.owner, site})
}

func (s *starter) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.hooks)
}

func (s *starter) truncate(count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hooks = s.hooks[:count]
}

func (s *starter) snapshot() []*hook {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.hooks)
}

// start runs the start hooks in order, those that a start hook appends too.
func (s *starter) start(ctx context.Context) error {
	for s.started < s.count() {
		for _, h := range s.snapshot()[s.started:] {
			if err := s.startOne(ctx, h); err != nil {
				return err
			}
			s.started++
		}
	}
	return nil
}

type lazyName func() string

func (f lazyName) String() string { return f() }

func (s *starter) startOne(ctx context.Context, h *hook) error {
	if h.OnStart == nil {
		return nil
	}
	name := lazyName(func() string { return h.name("start") })
	returned, err := await(ctx, func() error {
		return s.retry(ctx, name, func() error { return protect(func() error { return h.OnStart(ctx) }) })
	})
	if !returned {
		return s.overdue(ctx, name())
	}
	return err
}

// retry calls f until it works, fails for good, or ctx ends. Its error gives the cause, and then the subject.
func (s *starter) retry(ctx context.Context, subject fmt.Stringer, f func() error) error {
	delays := backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, Multiplier: 2, MaxInterval: time.Second}
	var transient error
	var logged time.Time
	for ctx.Err() == nil {
		err := f()
		if err == nil {
			return nil
		}
		if ctx.Err() != nil && (transient != nil || errors.Is(err, ctx.Err())) {
			break // the attempt was cut short, and says less than the one before it
		}
		if !fault.IsTransient(err) {
			return &failure{fmt.Sprintf("%v [from %s]", err, subject), err}
		}
		if transient = err; time.Since(logged) > 5*time.Second {
			logged = time.Now()
			deadline, _ := ctx.Deadline()
			s.plan.logger().Warn("waiting to start", zap.String("cause", s.plan.binder.Redact(err.Error())),
				zap.Duration("left", time.Until(deadline).Round(time.Second)), zap.Stringer("for", subject))
		}
		select {
		case <-ctx.Done():
		case <-time.After(delays.NextBackOff()):
		}
	}
	if transient == nil || errors.Is(ctx.Err(), context.Canceled) {
		return s.overdue(ctx, subject.String())
	}
	return &failure{fmt.Sprintf("%v [from %s, retried until boot.timeout (%s) ran out]", transient, subject, s.plan.boot.Timeout), transient}
}

func (s *starter) overdue(ctx context.Context, subject string) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return fmt.Errorf("the start was interrupted at %s: %w", subject, ctx.Err())
	}
	return &failure{fmt.Sprintf("%s did not finish within boot.timeout (%s)", subject, s.plan.boot.Timeout), ctx.Err()}
}

// rollBack stops what had started, and what a constructor had acquired with no start hook before it.
func (s *starter) rollBack(ctx context.Context, cause error) error {
	var due []*hook
	unstarted := map[*node]bool{}
	for i, h := range s.snapshot() {
		unstarted[h.owner] = unstarted[h.owner] || i >= s.started && h.OnStart != nil
		if !unstarted[h.owner] {
			due = append(due, h)
		}
	}
	return errors.Join(cause, s.plan.stop(context.WithoutCancel(ctx), due))
}

// stop runs the stop hooks, newest first. Each has its own time, even once ctx has ended.
func (p *plan) stop(ctx context.Context, hooks []*hook) error {
	var errs []error
	for _, h := range slices.Backward(hooks) {
		if h.OnStop != nil {
			errs = append(errs, p.stopOne(ctx, h))
		}
	}
	return errors.Join(errs...)
}

func (p *plan) stopOne(ctx context.Context, h *hook) error {
	limit := p.boot.StopTimeout
	if ctx.Err() != nil {
		ctx, limit = context.WithoutCancel(ctx), min(limit, grace)
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	returned, err := await(ctx, func() error { return protect(func() error { return h.OnStop(ctx) }) })
	switch {
	case !returned || err != nil && errors.Is(err, ctx.Err()):
		return fmt.Errorf("%s did not finish in time (boot.stop-timeout is %s)", h.name("stop"), p.boot.StopTimeout)
	case err != nil:
		return fmt.Errorf("%s failed: %w", h.name("stop"), err)
	}
	return nil
}

// await runs f on a goroutine of its own, which it gives up if f outlasts ctx by more than the grace.
func await(ctx context.Context, f func() error) (returned bool, err error) {
	done := make(chan error, 1)
	go func() {
		err := errors.New("a constructor or a hook ended its goroutine")
		defer func() { done <- err }()
		err = f()
	}()
	select {
	case err = <-done:
		return true, err
	case <-ctx.Done():
	}
	select {
	case err = <-done:
		return true, err
	case <-time.After(grace):
		return false, nil
	}
}

// failure is an error with a text of its own. It is never transient, since the retries are over.
type failure struct {
	text  string
	cause error
}

func (f *failure) Error() string { return f.text }

func (f *failure) Unwrap() error {
	cause := f.cause
	for fault.IsTransient(cause) {
		cause = errors.Unwrap(cause)
	}
	return cause
}
