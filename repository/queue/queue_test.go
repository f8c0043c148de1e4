package queue_test

import (
	"context"
	"errors"
	"io"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/upspout/upspout/fault"
	"github.com/upspout/upspout/internal/testenv/dbtest"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/repository/queue"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var errNo = errors.New("no")

// bench is a queue of words, whose key is what comes before a colon.
type bench struct {
	*queue.Queue[string]
	t  *testing.T
	db *repository.DB
}

func open(t *testing.T, config repository.Config) bench {
	t.Helper()
	db := dbtest.Open(t, config, queue.Schema())
	words, err := queue.New[string](db, "words")
	require.NoError(t, err)
	return bench{words, t, db}
}

func keyOf(word string) string { return word[:max(strings.IndexByte(word, ':'), 0)] }

func (b bench) add(words ...string) {
	b.t.Helper()
	require.NoError(b.t, b.EnqueueKeyed(b.t.Context(), keyOf, words...))
}

func (b bench) count() int {
	b.t.Helper()
	count, err := b.Count(b.t.Context())
	require.NoError(b.t, err)
	return int(count)
}

// expireAll does to every consumer what a long pause does.
func (b bench) expireAll() {
	b.t.Helper()
	past := "0"
	if b.db.Dialect() == repository.Postgres {
		past = "'epoch'"
	}
	dbtest.Exec(b.t, b.db, "UPDATE upspout_queue_consumers SET expires_at = "+past)
}

func (b bench) complete(receipts ...queue.Receipt) (held []bool) {
	b.t.Helper()
	require.NoError(b.t, b.db.InTx(b.t.Context(), func(ctx context.Context) (err error) {
		held, err = queue.Complete(ctx, b.db, receipts...)
		return err
	}))
	return held
}

type consumer struct {
	*queue.Consumer[string]
	t *testing.T
}

// consumer by default neither renews nor polls within a test's time.
func (b bench) consumer(options queue.Options) consumer {
	if options.Lease == 0 {
		options.Lease = time.Hour
	}
	if options.Poll == 0 {
		options.Poll = time.Hour
	}
	c := b.Consume(options)
	b.t.Cleanup(func() { require.NoError(b.t, c.Close(context.Background())) })
	return consumer{c, b.t}
}

// expect leases once, and returns the receipts of the words that it must get.
func (c consumer) expect(words ...string) (receipts []queue.Receipt) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), time.Minute)
	defer cancel()
	batch, err := c.Lease(ctx)
	require.NoError(c.t, err)
	var got []string
	for _, item := range batch.Items {
		require.Equal(c.t, keyOf(item.Value), item.Key)
		got, receipts = append(got, item.Value), append(receipts, item.Receipt)
	}
	require.Equal(c.t, words, got)
	return receipts
}

func (c consumer) expectNothing(wait time.Duration) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), wait)
	defer cancel()
	batch, err := c.Lease(ctx)
	require.ErrorIs(c.t, err, context.DeadlineExceeded, "got %v", batch.Items)
}

func (c consumer) finish(receipts ...queue.Receipt) {
	c.t.Helper()
	require.NoError(c.t, c.Finish(c.t.Context(), receipts...))
}

func TestItemsComeInOrderAndQueuesAreApart(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		b := open(t, config)
		other, err := queue.New[int](b.db, "other")
		require.NoError(t, err)
		b.add("a", "k:b")
		require.NoError(t, other.Enqueue(t.Context(), 1, 2, 3))
		b.add("c")

		c := b.consumer(queue.Options{UntilEmpty: true})
		receipts := c.expect("a", "k:b", "c")
		_, err = c.Lease(t.Context())
		require.Equal(t, io.EOF, err)
		require.Equal(t, 3, b.count())
		c.finish(receipts...)
		empty, err := b.IsEmpty(t.Context())
		require.NoError(t, err)
		require.True(t, empty)

		cleared, err := other.Clear(t.Context())
		require.NoError(t, err)
		require.EqualValues(t, 3, cleared)
	})
}

func TestEnqueueCommitsOrRollsBackWithItsCaller(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		b := open(t, config)
		c := b.consumer(queue.Options{})
		c.expectNothing(50 * time.Millisecond)
		for word, outcome := range map[string]error{"lost": errNo, "kept": nil} {
			require.Equal(t, outcome, b.db.InTx(t.Context(), func(ctx context.Context) error {
				require.NoError(t, b.Enqueue(ctx, word))
				return outcome
			}))
		}
		c.expect("kept")
	})
}

func TestWhatCannotBeStoredIsRejectedAndWhatCannotBeReadIsSetApart(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		b := open(t, config)
		numbers, err := queue.New[float64](b.db, "words")
		require.NoError(t, err)
		for want, err := range map[string]error{
			"the limit is 1048576": b.Enqueue(t.Context(), "fine", strings.Repeat("x", queue.MaxPayload)),
			"at most 1024 bytes":   b.EnqueueKeyed(t.Context(), keyOf, strings.Repeat("x", queue.MaxKey+1)+":"),
			"is not text":          b.EnqueueKeyed(t.Context(), keyOf, "\x00:"),
			"NaN":                  numbers.Enqueue(t.Context(), math.NaN()),
		} {
			require.ErrorContains(t, err, want)
			require.True(t, fault.IsRejected(err))
		}
		_, err = queue.New[int](b.db, "")
		require.ErrorContains(t, err, "not a queue's name")

		require.NoError(t, numbers.Enqueue(t.Context(), 1.5))
		b.add("word")
		batch, err := b.consumer(queue.Options{}).Lease(t.Context())
		require.NoError(t, err)
		require.Len(t, batch.Items, 1)
		require.Equal(t, "word", batch.Items[0].Value)
		require.Equal(t, "1.5", batch.Unreadable[0].Payload)
		require.ErrorContains(t, batch.Unreadable[0].Err, `queue "words": item 1`)
	})
}

func TestAConsumerHoldsABoundedNumberOfItemsAndBytes(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		b := open(t, config)
		b.add("a", "b", "c", "d")
		c := b.consumer(queue.Options{MaxLeased: 2})
		receipts := c.expect("a", "b")
		c.expectNothing(50 * time.Millisecond)
		c.finish(receipts[1])
		c.expect("c")
		b.consumer(queue.Options{MinLeased: 1}).expect("d")

		large := "printf('%.*c', 12000000, 'x')"
		if !config.Embedded() {
			large = "repeat('x', 12000000)"
		}
		for range 5 {
			dbtest.Exec(t, b.db, "INSERT INTO upspout_queue (queue, payload) VALUES ('words', "+large+")")
		}
		batch, err := b.consumer(queue.Options{MaxLeased: 1}).Lease(t.Context())
		require.NoError(t, err)
		require.Len(t, batch.Unreadable, 1)
		batch, err = b.consumer(queue.Options{}).Lease(t.Context())
		require.NoError(t, err)
		require.Len(t, batch.Unreadable, 3)
	})
}

func TestCompleteHoldsOnceAndOnlyForTheLiveLease(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		b := open(t, config)
		b.add("a", "b", "c")
		paused := b.consumer(queue.Options{})
		old := paused.expect("a", "b", "c")

		_, err := queue.Complete(t.Context(), b.db, old[0])
		require.ErrorContains(t, err, "within InTx")
		require.ErrorIs(t, b.db.InTx(t.Context(), func(ctx context.Context) error {
			_, err := queue.Complete(ctx, b.db, old[0])
			return errors.Join(err, errNo)
		}), errNo)
		require.Equal(t, []bool{true, false}, b.complete(old[0], old[0]))
		require.Equal(t, []bool{false}, b.complete(old[0]))

		b.expireAll()
		taken := b.consumer(queue.Options{MaxLeased: 1}).expect("b")
		require.Equal(t, []bool{false, false, true}, b.complete(old[1], old[2], taken[0]))
		paused.finish(old...)
		require.Equal(t, []bool{true}, b.complete(paused.expect("c")...), "a consumer that was taken for dead starts anew")
	})
}
