package table_test

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/components/table"
	"github.com/upspout/upspout/internal/testenv/dbtest"
	"github.com/upspout/upspout/internal/testenv/postgres"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/repository/queue"
	"github.com/upspout/upspout/topology"
)

func accountKey(a account) string { return strconv.Itoa(a.ID) }

func TestTasksDrainAQueueInOrderPerKeyAndSetABadItemAside(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		b := openBank(t, config)
		dbtest.Exec(t, b.db, "INSERT INTO upspout_queue (queue, key, payload) VALUES ('updates', '0', 'not JSON')")
		updates := make([]account, 2000)
		for i := range updates {
			updates[i] = account{i % 50, i}
		}
		require.NoError(t, b.updates.EnqueueKeyed(t.Context(), accountKey, updates...))

		top := topology.New("bank")
		source := table.AddSpout[account](top, "input").Executors(3)
		table.AddSink[account](top, "store", "example_accounts").Executors(2).From(topology.Fields(source, accountID))
		require.NoError(t, b.run(t.Context(), top, map[string]string{
			"input.queue": "updates", "input.until-empty": "true", "input.max-leased": "30", "input.poll": "10ms",
		}))

		require.Equal(t, updates[1950:], b.rows(b.accounts))
		require.True(t, b.drained())
		letters := b.letters()
		require.Len(t, letters, 1)
		require.Equal(t, "not JSON", letters[0].Payload)
	})
}

func TestADeadLetterOfAnItemIsReadableButNotReplayable(t *testing.T) {
	t.Parallel()
	b := openBank(t, repository.Config{File: t.TempDir() + "/test.db"})
	require.NoError(t, b.updates.Enqueue(t.Context(), account{1, 4711}))
	top := topology.New("bank")
	topology.AddSinkFunc(top, "refuse", func(context.Context, []queue.Item[account]) error {
		return topology.Reject(errors.New("no"))
	}).From(topology.Shuffle(table.AddItemSpout[account](top, "updates")))
	require.NoError(t, b.run(t.Context(), top, map[string]string{"updates.until-empty": "true"}))

	letters := b.letters()
	require.Len(t, letters, 1)
	require.Contains(t, letters[0].Payload, "4711")
	require.False(t, letters[0].Replayable)
	require.True(t, b.drained())
}

func TestProcessesShareSlowItemsAndLeaveNoLeaseAtAStop(t *testing.T) {
	t.Parallel()
	b := openBank(t, repository.Config{URL: postgres.URL(t)})
	require.NoError(t, b.updates.Enqueue(t.Context(), numbered(30)...))

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var runs, working sync.WaitGroup
	var written atomic.Int64
	working.Add(3)
	for range 3 {
		started := sync.OnceFunc(working.Done)
		top := topology.New("bank")
		topology.AddSinkFunc(top, "slow", func(_ context.Context, batch []account) error {
			started()
			<-ctx.Done()
			written.Add(int64(len(batch)))
			return nil
		}).From(topology.Shuffle(table.AddSpout[account](top, "updates")))
		runs.Go(func() { assert.NoError(t, b.run(ctx, top, map[string]string{"updates.min-leased": "2"})) })
	}
	working.Wait()
	var leased int
	assert.NoError(t, b.db.Conn(ctx).QueryRowxContext(ctx, "SELECT count(consumer) FROM upspout_queue").Scan(&leased))
	assert.Equal(t, 3*2, leased)
	stop() // a sink may see this before its spout does, which then leases again
	runs.Wait()

	left, err := b.updates.Count(t.Context())
	require.NoError(t, err)
	require.EqualValues(t, 30-written.Load(), left)
	require.NoError(t, b.accounts.Save(t.Context(), account{}))
	require.False(t, b.has(b.accounts, "EXISTS (SELECT FROM upspout_queue_consumers)"))
}
