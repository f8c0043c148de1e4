package queue

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// Options are a consumer's settings. A zero field has its default, which [DefaultOptions] shows.
type Options struct {
	Lease      time.Duration `help:"how long after a consumer's last sign of life its items go to others" validate:"min=100ms"`
	Poll       time.Duration `help:"how often to look for items that no signal announced" validate:"min=1ms"`
	MaxLeased  int           `help:"the most items that one consumer holds" validate:"min=1"`
	MinLeased  int           `help:"if set, a consumer holds this many items, plus what it finishes in 150 ms, so that slow work is shared evenly" validate:"min=0"`
	UntilEmpty bool          `help:"end when the queue has no more items, rather than wait"`
}

// DefaultOptions returns the default settings.
func DefaultOptions() Options {
	return Options{Lease: 20 * time.Second, Poll: time.Second, MaxLeased: 4000}
}

func (o Options) withDefaults() Options {
	defaults := DefaultOptions()
	o.Lease = cmp.Or(max(o.Lease, 0), defaults.Lease)
	o.Poll = cmp.Or(max(o.Poll, 0), defaults.Poll)
	o.MaxLeased = cmp.Or(max(o.MaxLeased, 0), max(defaults.MaxLeased, o.MinLeased))
	o.MinLeased = cmp.Or(max(o.MinLeased, 0), o.MaxLeased)
	return o
}

// Item is a leased value.
type Item[T any] struct {
	// Receipt is left out of JSON, so that a dead letter of an Item is marked as not replayable. Its lease has ended
	// by then, and a replay would have no effect.
	Receipt    Receipt `json:"-"`
	Key        string
	Value      T
	Deliveries int // 1 the first time; more after a consumer has stopped or died with it
}

// Unreadable is a leased item whose payload is not the JSON of the queue's type. It too waits for [Consumer.Finish].
type Unreadable struct {
	Receipt Receipt
	Payload string
	Err     error
}

// Batch is what one call of [Consumer.Lease] gets.
type Batch[T any] struct {
	Items      []Item[T] // oldest first
	Unreadable []Unreadable
}

// Consumer leases items, and renews its leases until it is closed. One goroutine at a time calls Lease, and any may
// call Finish meanwhile; neither is for use within a transaction.
type Consumer[T any] struct{ leaser *leaser }

// Consume returns a new consumer of the queue. The caller closes it.
func (q *Queue[T]) Consume(options Options) *Consumer[T] {
	return &Consumer[T]{newLeaser(q.db, q.name, options.withDefaults())}
}

// Lease waits until the queue has items and the consumer has room for them. With [Options.UntilEmpty] it returns
// io.EOF once the queue has only items that this consumer holds. It may be called again after any error, and
// then returns as soon as the database answers, perhaps with no items, so that the caller learns that the outage is over.
func (c *Consumer[T]) Lease(ctx context.Context) (Batch[T], error) {
	consumer, rows, err := c.leaser.next(ctx)
	if err != nil {
		return Batch[T]{}, err
	}
	batch := Batch[T]{Items: make([]Item[T], 0, len(rows))}
	var payload []byte
	for _, r := range rows {
		receipt, n := Receipt{r.id, consumer}, len(batch.Items)
		batch.Items = append(batch.Items, Item[T]{Receipt: receipt, Key: r.key, Deliveries: r.deliveries})
		payload = append(payload[:0], r.payload...)
		if err := json.Unmarshal(payload, &batch.Items[n].Value); err != nil {
			err = failure(c.leaser.queue, fmt.Errorf("item %d: %w", r.id, err))
			batch.Items, batch.Unreadable = batch.Items[:n], append(batch.Unreadable, Unreadable{receipt, r.payload, err})
		}
	}
	return batch, nil
}

// Finish deletes items, and makes room for more. An item with a key is deleted once the earlier ones of its key are.
// One whose lease was lost is left to its new consumer. After an error, the next Finish or Close tries again.
func (c *Consumer[T]) Finish(ctx context.Context, receipts ...Receipt) error {
	return failure(c.leaser.queue, c.leaser.finish(ctx, receipts))
}

// Close gives the unfinished items back at once. If it fails, they come back when the lease ends.
func (c *Consumer[T]) Close(ctx context.Context) error {
	return failure(c.leaser.queue, errors.Join(c.leaser.finish(ctx, nil), c.leaser.close(ctx)))
}
