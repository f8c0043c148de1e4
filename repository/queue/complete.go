package queue

import (
	"context"
	"errors"
	"fmt"

	"github.com/upspout/upspout/repository"
)

// Receipt names one lease of one item. It may travel with the item's tuple, also to another process.
type Receipt struct {
	ID       int64 // of the item
	Consumer int64
}

// Complete finishes items within the transaction of ctx, and reports for each whether its lease still held. Apply an
// item's effects in that same transaction, and only if it did: they then happen exactly once, whoever crashes or
// pauses. The consumer must still be told, by [Consumer.Finish] or the spout's ack.
func Complete(ctx context.Context, db *repository.DB, receipts ...Receipt) ([]bool, error) {
	if !inTx(ctx, db) {
		return nil, errors.New("queue.Complete needs a transaction: call it within InTx, with the context that InTx gives")
	}
	deleted := make(map[Receipt]bool, len(receipts))
	for consumer, ids := range byConsumer(receipts) {
		ids, err := storeOf(db).complete(ctx, consumer, ids)
		if err != nil {
			return nil, fmt.Errorf("complete queue items: %w", err)
		}
		for _, id := range ids {
			deleted[Receipt{id, consumer}] = true
		}
	}
	held := make([]bool, len(receipts))
	for i, receipt := range receipts {
		held[i] = deleted[receipt]
		delete(deleted, receipt) // a receipt that is given twice counts once
	}
	return held, nil
}

// CompleteItems is [Complete] for a sink's batch. It returns the values whose effects are the caller's to apply.
func CompleteItems[T any](ctx context.Context, db *repository.DB, items []Item[T]) ([]T, error) {
	receipts := make([]Receipt, len(items))
	for i, item := range items {
		receipts[i] = item.Receipt
	}
	held, err := Complete(ctx, db, receipts...)
	if err != nil {
		return nil, err
	}
	values := make([]T, 0, len(items))
	for i, item := range items {
		if held[i] {
			values = append(values, item.Value)
		}
	}
	return values, nil
}

func byConsumer(receipts []Receipt) map[int64][]int64 {
	ids := make(map[int64][]int64)
	for _, receipt := range receipts {
		ids[receipt.Consumer] = append(ids[receipt.Consumer], receipt.ID)
	}
	return ids
}
