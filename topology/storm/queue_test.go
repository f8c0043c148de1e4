package storm_test

import (
	"context"
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/components/table"
	"github.com/upspout/upspout/internal/testenv/dbtest"
	"github.com/upspout/upspout/internal/testenv/postgres"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/repository/deadletters"
	"github.com/upspout/upspout/repository/queue"
	"github.com/upspout/upspout/topology"
)

type entry struct{ Account, Number int }

func entryKey(e entry) string { return strconv.Itoa(e.Account) }

// queueLedger appends each item of a queue to a table, exactly once.
func queueLedger(name string) *topology.Topology {
	t := topology.New(name, deadletters.Module)
	items := table.AddItemSpout[entry](t, "entries").Executors(2)
	topology.AddSink[topology.SinkFunc[queue.Item[entry]]](t, "append",
		func(db *repository.DB) (topology.SinkFunc[queue.Item[entry]], error) {
			ledger, err := repository.New[entry](db, "example_ledger")
			return func(ctx context.Context, batch []queue.Item[entry]) error {
				return db.InTx(ctx, func(ctx context.Context) error {
					mine, err := queue.CompleteItems(ctx, db, batch)
					if err != nil {
						return err
					}
					return ledger.InsertAll(ctx, mine)
				})
			}, err
		}).Executors(2).From(topology.Fields(items, func(item queue.Item[entry]) string { return item.Key }))
	return t
}

func TestAQueueOnTwoWorkersHasEachEffectOnceThoughOneIsKilled(t *testing.T) {
	t.Parallel()
	cluster(t)
	url := postgres.URL(t)
	db := dbtest.Open(t, repository.Config{URL: url}, queue.Schema(), dbtest.Schema("CREATE TABLE example_ledger (account int, number int);"))
	entries, err := queue.New[entry](db, "entries")
	require.NoError(t, err)
	ledger, err := repository.New[entry](db, "example_ledger")
	require.NoError(t, err)
	want := make([]entry, 10_000)
	for i := range want {
		want[i] = entry{i % 500, i}
	}
	require.NoError(t, entries.EnqueueKeyed(t.Context(), entryKey, want...))

	j := submit(t, "queueLedger", map[string]string{
		"database.url": url, "storm.workers": "2", "entries.lease": "2s", "entries.max-leased": "50",
		"storm.set.topology.message.timeout.secs": "10",
	})
	eventually(t, "the first entries are stored", func() bool {
		found, err := ledger.Exists(t.Context(), repository.Query{})
		workers := j.Workers()
		return err == nil && found && len(workers) == 2 && len(workers[0].Children) > 0
	})
	victim, err := os.FindProcess(j.Workers()[0].Children[0])
	require.NoError(t, err)
	require.NoError(t, victim.Kill())
	eventually(t, "the queue is empty", func() bool {
		empty, err := entries.IsEmpty(t.Context())
		return err == nil && empty
	})
	got, err := ledger.Find(t.Context(), repository.Query{}.OrderBy("number"))
	require.NoError(t, err)
	require.Equal(t, want, got)
}
