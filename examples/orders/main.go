// Command orders reads orders from Kafka and looks up each one's customer. It stores those that pass in two tables, in
// one transaction, and sends the others to a side output.
//
//	go run ./examples/orders --orders.brokers localhost:9092
//
// The topic is "orders", and orders.jsonl holds some records for it.
package main

import (
	"embed"

	"github.com/upspout/upspout/app"
	"github.com/upspout/upspout/components/kafka"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/topology"
)

//go:embed migrations
var migrations embed.FS

var module = di.NewModule("orders",
	di.Import(repository.Module),
	repository.Migrations("example-orders", migrations),
	di.Provide(repositoryOf[Customer]("example_customers")),
	di.Provide(repositoryOf[OrderRow]("example_orders")),
	di.Provide(repositoryOf[LineRow]("example_order_lines")),
	di.Provide(repositoryOf[Reject]("example_order_rejects")),
)

func repositoryOf[T any](table string) func(*repository.DB) (*repository.Repository[T], error) {
	return func(db *repository.DB) (*repository.Repository[T], error) { return repository.New[T](db, table) }
}

func main() {
	t := topology.New("shop", module)
	orders := kafka.AddSpout[Order](t, "orders")
	checked := topology.AddBolt[*CheckBolt](t, "check", NewCheckBolt).
		Executors(4).From(topology.Fields(orders, func(o Order) int64 { return o.ID }))
	topology.AddSink[*StoreSink](t, "store", NewStoreSink).From(topology.Shuffle(topology.Select(checked, accepted)))
	topology.AddSink[*RejectSink](t, "rejects", NewRejectSink).From(topology.Shuffle(topology.Select(checked, rejected)))
	app.Main(t)
}
