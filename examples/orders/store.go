package main

import (
	"context"

	"github.com/upspout/upspout/repository"
)

// OrderRow is a row of example_orders.
type OrderRow struct {
	ID           int64  `db:"id"`
	CustomerID   int64  `db:"customer_id"`
	CustomerName string `db:"customer_name"`
}

// LineRow is a row of example_order_lines.
type LineRow struct {
	OrderID  int64  `db:"order_id,key"`
	Number   int    `db:"number,key"`
	Item     string `db:"item"`
	Quantity int    `db:"quantity"`
}

// StoreSink stores accepted orders.
type StoreSink struct {
	db     *repository.DB
	orders *repository.Repository[OrderRow]
	lines  *repository.Repository[LineRow]
}

// NewStoreSink is called with the database and two of its repositories.
func NewStoreSink(db *repository.DB, orders *repository.Repository[OrderRow], lines *repository.Repository[LineRow]) *StoreSink {
	return &StoreSink{db, orders, lines}
}

// Write stores each order with all of its lines, or not at all. Upserts make a second delivery harmless.
func (s *StoreSink) Write(ctx context.Context, batch []Checked) error {
	var orders []OrderRow
	var lines []LineRow
	for _, c := range batch {
		orders = append(orders, OrderRow{c.Order.ID, c.Customer.ID, c.Customer.Name})
		for i, line := range c.Order.Lines {
			lines = append(lines, LineRow{c.Order.ID, i + 1, line.Item, line.Quantity})
		}
	}
	return s.db.InTx(ctx, func(ctx context.Context) error {
		if err := s.orders.SaveAll(ctx, orders); err != nil {
			return err
		}
		return s.lines.SaveAll(ctx, lines)
	})
}

// Reject is a row of example_order_rejects.
type Reject struct {
	ID     int64  `db:"id"`
	Reason string `db:"reason"`
}

// RejectSink stores the side output.
type RejectSink struct {
	rejects *repository.Repository[Reject]
}

// NewRejectSink is called with the repository that the module provides.
func NewRejectSink(rejects *repository.Repository[Reject]) *RejectSink { return &RejectSink{rejects} }

// Write stores why each order was refused.
func (s *RejectSink) Write(ctx context.Context, batch []Reject) error {
	return s.rejects.SaveAll(ctx, batch)
}
