package queue_test

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/internal/testenv/dbtest"
	"github.com/upspout/upspout/internal/testenv/postgres"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/repository/queue"
)

func TestARowThatCommitsAfterALaterOneIsStillDelivered(t *testing.T) {
	t.Parallel()
	b := open(t, repository.Config{URL: postgres.URL(t)})
	c := b.consumer(queue.Options{MaxLeased: 1})
	require.NoError(t, b.db.InTx(t.Context(), func(ctx context.Context) error {
		require.NoError(t, b.Enqueue(ctx, "first"))
		b.add("second")
		c.finish(c.expect("second")...)
		return nil
	}))
	c.expect("first")
}

func TestRowsThatArriveWhileTheListenerIsDownAreDelivered(t *testing.T) {
	t.Parallel()
	config := repository.Config{URL: postgres.Start(t).URL()}
	b, producer := open(t, config), open(t, config)
	c := b.consumer(queue.Options{})
	leased := make(chan []queue.Receipt)
	go func() {
		defer close(leased)
		leased <- c.expect("1", "2", "3", "4", "5")
		leased <- c.expect("6")
	}()
	const listeners = " FROM pg_stat_activity WHERE query LIKE 'LISTEN%'"
	awaitRow(t, producer.db, "SELECT true"+listeners)
	require.NoError(t, producer.db.InTx(t.Context(), func(ctx context.Context) error {
		require.NoError(t, producer.Enqueue(ctx, "1", "2", "3", "4", "5"))
		_, err := producer.db.Conn(ctx).ExecContext(ctx, "SELECT pg_terminate_backend(pid)"+listeners)
		return err
	}))
	require.Len(t, <-leased, 5)
	producer.add("6")
	require.Len(t, <-leased, 1)
}

func awaitRow(t *testing.T, db *repository.DB, query string) {
	t.Helper()
	require.Eventually(t, func() bool { return sqlx.GetContext(t.Context(), db.Conn(t.Context()), new(bool), query) == nil },
		time.Minute, 10*time.Millisecond)
}

func TestAKeysLateItemWaitsForTheConsumerThatHoldsALaterOne(t *testing.T) {
	t.Parallel()
	b := open(t, repository.Config{URL: postgres.URL(t)})
	holder := b.consumer(queue.Options{})
	var held []queue.Receipt
	require.NoError(t, b.db.InTx(t.Context(), func(ctx context.Context) error {
		require.NoError(t, b.EnqueueKeyed(ctx, keyOf, "k:late"))
		b.add("k:early")
		held = holder.expect("k:early")
		b.add("j:1") // a later lease must not forget the key
		holder.expect("j:1")
		return nil
	}))
	b.add("free")

	c := b.consumer(queue.Options{Poll: 5 * time.Millisecond})
	c.expect("free")
	holder.finish(held...)
	c.expect("k:late")
}

func TestAKeysItemThatCommitsBehindAConsumerPrecedesThoseAfterIt(t *testing.T) {
	t.Parallel()
	b := open(t, repository.Config{URL: postgres.URL(t)})
	c := b.consumer(queue.Options{MaxLeased: 2})
	require.NoError(t, b.db.InTx(t.Context(), func(ctx context.Context) error {
		require.NoError(t, b.EnqueueKeyed(ctx, keyOf, "k:1"))
		b.add("a", "b")
		c.finish(c.expect("a", "b")...) // a full batch, so the next search begins after it
		return nil
	}))
	b.add("k:2")
	c.expect("k:1", "k:2")
}

func TestAKeyWaitsForTheItemThatADeadConsumerHolds(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		b := open(t, config)
		b.add("k:1", "k:2", "other:1")
		b.consumer(queue.Options{MaxLeased: 1}).expect("k:1")

		c := b.consumer(queue.Options{Poll: 5 * time.Millisecond})
		c.expect("other:1")
		c.expectNothing(50 * time.Millisecond)
		b.expireAll()
		c.expect("k:1", "k:2")
	})
}

func TestAKeyWaitsForAnItemThatAPausedTransactionLocksAndOthersPass(t *testing.T) {
	t.Parallel()
	b := open(t, repository.Config{URL: postgres.URL(t)})
	b.add("k:1", "k:2", "k:3", "free")
	receipts := b.consumer(queue.Options{MaxLeased: 1}).expect("k:1")
	c := b.consumer(queue.Options{MaxLeased: 2, Poll: 5 * time.Millisecond})
	require.ErrorIs(t, b.db.InTx(t.Context(), func(ctx context.Context) error {
		_, err := queue.Complete(ctx, b.db, receipts...)
		require.NoError(t, err)
		b.expireAll()
		c.finish(c.expect("free")...)
		return errNo
	}), errNo)
	c.expect("k:1", "k:2")
}

func TestCloseGivesBackAllThatFollowsAKeysFirstUnfinishedItem(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		b := open(t, config)
		b.add("k:1", "k:2", "k:3", "a", "b")
		first := b.consumer(queue.Options{})
		receipts := first.expect("k:1", "k:2", "k:3", "a", "b")
		first.finish(receipts[4], receipts[2], receipts[0])
		require.NoError(t, first.Close(t.Context()))
		b.consumer(queue.Options{}).expect("k:2", "k:3", "a")
	})
}

func TestCloseDuringAnOutageFailsOnlyIfItemsAreHeld(t *testing.T) {
	t.Parallel()
	server := postgres.Start(t)
	b := open(t, repository.Config{URL: server.URL()})
	b.add("a", "b")
	idle, busy := b.consumer(queue.Options{MaxLeased: 1}), b.consumer(queue.Options{})
	receipts := idle.expect("a")
	busy.expect("b")
	idle.finish(receipts...)
	require.NoError(t, server.Stop())
	require.NoError(t, idle.Close(t.Context()))
	require.Error(t, busy.Close(t.Context()))
}

func TestLeasesAreRenewedEvenWhileThePoolIsTaken(t *testing.T) {
	t.Parallel()
	config := repository.Config{URL: postgres.URL(t), PoolSize: 1}
	b, observer := open(t, config), open(t, config)
	b.add("slow")
	b.consumer(queue.Options{Lease: 200 * time.Millisecond}).expect("slow")
	require.NoError(t, b.db.InTx(t.Context(), func(context.Context) error {
		awaitRow(t, observer.db, `SELECT true FROM upspout_queue q JOIN upspout_queue_consumers c ON c.id = q.consumer
			WHERE c.expires_at > q.leased_at + interval '800 ms'`)
		return nil
	}))
}

func TestItemsOfALeaseWhoseAnswerWasLostAreNotStranded(t *testing.T) {
	t.Parallel()
	b := open(t, repository.Config{URL: postgres.URL(t)})
	b.add("k:1")
	c := b.consumer(queue.Options{})
	id := c.expect("k:1")[0].Consumer
	b.add("k:2", "k:3")

	// The lease fails for the consumer, and the database ends up as if it had not.
	dbtest.Exec(t, b.db, "ALTER TABLE upspout_queue RENAME payload TO away")
	_, err := c.Lease(t.Context())
	require.Error(t, err)
	dbtest.Exec(t, b.db, "ALTER TABLE upspout_queue RENAME away TO payload")
	dbtest.Exec(t, b.db, "UPDATE upspout_queue SET consumer = $1, leased_at = now() WHERE id = 2", id)

	c.expect("k:2", "k:3")
}

func requireSharedOnceAndInOrder(t *testing.T, config repository.Config) {
	b := open(t, config)
	random := rand.New(rand.NewPCG(3, 4))
	want, got := make(map[string][]string), make(map[string][]string)
	var words []string
	for i := range 1500 {
		word := strconv.Itoa(i)
		if key := random.IntN(1 + random.IntN(40)); key != 1 {
			word = fmt.Sprintf("%d:%d", key, i)
		}
		words, want[keyOf(word)] = append(words, word), append(want[keyOf(word)], word)
	}
	b.add(words...)

	var mu sync.Mutex
	var consumers sync.WaitGroup
	for i := range 4 {
		c := b.consumer(queue.Options{MaxLeased: 10 + 7*i, Poll: 5 * time.Millisecond, UntilEmpty: true})
		consumers.Go(func() {
			for {
				batch, err := c.Lease(t.Context())
				if err == io.EOF || !assert.NoError(t, err) { //nolint:errorlint // the end is never wrapped
					return
				}
				var receipts []queue.Receipt
				mu.Lock()
				for _, item := range batch.Items {
					got[item.Key], receipts = append(got[item.Key], item.Value), append(receipts, item.Receipt)
				}
				mu.Unlock()
				consumers.Go(func() { assert.NoError(t, c.Finish(t.Context(), receipts...)) })
			}
		})
	}
	consumers.Wait()
	slices.Sort(want[""])
	slices.Sort(got[""])
	require.Equal(t, want, got)
	require.Zero(t, b.count())
}

func TestConsumersShareItemsOnceEachAndInOrderPerKey(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, requireSharedOnceAndInOrder)
	t.Run("pgbouncer", func(t *testing.T) {
		t.Parallel()
		requireSharedOnceAndInOrder(t, repository.Config{URL: postgres.Start(t).Bouncer(t)})
	})
}
