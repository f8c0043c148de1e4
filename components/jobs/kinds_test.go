package jobs_test

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/components/jobs"
	"github.com/upspout/upspout/internal/testenv/dbtest"
	"github.com/upspout/upspout/repository"
)

func TestASimpleJobIsOneCallOnOneNode(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, database repository.Config) {
		var firings calls[jobs.Firing]
		c := newCluster(t, database, simple(func(ctx context.Context) error { return firings.add(ctx, jobs.FiringOf(ctx)) }).as(jobs.Config{}))
		c.start(node{})
		c.start(node{})
		run := c.wait(c.request())
		expectSuccess(t, run, 1)
		require.Equal(t, []jobs.Firing{{Job: "job", Run: run.ID, Time: run.FireTime}}, firings.all())
	})
}

func TestADistributedJobExecutesEachItemOnceAndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, database repository.Config) {
		const items = 4500 // more than two chunks
		var executed calls[int]
		c := newCluster(t, database, distributed[int]{listOf(upTo(items)...), executed.add}.as(jobs.Config{}))
		expectSuccess(t, c.runOnce(), items)
		require.Equal(t, upTo(items), slices.Sorted(slices.Values(executed.all())))
		require.Empty(t, c.ints(`SELECT 1 FROM upspout_job_chunks UNION SELECT 2 FROM upspout_job_tallies
			UNION SELECT 3 FROM upspout_queue WHERE queue LIKE '%slices%'`))
	})
}

func TestItemsArriveAsTheyWent(t *testing.T) {
	t.Parallel()
	type item struct {
		Text  string
		Bytes []byte
		Big   int64
		At    time.Time
	}
	want := []item{
		{"a\nb\x00\\ufffd\uFFFD<'\"", []byte{0, 0xff}, 9007199254740993, time.Date(2026, 1, 2, 3, 4, 5, 6, time.UTC)},
		{Text: strings.Repeat("x", 600_000)}, {Text: strings.Repeat("y", 600_000)},
	}
	want = append(want, want[0]) // after a full chunk
	dbtest.OnBoth(t, func(t *testing.T, database repository.Config) {
		var executed calls[item]
		expectSuccess(t, newCluster(t, database, distributed[item]{listOf(want...), executed.add}.as(jobs.Config{})).runOnce(), len(want))
		require.ElementsMatch(t, want, executed.all())
	})
}

func TestEveryNodeExecutesAsManySlicesAtOnceAsItsConcurrency(t *testing.T) {
	t.Parallel()
	g := newGate()
	var executing [3]atomic.Int32
	nodeOf := func(i int) program {
		return distributed[int]{listOf(upTo(50)...), func(ctx context.Context, _ int) error {
			executing[i].Add(1)
			return g.pass(ctx)
		}}.as(jobs.Config{Concurrency: 2})
	}
	c := newCluster(t, onPostgres(t), nodeOf(0))
	c.start(node{program: nodeOf(0)})
	c.start(node{program: nodeOf(1)})
	c.start(node{program: nodeOf(2), keys: map[string]string{"job.concurrency": "5"}})
	run := c.request()
	await(t, func() bool { return executing[0].Load() == 2 && executing[1].Load() == 2 && executing[2].Load() == 5 })
	require.Equal(t, []int{9}, c.ints("SELECT count(consumer) FROM upspout_queue WHERE queue LIKE '%slices%'"), "no node hoards")
	g.open()
	expectSuccess(t, c.wait(run), 50)
}

func TestAStreamedItemIsExecutedWhileTheIteratorWaits(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, database repository.Config) {
		executed := make(chan int)
		job := streaming{
			stream: func(_ context.Context, yield func(int, error) bool) {
				for next := 0; next < 3 && yield(next, nil); {
					next = <-executed + 1
				}
			},
			execute: func(_ context.Context, item int) error { executed <- item; return nil },
		}
		expectSuccess(t, newCluster(t, database, job.as(jobs.Config{})).runOnce(), 3)
	})
}

func TestAnEndlessIteratorWaitsForTheExecutors(t *testing.T) {
	t.Parallel()
	g := newGate()
	var yielded atomic.Int64
	job := streaming{
		stream: func(_ context.Context, yield func(int, error) bool) {
			for yield(int(yielded.Add(1)), nil) {
			}
		},
		execute: func(ctx context.Context, _ int) error { return g.pass(ctx) },
	}
	c := newCluster(t, onPostgres(t), job.as(jobs.Config{}))
	c.start(node{})
	defer g.open()
	c.request()
	await(t, func() bool { return c.history()[0].Slices >= 20_000 })
	require.Never(t, func() bool { return yielded.Load() > 30_000 }, 500*time.Millisecond, 10*time.Millisecond)
}

func TestTheReducerGetsEveryResultOnceAndInOrder(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, database repository.Config) {
		for _, items := range []int{0, 2500} {
			var reduced calls[[]int]
			job := mapReduce{items, func(_ context.Context, item int) (int, error) { return -item, nil }, reduced.add}
			expectSuccess(t, newCluster(t, database, job.as(jobs.Config{})).runOnce(), items)
			want := upTo(items)
			for i := range want {
				want[i] = -i
			}
			require.Equal(t, [][]int{want}, reduced.all())
		}
	})
}
