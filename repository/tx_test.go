package repository_test

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/fault"
	"github.com/upspout/upspout/internal/testenv/dbtest"
	"github.com/upspout/upspout/internal/testenv/postgres"
	"github.com/upspout/upspout/repository"
)

var errNo = errors.New("no")

func TestManyTasksShareASmallPoolAndTwoRepositoriesShareATransaction(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		config.PoolSize = 2
		db := dbtest.Open(t, config, dbtest.Schema(itemsTable), repository.UserSchema())
		items := newRepository[item](t, db, "example_items")
		users := newRepository[repository.User](t, db, "example_users")

		var tasks sync.WaitGroup
		for i := range 60 {
			tasks.Go(func() {
				err := db.InTx(t.Context(), func(ctx context.Context) error {
					if err := users.Save(ctx, repository.User{ID: int64(i)}); err != nil {
						return err
					}
					return items.Save(ctx, item{strconv.Itoa(i), 49 - i})
				})
				assert.Equal(t, i >= 50, fault.IsRejected(err), "%v", err)
			})
		}
		tasks.Wait()
		require.Equal(t, 50, count(t, items))
		require.Equal(t, 50, count(t, users))
	})
}

func TestANestedFailureUndoesOnlyItsOwnWrites(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		db, items := openItems(t, config)
		require.NoError(t, db.InTx(t.Context(), func(ctx context.Context) error {
			require.NoError(t, items.Save(ctx, item{"outer", 1}))
			require.Error(t, db.InTx(ctx, func(ctx context.Context) error {
				require.NoError(t, db.InTx(ctx, func(ctx context.Context) error { return items.Save(ctx, item{"undone", 1}) }))
				return items.Save(ctx, item{"bad", -1})
			}))
			return db.InTx(ctx, func(ctx context.Context) error { return items.Save(ctx, item{"inner", 1}) })
		}))
		require.Equal(t, []item{{"inner", 1}, {"outer", 1}}, all(t, items))
	})
}

func TestAnErrorAPanicOrACancellationRollsBack(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		config.PoolSize = 1
		db, items := openItems(t, config)
		saveThen := func(ctx context.Context, end func() error) error {
			return db.InTx(ctx, func(ctx context.Context) error {
				require.NoError(t, db.InTx(ctx, func(ctx context.Context) error { return items.Save(ctx, item{"a", 1}) }))
				return end()
			})
		}
		require.ErrorIs(t, saveThen(t.Context(), func() error { return errNo }), errNo)
		require.Panics(t, func() { _ = saveThen(t.Context(), func() error { panic(errNo) }) })
		ctx, cancel := context.WithCancel(t.Context())
		require.ErrorIs(t, saveThen(ctx, func() error { cancel(); return nil }), context.Canceled)
		require.Zero(t, count(t, items))
	})
}

func TestATransactionBelongsToItsOwnDatabase(t *testing.T) {
	t.Parallel()
	first, firstItems := openItems(t, repository.Config{URL: postgres.URL(t)})
	_, secondItems := openItems(t, repository.Config{URL: postgres.URL(t)})
	require.ErrorIs(t, first.InTx(t.Context(), func(ctx context.Context) error {
		return errors.Join(firstItems.Save(ctx, item{"a", 1}), secondItems.Save(ctx, item{"a", 1}), errNo)
	}), errNo)
	require.Equal(t, []int{0, 1}, []int{count(t, firstItems), count(t, secondItems)})
}

func TestADeadlockInHandWrittenSQLIsTransient(t *testing.T) {
	t.Parallel()
	db, items := openItems(t, repository.Config{URL: postgres.URL(t)})
	require.NoError(t, items.SaveAll(t.Context(), []item{{"a", 1}, {"b", 1}}))
	var locked sync.WaitGroup
	locked.Add(2)
	results := make(chan error)
	for _, keys := range [][]string{{"a", "b"}, {"b", "a"}} {
		go func() {
			results <- db.InTx(t.Context(), func(ctx context.Context) error {
				assert.NoError(t, items.Save(ctx, item{keys[0], 2}))
				locked.Done()
				locked.Wait()
				_, err := db.Conn(ctx).ExecContext(ctx, "DELETE FROM example_items WHERE id = $1", keys[1])
				return err
			})
		}()
	}
	err := errors.Join(<-results, <-results)
	require.True(t, fault.IsTransient(err), "%v", err)
	require.ErrorContains(t, err, "SQLSTATE 40P01")
}

func TestSQLiteExplainsAWriteThatWaitsForItsOwnTransaction(t *testing.T) {
	t.Parallel()
	db, items := openItems(t, repository.Config{File: t.TempDir() + "/test.db", Timeout: 50 * time.Millisecond})
	err := db.InTx(t.Context(), func(context.Context) error { return items.Save(t.Context(), item{"a", 1}) })
	require.True(t, fault.IsTransient(err))
	require.ErrorContains(t, err, "use the context that it gives")
}

func TestASignalWakesWatchersAtTheCommit(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		db := dbtest.Open(t, config)
		woken, stop := db.Watch("topic")
		defer stop()
		sender := db
		if !config.Embedded() {
			<-woken // the listener has connected
			sender = dbtest.Open(t, config)
		}
		require.NoError(t, sender.Signal(t.Context(), "another"))
		require.NoError(t, sender.InTx(t.Context(), func(ctx context.Context) error {
			require.NoError(t, sender.Signal(ctx, "topic"))
			require.Empty(t, woken)
			return nil
		}))
		<-woken
	})
}
