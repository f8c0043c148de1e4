package main

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/testenv/cli"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/topologytest"
)

func TestMain(m *testing.M) { cli.Main(m, map[string]func(){"parallelism": main}) }

func TestScripts(t *testing.T) { cli.Scripts(t) }

func TestTasksOfOneExecutorTakeTurnsWhileExecutorsOverlap(t *testing.T) {
	t.Parallel()
	var running [2]atomic.Int32 // T2's tasks 0 and 1 are on one executor, and 2 and 3 on the other
	var first [2]sync.Once
	var bothRun sync.WaitGroup
	bothRun.Add(2)
	watch := func(ctx context.Context, call topology.Call, next func(context.Context) error) error {
		if call.Task.Component() != "T2" {
			return next(ctx)
		}
		executor := call.Task.Index() / 2
		defer running[executor].Add(-1)
		if running[executor].Add(1) > 1 {
			return topology.Reject(errors.New("two tasks of one executor ran at once"))
		}
		first[executor].Do(func() {
			bothRun.Done()
			bothRun.Wait()
		})
		runtime.Gosched()
		return next(ctx)
	}
	// A dead letter fails the test, and so does waiting in vain for the other executor.
	h := topologytest.New(t, newTopology(), topologytest.With(di.Provide(func() topology.Interceptor { return watch }, di.Member(0))))
	passed := topologytest.Capture[int](h, "T3")
	h.Finish()
	require.Len(t, passed.Values(), 600)
}
