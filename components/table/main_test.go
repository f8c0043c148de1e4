package table_test

import (
	"context"
	"io"
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"go.uber.org/zap"

	"github.com/upspout/upspout/deadletter"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/testenv/crash"
	"github.com/upspout/upspout/internal/testenv/dbtest"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/repository/deadletters"
	"github.com/upspout/upspout/repository/queue"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/local"
)

func TestMain(m *testing.M) {
	crash.Main(runBank)
	goleak.VerifyTestMain(m)
}

type account struct {
	ID      int `db:"id"`
	Balance int `db:"balance"`
}

func accountID(a account) int { return a.ID }

var bankSchema = dbtest.Schema(`
	CREATE TABLE example_accounts (id int PRIMARY KEY, balance int CHECK (balance >= 0));
	CREATE TABLE example_history (id int, balance int);`)

// bank is a test's own view of the database that its topology uses.
type bank struct {
	t                 *testing.T
	config            repository.Config
	db                *repository.DB
	accounts, history *repository.Repository[account]
	updates           *queue.Queue[account]
}

func openBank(t *testing.T, config repository.Config) bank {
	t.Helper()
	b := bank{t: t, config: config, db: dbtest.Open(t, config, bankSchema, queue.Schema(), deadletters.Schema())}
	require.NoError(t, b.db.Start(t.Context()))
	var err error
	b.accounts, err = repository.New[account](b.db, "example_accounts")
	require.NoError(t, err)
	b.history, err = repository.New[account](b.db, "example_history")
	require.NoError(t, err)
	b.updates, err = queue.New[account](b.db, "updates")
	require.NoError(t, err)
	return b
}

func (b bank) run(ctx context.Context, t *topology.Topology, keys map[string]string) error {
	all := dbtest.Keys(b.config)
	maps.Copy(all, keys)
	return local.Run(ctx, t, local.Config(all), local.With(di.Import(deadletters.Module)), local.Logger(zap.NewNop()))
}

func (b bank) rows(of *repository.Repository[account]) []account {
	b.t.Helper()
	rows, err := of.Find(b.t.Context(), repository.Query{}.OrderBy("id", "balance"))
	require.NoError(b.t, err)
	return rows
}

// has is false while the database is down.
func (b bank) has(of *repository.Repository[account], condition string, args ...any) bool {
	found, err := of.Exists(b.t.Context(), repository.Where(condition, args...))
	return err == nil && found
}

func (b bank) drained() bool {
	empty, err := b.updates.IsEmpty(b.t.Context())
	return err == nil && empty
}

func (b bank) letters() []deadletter.Letter {
	b.t.Helper()
	store, err := deadletters.New(b.db)
	require.NoError(b.t, err)
	letters, err := store.List(b.t.Context(), deadletter.Filter{})
	require.NoError(b.t, err)
	return letters
}

func await(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, 2*time.Minute, 5*time.Millisecond)
}

func numbered(n int) []account {
	accounts := make([]account, n)
	for i := range accounts {
		accounts[i] = account{i, i}
	}
	return accounts
}

// addFeed adds a spout that emits each slice that it receives, and ends with the channel.
func addFeed(t *topology.Topology, feed <-chan []account) *topology.SpoutNode[account] {
	return topology.AddSpoutFunc(t, "feed", func(ctx context.Context, out *topology.Source[account]) error {
		select {
		case accounts, ok := <-feed:
			for _, a := range accounts {
				out.Emit(a, uint64(a.ID))
			}
			if !ok {
				return io.EOF
			}
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

func addAll(t *topology.Topology, accounts []account) *topology.SpoutNode[account] {
	feed := make(chan []account, 1)
	feed <- accounts
	close(feed)
	return addFeed(t, feed)
}
