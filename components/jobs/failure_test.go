package jobs_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/components/jobs"
	"github.com/upspout/upspout/deadletter"
	"github.com/upspout/upspout/internal/testenv/dbtest"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/topology"
)

var errBroken = errors.New("broken")

func expectFailure(t *testing.T, run jobs.Run, cause string) {
	t.Helper()
	require.Equal(t, jobs.Failed, run.State)
	require.Contains(t, run.Error, cause)
}

func TestASliceThatFailsForGoodFailsItsRunAndSparesTheReducer(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, database repository.Config) {
		var reduced calls[[]int]
		job := mapReduce{20, func(_ context.Context, item int) (int, error) {
			if item == 7 {
				return 0, errBroken
			}
			return item, nil
		}, reduced.add}
		c := newCluster(t, database, job.as(jobs.Config{}))
		run := c.runOnce()
		expectFailure(t, run, "1 of 20 slices failed; executing item 7: broken")
		require.Equal(t, []int64{19, 1}, []int64{run.Done, run.Failed})
		require.Empty(t, reduced.all())

		letters, err := c.letters.List(t.Context(), deadletter.Filter{})
		require.NoError(t, err)
		require.Len(t, letters, 1)
		require.Equal(t, []any{"job", "7", 3, false}, []any{letters[0].Component, letters[0].Payload, letters[0].Attempts, letters[0].Replayable})
	})
}

func TestARunWhoseSlicesAllFailEndsWithFewDeadLetters(t *testing.T) {
	t.Parallel()
	job := distributed[int]{listOf(upTo(300)...), func(context.Context, int) error { return errBroken }}
	c := newCluster(t, onPostgres(t), job.as(jobs.Config{Attempts: 1}))
	expectFailure(t, c.runOnce(), "300 of 300 slices failed")
	require.Equal(t, []int{100}, c.ints("SELECT count(*) FROM upspout_dead_letters"))
}

func TestAnErrorsClassDecidesHowOftenACallIsMade(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fail  func(context.Context) error
		calls int32
		cause string
	}{
		"transient": {func(context.Context) error { return topology.Transient(errBroken) }, 5, ""},
		"plain":     {func(context.Context) error { return errors.New("nul\x00 and \xff") }, 2, "nul\uFFFD and \uFFFD"},
		"rejected":  {func(context.Context) error { return topology.Reject(errBroken) }, 1, "broken"},
		"panic":     {func(context.Context) error { panic("oh") }, 2, "panic: oh\n\ngoroutine"},
	} {
		for _, method := range []string{"slicing", "executing", "reducing"} {
			t.Run(name+" in "+method, func(t *testing.T) {
				t.Parallel()
				var made atomic.Int32
				call := func(ctx context.Context) error {
					if made.Add(1) < 5 {
						return c.fail(ctx)
					}
					return nil
				}
				job := map[string]interface{ as(jobs.Config) program }{
					"slicing":   distributed[int]{slice: func(ctx context.Context) ([]int, error) { return nil, call(ctx) }},
					"executing": simple(call),
					"reducing":  mapReduce{reduce: func(ctx context.Context, _ []int) error { return call(ctx) }},
				}[method]
				run := newCluster(t, onPostgres(t), job.as(jobs.Config{Attempts: 2})).runOnce()
				require.Equal(t, c.calls, made.Load())
				if c.cause == "" {
					require.Equal(t, jobs.Succeeded, run.State, run.Error)
				} else {
					expectFailure(t, run, method+": "+c.cause)
				}
			})
		}
	}
}

func TestACallThatMissesItsDeadlineFails(t *testing.T) {
	t.Parallel()
	job := simple(func(ctx context.Context) error { return topology.Transient(newGate().pass(ctx)) })
	c := newCluster(t, onPostgres(t), job.as(jobs.Config{Timeout: time.Millisecond, Transactional: true}))
	expectFailure(t, c.runOnce(), "no result within the timeout of 1ms")
}

func TestAFailedTransactionalCallLeavesNoEffect(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, database repository.Config) {
		var failed [3]atomic.Bool
		c := newCluster(t, database, writing(3, func(_ context.Context, item int) error {
			if item == 2 || !failed[item].Swap(true) {
				return errBroken
			}
			return nil
		}))
		c.exec(effectsTable)
		expectFailure(t, c.runOnce(), "1 of 3")
		require.Equal(t, []int{0, 1}, c.ints("SELECT item FROM example_effects ORDER BY item"))
	})
}

func TestAnItemThatJSONWouldChangeFailsTheRunBeforeAnyIsExecuted(t *testing.T) {
	t.Parallel()
	type item struct {
		Text   string
		Number float64
	}
	for cause, bad := range map[string]item{
		"not UTF-8":       {Text: "caf\xe9"},
		"NaN":             {Number: math.NaN()},
		"and pass its id": {Text: strings.Repeat("x", 1<<20)},
	} {
		var executed calls[item]
		job := distributed[item]{listOf(append(make([]item, 4100), bad)...), executed.add}
		expectFailure(t, newCluster(t, onPostgres(t), job.as(jobs.Config{})).runOnce(), cause)
		require.Empty(t, executed.all())
	}
}

func TestAStreamThatFailsForGoodStillFinishesWhatItYielded(t *testing.T) {
	t.Parallel()
	var executed calls[int]
	job := streaming{func(_ context.Context, yield func(int, error) bool) { _ = yield(1, nil) && yield(0, errBroken) }, executed.add}
	expectFailure(t, newCluster(t, onPostgres(t), job.as(jobs.Config{})).runOnce(), "slicing: broken")
	require.Equal(t, []int{1}, executed.all())
}

func TestSlicesThatAreRemovedFromTheQueueFailTheRun(t *testing.T) {
	t.Parallel()
	g := newGate()
	job := distributed[int]{listOf(upTo(5)...), func(ctx context.Context, _ int) error { return g.pass(ctx) }}
	c := newCluster(t, onPostgres(t), job.as(jobs.Config{}))
	c.start(node{})
	run := c.request()
	<-g.reached
	c.exec("DELETE FROM upspout_queue WHERE queue = 'upspout.job.slices.job'")
	g.open()
	expectFailure(t, c.wait(run), "5 of 5 slices were removed from the queue")
}

func TestCancellingARunThatCannotEndMakesWayForTheNext(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, database repository.Config) {
		var stuck atomic.Int64
		g := newGate()
		job := distributed[int]{listOf(upTo(30)...), func(ctx context.Context, _ int) error {
			if jobs.FiringOf(ctx).Run != stuck.Load() {
				return nil
			}
			g.reach()
			return topology.Transient(errBroken)
		}}
		c := newCluster(t, database, job.as(jobs.Config{}))
		stuck.Store(c.request().ID)
		c.start(node{})
		<-g.reached
		next := c.request()
		run, found, err := c.Cancel(t.Context(), "job")
		require.NoError(t, err)
		require.True(t, found)
		expectFailure(t, run, "cancelled")
		expectSuccess(t, c.wait(next), 30)
	})
}
