package main

import (
	"context"
	"iter"

	"go.uber.org/zap"

	"github.com/upspout/upspout/components/jobs"
	"github.com/upspout/upspout/repository"
)

// Invoice is what one run of [Bill] charges one customer.
type Invoice struct {
	Run      int64 `db:"run,key"`
	Customer int64 `db:"customer,key"`
	Cents    int64 `db:"cents"`
	Sent     bool  `db:"sent"`
}

// Total is what one run of [Revenue] found.
type Total struct {
	Run   int64 `db:"run,key"`
	Cents int64 `db:"cents"`
}

// The repositories that the jobs ask for.
type (
	Invoices = repository.Repository[Invoice]
	Totals   = repository.Repository[Total]
)

// customers stands in for a table of them.
func customers() []int64 {
	ids := make([]int64, 100)
	for i := range ids {
		ids[i] = int64(i + 1)
	}
	return ids
}

// Backlog is a simple job.
type Backlog struct {
	invoices *Invoices
	log      *zap.Logger
}

// NewBacklog is called by the container.
func NewBacklog(invoices *Invoices, log *zap.Logger) *Backlog { return &Backlog{invoices, log} }

// Execute runs on one node.
func (b *Backlog) Execute(ctx context.Context) error {
	unsent, err := b.invoices.Count(ctx, repository.Where("NOT sent"))
	if err == nil {
		b.log.Info("backlog", zap.Int64("unsent", unsent))
	}
	return err
}

// Bill is a distributed job.
type Bill struct{ invoices *Invoices }

// NewBill is called by the container.
func NewBill(invoices *Invoices) *Bill { return &Bill{invoices} }

// Slice runs on one node.
func (b *Bill) Slice(context.Context) ([]int64, error) { return customers(), nil }

// Execute runs on all nodes. The job is transactional, so no crash bills a customer twice.
func (b *Bill) Execute(ctx context.Context, customer int64) error {
	invoice := Invoice{Run: jobs.FiringOf(ctx).Run, Customer: customer, Cents: 100 * customer}
	return b.invoices.InsertAll(ctx, []Invoice{invoice})
}

// Send is a streaming job.
type Send struct{ invoices *Invoices }

// NewSend is called by the container.
func NewSend(invoices *Invoices) *Send { return &Send{invoices} }

// Stream reads a page at a time, however many invoices there are.
func (s *Send) Stream(ctx context.Context) iter.Seq2[Invoice, error] {
	return func(yield func(Invoice, error) bool) {
		for last := (Invoice{}); ; {
			unsent := repository.Where("NOT sent AND (run, customer) > ($1, $2)", last.Run, last.Customer)
			page, err := s.invoices.Find(ctx, unsent.OrderBy("run", "customer").Page(0, 500))
			if err != nil {
				yield(Invoice{}, err)
			}
			if len(page) == 0 {
				return
			}
			for _, last = range page {
				if !yield(last, nil) {
					return
				}
			}
		}
	}
}

// Execute needs no transaction, since doing it twice does no harm.
func (s *Send) Execute(ctx context.Context, invoice Invoice) error {
	invoice.Sent = true
	return s.invoices.Save(ctx, invoice)
}

// Revenue is a map-reduce job.
type Revenue struct {
	invoices *Invoices
	totals   *Totals
}

// NewRevenue is called by the container.
func NewRevenue(invoices *Invoices, totals *Totals) *Revenue { return &Revenue{invoices, totals} }

// Slice runs on one node.
func (r *Revenue) Slice(context.Context) ([]int64, error) { return customers(), nil }

// Execute adds up one customer's invoices.
func (r *Revenue) Execute(ctx context.Context, customer int64) (cents int64, err error) {
	invoices, err := r.invoices.Find(ctx, repository.Where("customer = $1", customer))
	for _, invoice := range invoices {
		cents += invoice.Cents
	}
	return cents, err
}

// Reduce gets every customer's sum, once.
func (r *Revenue) Reduce(ctx context.Context, sums []int64) error {
	total := Total{Run: jobs.FiringOf(ctx).Run}
	for _, cents := range sums {
		total.Cents += cents
	}
	return r.totals.Save(ctx, total)
}
