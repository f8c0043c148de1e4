package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/topology"
)

// Order is a record of the topic. An order never changes, though it may arrive more than once.
type Order struct {
	ID         int64  `json:"id"`
	CustomerID int64  `json:"customer_id"`
	Lines      []Line `json:"lines"`
}

// Line is one item of an order.
type Line struct {
	Item     string `json:"item"`
	Quantity int    `json:"quantity"`
}

// Customer is a row of example_customers.
type Customer struct {
	ID      int64  `db:"id"`
	Name    string `db:"name"`
	Blocked bool   `db:"blocked"`
}

// Checked is an order with its customer, or with the reason why it is refused.
type Checked struct {
	Order    Order
	Customer Customer
	Refusal  string
}

func accepted(c Checked) (Checked, bool) { return c, c.Refusal == "" }
func rejected(c Checked) (Reject, bool)  { return Reject{c.Order.ID, c.Refusal}, c.Refusal != "" }

// CheckBolt decides on each order.
type CheckBolt struct {
	customers *repository.Repository[Customer]
}

// NewCheckBolt is called with the repository that the module provides.
func NewCheckBolt(customers *repository.Repository[Customer]) *CheckBolt {
	return &CheckBolt{customers}
}

// Execute emits every order. A refusal is a result; an error is retried, for as long as the database is down.
func (b *CheckBolt) Execute(ctx context.Context, order Order, out *topology.Emitter[Checked]) error {
	if order.ID <= 0 {
		return topology.Reject(errors.New("the order has no id"))
	}
	customer, err := b.customers.FindByID(ctx, order.CustomerID)
	checked := Checked{Order: order, Customer: customer}
	switch {
	case errors.Is(err, repository.ErrNotFound):
		checked.Refusal = fmt.Sprintf("customer %d is unknown", order.CustomerID)
	case err != nil:
		return err
	case customer.Blocked:
		checked.Refusal = fmt.Sprintf("customer %d is blocked", order.CustomerID)
	case len(order.Lines) == 0:
		checked.Refusal = "the order has no lines"
	}
	out.Emit(checked)
	return nil
}
