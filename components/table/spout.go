package table

import (
	"context"
	"sync"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/repository/queue"
	"github.com/upspout/upspout/topology"
)

// SpoutConfig is the keys under a queue spout's name.
type SpoutConfig struct {
	Queue string `help:"the name of the queue" validate:"required"`
	queue.Options
}

// AddSpout adds a spout that emits the values of a [queue.Queue], by default the one that has the spout's name.
// An item is deleted once its tuple is acked, and one that is not a T becomes a dead letter.
//
// Any number of tasks and processes may read one queue. To keep the order of a key's items, group by that key.
func AddSpout[T any](t *topology.Topology, name string) *topology.SpoutNode[T] {
	return addSpout(t, name, func(item queue.Item[T]) T { return item.Value })
}

// AddItemSpout is [AddSpout] with each value's key and receipt, so that a sink can call [queue.Complete].
func AddItemSpout[T any](t *topology.Topology, name string) *topology.SpoutNode[queue.Item[T]] {
	return addSpout(t, name, func(item queue.Item[T]) queue.Item[T] { return item })
}

// NewItemSpout returns the spout of [AddItemSpout], for a component that has configuration keys of its own.
// The database needs [queue.Module].
func NewItemSpout[T any](config SpoutConfig, db *repository.DB) (topology.Spout[queue.Item[T]], error) {
	return newSpout(config, db, func(item queue.Item[T]) queue.Item[T] { return item })
}

func addSpout[T, Out any](t *topology.Topology, name string, tuple func(queue.Item[T]) Out) *topology.SpoutNode[Out] {
	construct := func(config SpoutConfig, db *repository.DB) (*spout[T, Out], error) {
		return newSpout(config, db, tuple)
	}
	return topology.AddSpout[*spout[T, Out]](t, name, construct).
		With(di.Import(queue.Module), di.Config(name, SpoutConfig{Queue: name, Options: queue.DefaultOptions()}))
}

func newSpout[T, Out any](config SpoutConfig, db *repository.DB, tuple func(queue.Item[T]) Out) (*spout[T, Out], error) {
	source, err := queue.New[T](db, config.Queue)
	return &spout[T, Out]{queue: source, options: config.Options, tuple: tuple, open: make(map[uint64]queue.Receipt)}, err
}

type spout[T, Out any] struct {
	queue    *queue.Queue[T]
	options  queue.Options
	tuple    func(queue.Item[T]) Out
	consumer *queue.Consumer[T]

	// A message's id is not its item's, since an item comes again if its lease is lost while it is in flight.
	nextID uint64
	mu     sync.Mutex
	open   map[uint64]queue.Receipt
}

func (s *spout[T, Out]) Open(context.Context, *topology.Task) error {
	s.consumer = s.queue.Consume(s.options)
	return nil
}

func (s *spout[T, Out]) Next(ctx context.Context, out *topology.Source[Out]) error {
	batch, err := s.consumer.Lease(ctx)
	if err != nil {
		return err
	}
	id := s.track(batch)
	for _, item := range batch.Items {
		out.Emit(s.tuple(item), id)
		id++
	}
	for _, item := range batch.Unreadable {
		out.Reject(item.Payload, id, item.Err)
		id++
	}
	return nil
}

// track numbers the items and then the unreadable ones, and returns the first number.
func (s *spout[T, Out]) track(batch queue.Batch[T]) uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	first := s.nextID
	for _, item := range batch.Items {
		s.open[s.nextID] = item.Receipt
		s.nextID++
	}
	for _, item := range batch.Unreadable {
		s.open[s.nextID] = item.Receipt
		s.nextID++
	}
	return first
}

// Ack may be repeated after a failure. By then the consumer has the receipts.
func (s *spout[T, Out]) Ack(ctx context.Context, ids []uint64) error {
	receipts := make([]queue.Receipt, 0, len(ids))
	s.mu.Lock()
	for _, id := range ids {
		if receipt, ok := s.open[id]; ok {
			receipts = append(receipts, receipt)
			delete(s.open, id)
		}
	}
	s.mu.Unlock()
	return s.consumer.Finish(ctx, receipts...)
}

func (s *spout[T, Out]) Close(ctx context.Context) error { return s.consumer.Close(ctx) }
