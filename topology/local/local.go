// Package local runs topologies inside this process, for programs that have a main of their own.
//
// Dead letters go to the deadletter.Store that a module provides, or else to .upspout/dead-letters.jsonl.
package local

import (
	"context"
	"os"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/di/config"
	"github.com/upspout/upspout/internal/binding"
	"github.com/upspout/upspout/internal/inprocess"
	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/internal/wiring"
	"github.com/upspout/upspout/topology"
)

// Option configures a run or a [Cluster].
type Option func(*settings)

type settings struct{ spec wiring.Spec }

// Config sets configuration keys, such as "database.url".
func Config(values map[string]string) Option { return Values(config.Map(values)) }

// Values sets the configuration, such as one that was loaded from flags, the environment and files.
// Of several such options, a later one overlays an earlier.
func Values(values *config.Values) Option {
	return func(s *settings) { s.spec.Config = s.spec.Config.With((*binding.Values)(values)) }
}

// With adds options at the root of the container, such as di.Replace and di.Import.
func With(options ...di.Option) Option {
	return func(s *settings) { s.spec.Options = append(s.spec.Options, options...) }
}

// Logger sets the logger. The default writes warnings and errors to standard error.
func Logger(log *zap.Logger) Option { return func(s *settings) { s.spec.Logger = log } }

// Run runs t until its sources end or ctx does. Either way it drains: what is in flight is finished and acked, the
// tasks close, and the container stops. It returns nil if all that succeeded, even if there were dead letters.
// Faults of the graph, the wiring and the configuration are reported together, before any constructor runs.
func Run(ctx context.Context, t *topology.Topology, opts ...Option) error {
	return RunAll(ctx, []*topology.Topology{t}, opts...)
}

// RunAll is like [Run] for several topologies, which share one container. If one fails, the others drain.
func RunAll(ctx context.Context, topologies []*topology.Topology, opts ...Option) error {
	graphs := make([]*task.Graph, len(topologies))
	for i, t := range topologies {
		graphs[i] = task.GraphOf(t)
	}
	runtime, err := newRuntime(opts, graphs...)
	if err != nil {
		return err
	}
	return inprocess.RunAll(ctx, runtime, graphs...)
}

func newRuntime(opts []Option, graphs ...*task.Graph) (*task.Runtime, error) {
	console := zapcore.NewConsoleEncoder(zap.NewDevelopmentEncoderConfig())
	s := settings{wiring.Spec{Logger: zap.New(zapcore.NewCore(console, zapcore.Lock(os.Stderr), zap.WarnLevel))}}
	for _, opt := range opts {
		opt(&s)
	}
	return task.NewRuntime(s.spec, graphs...)
}
