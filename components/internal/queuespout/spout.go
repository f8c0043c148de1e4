// Package queuespout is the spout on the leased queue, which the packages table and jobs share.
package queuespout

import (
	"context"
	"sync"

	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/repository/queue"
	"github.com/upspout/upspout/topology"
)

// Spout emits an Out for each item, and finishes the item once its tuple is acked.
type Spout[T, Out any] struct {
	queue    *queue.Queue[T]
	options  queue.Options
	tuple    func(queue.Item[T]) Out
	consumer *queue.Consumer[T]

	// A message's id is not its item's, since an item comes again if its lease is lost while it is in flight.
	nextID uint64
	mu     sync.Mutex
	open   map[uint64]queue.Receipt
}

// New returns a spout on the queue of that name. The database needs [queue.Module].
func New[T, Out any](db *repository.DB, name string, options queue.Options, tuple func(queue.Item[T]) Out) (*Spout[T, Out], error) {
	source, err := queue.New[T](db, name)
	return &Spout[T, Out]{queue: source, options: options, tuple: tuple, open: make(map[uint64]queue.Receipt)}, err
}

// Whole is the tuple function of a spout that emits each item as it is, with its key and receipt.
func Whole[T any](item queue.Item[T]) queue.Item[T] { return item }

// Open makes the task's consumer.
func (s *Spout[T, Out]) Open(context.Context, *topology.Task) error {
	s.consumer = s.queue.Consume(s.options)
	return nil
}

// Next emits what one lease gets.
func (s *Spout[T, Out]) Next(ctx context.Context, out *topology.Source[Out]) error {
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
func (s *Spout[T, Out]) track(batch queue.Batch[T]) uint64 {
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
func (s *Spout[T, Out]) Ack(ctx context.Context, ids []uint64) error {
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

// Close gives the unfinished items back.
func (s *Spout[T, Out]) Close(ctx context.Context) error { return s.consumer.Close(ctx) }
