package table_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/upspout/upspout/components/table"
	"github.com/upspout/upspout/internal/testenv/dbtest"
	"github.com/upspout/upspout/internal/testenv/postgres"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/repository/deadletters"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/local"
)

func TestOneBadRowBecomesADeadLetterAndTheRestAreStored(t *testing.T) {
	t.Parallel()
	for name, add := range map[string]func(*topology.Topology, string, string) *topology.SinkNode[account]{
		"upsert": table.AddSink[account], "insert": table.AddInsertSink[account],
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
				b := openBank(t, config)
				rows := numbered(1000)
				rows[500].Balance = -1
				top := topology.New("bank")
				add(top, "store", "example_accounts").Batch(1000, time.Minute).From(topology.Shuffle(addAll(top, rows)))
				require.NoError(t, b.run(t.Context(), top, nil))

				require.Equal(t, slices.Delete(numbered(1000), 500, 501), b.rows(b.accounts))
				letters := b.letters()
				require.Len(t, letters, 1)
				require.JSONEq(t, `{"ID":500,"Balance":-1}`, letters[0].Payload)
				if config.Embedded() {
					require.Contains(t, letters[0].Error, "CHECK constraint failed")
				} else {
					require.Contains(t, letters[0].Error, "SQLSTATE 23514")
				}
			})
		})
	}
}

// requireNoRowLost breaks the database under a running sink, and mends it once the sink has met the fault.
func requireNoRowLost(t *testing.T, b bank, breakIt, mend func()) {
	t.Helper()
	feed, ended := make(chan []account), make(chan error, 1)
	top := topology.New("bank", deadletters.Module)
	table.AddSink[account](top, "store", "example_accounts").Executors(2).From(topology.Fields(addFeed(top, feed), accountID))
	core, warnings := observer.New(zap.WarnLevel)
	go func() {
		ended <- local.Run(t.Context(), top, local.Config(dbtest.Keys(b.config)), local.Logger(zap.New(core)))
	}()
	rows := numbered(200)
	feed <- rows[:100]
	await(t, func() bool { return b.has(b.accounts, "(SELECT count(*) FROM example_accounts) = 100") })
	breakIt()
	feed <- rows[100:]
	await(t, func() bool { return warnings.Len() > 0 })
	mend()
	close(feed)

	require.NoError(t, <-ended)
	await(t, b.drained) // the test's own connections have been through the fault too
	require.Equal(t, rows, b.rows(b.accounts))
	require.Empty(t, b.letters())
}

func TestARestartOfPostgresInMidRunLosesNoRow(t *testing.T) {
	t.Parallel()
	server := postgres.Start(t)
	requireNoRowLost(t, openBank(t, repository.Config{URL: server.URL()}),
		func() { require.NoError(t, server.Stop()) }, func() { require.NoError(t, server.Start()) })
}

func TestAColumnThatIsDroppedAndPutBackInMidRunLosesNoRow(t *testing.T) {
	t.Parallel()
	b := openBank(t, repository.Config{URL: postgres.URL(t)})
	requireNoRowLost(t, b,
		func() { dbtest.Exec(t, b.db, "ALTER TABLE example_accounts DROP balance") },
		func() {
			dbtest.Exec(t, b.db, "ALTER TABLE example_accounts ADD balance int; UPDATE example_accounts SET balance = id")
		})
}

func TestTheRunWaitsForADatabaseThatComesUpAfterIt(t *testing.T) {
	t.Parallel()
	server := postgres.Start(t)
	b := openBank(t, repository.Config{URL: server.URL()})
	require.NoError(t, server.Stop())
	top := topology.New("bank")
	table.AddSink[account](top, "store", "example_accounts").From(topology.Shuffle(addAll(top, numbered(10))))
	ended := make(chan error, 1)
	go func() { ended <- b.run(t.Context(), top, map[string]string{"boot.timeout": "5m"}) }()
	time.Sleep(3 * time.Second)
	require.NoError(t, server.Start())
	require.NoError(t, <-ended)
	require.Equal(t, numbered(10), b.rows(b.accounts))
}

func TestSQLiteTasksThatReadAndThenWriteMakeNoDeadLetter(t *testing.T) {
	t.Parallel()
	b := openBank(t, repository.Config{File: t.TempDir() + "/test.db"})
	require.NoError(t, b.accounts.Save(t.Context(), account{ID: 1}))
	deposit := func(ctx context.Context, _ account, _ *topology.Emitter[account]) error {
		return b.db.InTx(ctx, func(ctx context.Context) error {
			a, err := b.accounts.FindByID(ctx, 1)
			if err != nil {
				return err
			}
			return b.accounts.Save(ctx, account{1, a.Balance + 1})
		})
	}
	top := topology.New("bank")
	topology.AddBoltFunc(top, "deposit", deposit).Executors(8).From(topology.Fields(addAll(top, numbered(200)), accountID))
	require.NoError(t, b.run(t.Context(), top, nil))
	require.Equal(t, []account{{1, 200}}, b.rows(b.accounts))
	require.Empty(t, b.letters())
}

func TestAnEntityWithoutAKeyStopsAnUpsertBeforeItsFirstRow(t *testing.T) {
	t.Parallel()
	type line struct{ Balance int }
	top := topology.New("bank")
	lines := topology.Select(addAll(top, numbered(1)), func(a account) (line, bool) { return line{a.Balance}, true })
	table.AddSink[line](top, "store", "example_history").From(topology.Shuffle(lines))
	b := openBank(t, repository.Config{File: t.TempDir() + "/test.db"})
	require.ErrorContains(t, b.run(t.Context(), top, nil), "no key")
	require.Empty(t, b.letters())
}
