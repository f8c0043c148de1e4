package table_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing/fstest"

	"github.com/upspout/upspout/components/table"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/repository/queue"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/local"
)

type Order struct {
	ID       int64  `db:"id"`
	Customer string `db:"customer"`
}

func customerOf(o Order) string { return o.Customer }

var shopSchema = repository.Schema{Name: "shop", Files: fstest.MapFS{"00001_create.sql": {Data: []byte(`-- +goose Up
CREATE TABLE example_orders (id bigint PRIMARY KEY, customer text);
CREATE TABLE example_shipments (id bigint PRIMARY KEY, customer text);`)}}}

// place stores an order and announces it: both happen, or neither.
func place(ctx context.Context, db *repository.DB, order Order) error {
	orders, err := repository.New[Order](db, "example_orders")
	if err != nil {
		return err
	}
	placed, err := queue.New[Order](db, "placed")
	if err != nil {
		return err
	}
	return db.InTx(ctx, func(ctx context.Context) error {
		if err := orders.Save(ctx, order); err != nil {
			return err
		}
		return placed.EnqueueKeyed(ctx, customerOf, order)
	})
}

func ship(ctx context.Context, file string) error {
	t := topology.New("shipping")
	placed := table.AddSpout[Order](t, "placed")
	table.AddSink[Order](t, "store", "example_shipments").From(topology.Fields(placed, customerOf))
	return local.Run(ctx, t, local.Config(map[string]string{"database.file": file, "placed.until-empty": "true"}))
}

func Example() {
	must := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	must(err)
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, "shop.db")
	db, err := repository.Open(repository.Config{File: file}, nil, shopSchema, queue.Schema())
	must(err)
	defer db.Close()

	must(place(ctx, db, Order{7, "north"}))
	must(ship(ctx, file))

	shipments, err := repository.New[Order](db, "example_shipments")
	must(err)
	fmt.Println(shipments.FindByID(ctx, 7))
	// Output: {7 north} <nil>
}
