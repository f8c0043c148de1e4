package topologytest

import (
	"maps"
	"time"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/inprocess"
)

// Option configures a test's run.
type Option func(*settings)

type settings struct {
	config  map[string]string
	options []di.Option
	engine  inprocess.Options
	timeout time.Duration
}

// Modules adds the modules that provide what the components need.
func Modules(modules ...*di.Module) Option { return With(di.Import(modules...)) }

// Provide supplies a value, such as a fake, that no module of the test provides.
func Provide[T any](value T) Option { return With(di.Provide(func() T { return value })) }

// Replace puts a fake in the place of what a module provides. The real constructor doesn't run.
func Replace[T any](fake T) Option { return With(di.Replace(fake)) }

// With adds options at the root of the container.
func With(options ...di.Option) Option {
	return func(s *settings) { s.options = append(s.options, options...) }
}

// Config sets configuration keys.
func Config(values map[string]string) Option {
	return func(s *settings) { maps.Copy(s.config, values) }
}

// EncodeTuples encodes and decodes every tuple as a cluster would, and refuses types that can't make the trip.
func EncodeTuples() Option { return func(s *settings) { s.engine.Recode = true } }

// FailFirstAttempts lets each first Execute and Write of a tuple run, and then counts it as failed. Every input is thus
// handled twice, which shows whether the result bears the duplicates that a fault can bring.
func FailFirstAttempts() Option { return func(s *settings) { s.engine.FailFirstAttempts = true } }

// Timeout sets how long one step may take before the test fails and says what it was waiting for. The default is 30 s.
func Timeout(d time.Duration) Option { return func(s *settings) { s.timeout = d } }
