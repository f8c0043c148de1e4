// Command jobs has one job of each kind. Start it on any number of machines: each fire time makes one run, whose work
// they share.
//
//	go run ./examples/jobs                                    one process, on SQLite
//	go run ./examples/jobs --database.url postgres://...      one node of several
//	go run ./examples/jobs --database.url postgres://... --zookeeper.servers HOST:2181
//	go run ./examples/jobs jobs list                          also run, pause, resume, history and next
package main

import (
	"embed"

	"github.com/upspout/upspout/app"
	"github.com/upspout/upspout/components/jobs"
	"github.com/upspout/upspout/components/jobs/election"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/topology"
)

//go:embed migrations
var migrations embed.FS

var billing = di.NewModule("billing",
	di.Import(repository.Module),
	repository.Migrations("example_billing", migrations),
	di.Provide(func(db *repository.DB) (*Invoices, error) { return repository.New[Invoice](db, "example_invoices") }),
	di.Provide(func(db *repository.DB) (*Totals, error) { return repository.New[Total](db, "example_revenue") }),
)

func main() {
	t := topology.New("billing", billing, election.Module)
	jobs.AddSimple[*Backlog](t, "backlog", NewBacklog, jobs.Config{
		Cron: "0/5 * * * * ?", Group: "reports", Description: "logs how many invoices are unsent",
	})
	jobs.AddDistributed[*Bill](t, "bill", NewBill, jobs.Config{
		Cron: "0/15 * * * * ?", Group: "invoices", Description: "writes each customer an invoice", Transactional: true,
	})
	jobs.AddStreaming[*Send](t, "send", NewSend, jobs.Config{
		Cron: "0/20 * * * * ?", Group: "invoices", Description: "marks the unsent invoices as sent",
	})
	jobs.AddMapReduce[*Revenue](t, "revenue", NewRevenue, jobs.Config{
		Cron: "0/20 * * * * ?", Group: "reports", Description: "adds up all invoices",
	})
	app.Main(t)
}
