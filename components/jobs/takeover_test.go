package jobs_test

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/components/jobs"
	"github.com/upspout/upspout/internal/testenv/dbtest"
	"github.com/upspout/upspout/internal/testenv/postgres"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/topology"
)

const effectsTable = "CREATE TABLE example_effects (item int)"

func writeEffect(ctx context.Context, db *repository.DB, item int) error {
	_, err := db.Conn(ctx).ExecContext(ctx, "INSERT INTO example_effects VALUES ($1)", item)
	return err
}

// writing is a transactional job whose slices write their item, and then call after.
func writing(items int, after func(context.Context, int) error) program {
	return func(t *topology.Topology) {
		jobs.AddDistributed[distributed[int]](t, "job", func(db *repository.DB) distributed[int] {
			return distributed[int]{listOf(upTo(items)...), func(ctx context.Context, item int) error {
				if err := writeEffect(ctx, db, item); err != nil {
					return err
				}
				return after(ctx, item)
			}}
		}, jobs.Config{Transactional: true})
	}
}

func TestASliceThatWakesAfterAnotherNodeHasDoneItLeavesNoEffect(t *testing.T) {
	t.Parallel()
	g := newGate()
	c := newCluster(t, onPostgres(t), writing(1, func(context.Context, int) error { return nil }))
	c.exec(effectsTable)
	stop := c.start(node{program: writing(1, func(ctx context.Context, _ int) error { return g.pass(ctx) }), keys: map[string]string{"job.concurrency": "1"}})
	run := c.request()
	<-g.reached
	c.loseLeases()
	c.start(node{})
	expectSuccess(t, c.wait(run), 1)
	g.open()
	stop()
	require.Equal(t, []int{0}, c.ints("SELECT item FROM example_effects"))
}

func TestAReducerThatWakesAfterAnotherHasReducedLeavesNoEffect(t *testing.T) {
	t.Parallel()
	g := newGate()
	reducing := func(wait simple) program {
		return func(t *topology.Topology) {
			jobs.AddMapReduce[mapReduce](t, "job", func(db *repository.DB) mapReduce {
				return mapReduce{3, func(_ context.Context, item int) (int, error) { return item, nil }, func(ctx context.Context, results []int) error {
					if err := wait(ctx); err != nil {
						return err
					}
					return writeEffect(ctx, db, len(results))
				}}
			}, jobs.Config{})
		}
	}
	c := newCluster(t, onPostgres(t), reducing(idle))
	c.exec(effectsTable)
	var slow atomic.Bool
	stop := c.start(node{program: reducing(func(ctx context.Context) error {
		if slow.Swap(true) { // it may itself be the one that takes over
			return nil
		}
		return g.pass(ctx)
	})})
	run := c.request()
	<-g.reached
	c.loseLeases()
	c.start(node{})
	expectSuccess(t, c.wait(run), 3)
	g.open()
	stop()
	require.Equal(t, []int{3}, c.ints("SELECT item FROM example_effects"))
}

func TestADeposedSlicerCommitsNothing(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, database repository.Config) {
		slicing, executing := newGate(), newGate()
		var executed calls[int]
		var sliced atomic.Int32
		job := distributed[int]{
			slice: func(ctx context.Context) ([]int, error) {
				if sliced.Add(1) == 1 {
					return upTo(4500), slicing.pass(ctx)
				}
				return []int{-1, -2}, nil
			},
			execute: func(ctx context.Context, item int) error {
				if err := executing.pass(ctx); err != nil {
					return err
				}
				return executed.add(ctx, item)
			},
		}
		c := newCluster(t, database, job.as(jobs.Config{}))
		c.start(node{})
		run := c.request()
		<-slicing.reached
		c.loseLeases()
		c.start(node{})
		<-executing.reached
		slicing.open()
		// The deposed node registers anew once it has given the run up, and looks for another.
		c.awaitRow("SELECT count(*) FROM upspout_queue_consumers WHERE queue LIKE '%runs%' HAVING count(*) = 2")
		executing.open()
		expectSuccess(t, c.wait(run), 2)
		require.ElementsMatch(t, []int{-1, -2}, executed.all())
	})
}

func TestAStreamThatIsTakenOverRepeatsNoItemAndLosesNone(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, database repository.Config) {
		var executed calls[int]
		// Each start finds other items, in another order, as a query for unprocessed rows would.
		yielding := func(items []int, end simple) program {
			return streaming{func(ctx context.Context, yield func(int, error) bool) {
				for _, item := range items {
					if !yield(item, nil) {
						return
					}
				}
				_ = end(ctx) // a stop ends it without an error
			}, executed.add}.as(jobs.Config{})
		}
		c := newCluster(t, database, yielding(nil, idle))
		run := c.request()
		for _, start := range []struct {
			items []int
			total int64
		}{{append(upTo(2100), 7), 2101}, {[]int{-1, 7, 2099, 7, 7}, 2103}} {
			stop := c.start(node{program: yielding(start.items, newGate().pass)})
			await(t, func() bool { return c.history()[0].Slices == start.total })
			stop()
		}
		last := slices.Concat(upTo(2200)[1000:], []int{-1, 7, 7, 7, 7})
		slices.Reverse(last)
		c.start(node{program: yielding(last, idle)})
		want := append(upTo(2200), -1, 7, 7, 7)
		expectSuccess(t, c.wait(run), len(want))
		require.Equal(t, slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(executed.all())))
	})
}

func TestAStopFinishesTheCallsUnderWayAndTheNextNodeDoesTheRest(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, database repository.Config) {
		g := newGate()
		var executed calls[int]
		var sliced atomic.Int32
		job := distributed[int]{
			slice: func(context.Context) ([]int, error) { sliced.Add(1); return upTo(4100), nil },
			execute: func(ctx context.Context, item int) error {
				if err := g.pass(ctx); err != nil {
					return err
				}
				return executed.add(ctx, item)
			},
		}
		c := newCluster(t, database, job.as(jobs.Config{Attempts: 1}))
		stop := c.start(node{})
		run := c.request()
		<-g.reached
		go stop()
		await(t, func() bool {
			return len(c.ints("SELECT 1 FROM upspout_queue_consumers WHERE queue LIKE '%runs%'")) == 0
		})
		g.open()
		stop()
		require.Equal(t, jobs.Running, c.history()[0].State)

		c.start(node{})
		expectSuccess(t, c.wait(run), 4100)
		require.Equal(t, upTo(4100), slices.Sorted(slices.Values(executed.all())))
		require.EqualValues(t, 1, sliced.Load())
	})
}

func TestARunOutlivesARestartOfPostgresAndHealthRecovers(t *testing.T) {
	t.Parallel()
	server, g := postgres.Start(t), newGate()
	c := newCluster(t, repository.Config{URL: server.URL()}, writing(40, func(ctx context.Context, item int) error {
		if item < 20 {
			return nil
		}
		return g.pass(ctx)
	}))
	c.exec(effectsTable)
	c.start(node{})
	run := c.request()
	<-g.reached
	require.NoError(t, server.Stop())
	g.open()
	await(t, func() bool { return c.health() != nil })
	require.NoError(t, server.Start())
	await(t, func() bool { _, err := c.List(t.Context()); return err == nil })
	expectSuccess(t, c.wait(run), 40)
	require.Equal(t, upTo(40), c.ints("SELECT item FROM example_effects ORDER BY item"))
	await(t, func() bool { return c.health() == nil })
}

func TestJobsRunThroughPgBouncer(t *testing.T) {
	t.Parallel()
	c := newCluster(t, repository.Config{URL: postgres.Start(t).Bouncer(t)}, writing(20, func(context.Context, int) error { return nil }))
	c.exec(effectsTable)
	expectSuccess(t, c.runOnce(), 20)
	require.Equal(t, upTo(20), c.ints("SELECT item FROM example_effects ORDER BY item"))
}
