package table_test

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/components/table"
	"github.com/upspout/upspout/internal/testenv/crash"
	"github.com/upspout/upspout/internal/testenv/postgres"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/repository/deadletters"
	"github.com/upspout/upspout/repository/queue"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/local"
)

// historySink appends each item's value exactly once.
type historySink struct {
	db      *repository.DB
	history *repository.Repository[account]
}

func newHistorySink(db *repository.DB) (*historySink, error) {
	history, err := repository.New[account](db, "example_history")
	return &historySink{db, history}, err
}

func (s *historySink) Write(ctx context.Context, batch []queue.Item[account]) error {
	return s.db.InTx(ctx, func(ctx context.Context) error {
		mine, err := queue.CompleteItems(ctx, s.db, batch)
		if err != nil {
			return err
		}
		return s.history.InsertAll(ctx, mine)
	})
}

// runBank is the program that is killed. It upserts one queue, at least once, and appends another, exactly once.
func runBank() {
	t := topology.New("bank", deadletters.Module)
	updates := table.AddSpout[account](t, "updates").Executors(2)
	table.AddSink[account](t, "store", "example_accounts").Executors(2).From(topology.Fields(updates, accountID))
	entries := table.AddItemSpout[account](t, "entries").Executors(2)
	topology.AddSink[*historySink](t, "history", newHistorySink).Executors(2).From(topology.Shuffle(entries))

	keys := map[string]string{"database.url": os.Args[1]}
	for _, spout := range []string{"updates", "entries"} {
		keys[spout+".lease"], keys[spout+".poll"], keys[spout+".max-leased"] = "400ms", "20ms", "25"
	}
	fmt.Println(local.Run(context.Background(), t, local.Config(keys)))
}

func TestTwentyKillsAndARestartOfPostgresEndWithExactlyTheRightTables(t *testing.T) {
	t.Parallel()
	const perRound, perAccount = 400, 4
	server := postgres.Start(t)
	b := openBank(t, repository.Config{URL: server.URL()})
	entries, err := queue.New[account](b.db, "entries")
	require.NoError(t, err)

	var all, last []account
	for i := range crash.Rounds * perRound {
		all = append(all, account{i / perAccount, i})
		if i%perAccount == perAccount-1 {
			last = append(last, all[i])
		}
	}
	crash.Run(t, crash.Trial{
		Args: []string{server.URL()},
		Feed: func(round int) {
			input := all[round*perRound:][:perRound]
			require.NoError(t, b.updates.EnqueueKeyed(t.Context(), accountKey, input...))
			require.NoError(t, entries.Enqueue(t.Context(), input...))
		},
		Working: func(round int) bool { return b.has(b.accounts, "balance >= $1", round*perRound) },
		Restart: server.Restart,
		Done: func() bool {
			empty, err := entries.IsEmpty(t.Context())
			return err == nil && empty && b.drained()
		},
		Within: 40 * time.Millisecond,
	})
	require.Equal(t, last, b.rows(b.accounts))
	require.Equal(t, all, b.rows(b.history))
	require.Empty(t, b.letters())
}
