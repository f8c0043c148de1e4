// Command signups reads users from a file, keeps those that the filter service allows, and upserts them into the table
// example_users. Of the kept rows with one id, the last wins.
//
//	go run ./examples/signups                                   the bundled sample, into SQLite
//	go run ./examples/signups --input.path users.csv            a file with the columns id, name, email and age
//	go run ./examples/signups --database.url postgres://...     into Postgres
package main

import (
	_ "embed"

	"github.com/upspout/upspout/app"
	"github.com/upspout/upspout/components/file"
	"github.com/upspout/upspout/components/users"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/services"
	"github.com/upspout/upspout/topology"
)

// sample holds made-up rows.
//
//go:embed sample.csv
var sample []byte

func main() {
	t := topology.New("signups", services.Module)
	rows := file.AddSpout[repository.User](t, "input", file.Default("sample.csv", sample))
	kept := topology.AddBolt[*users.FilterBolt](t, "filter", users.NewFilterBolt).
		Executors(2).Tasks(4).From(topology.Fields(rows, users.ID))
	topology.AddSink[*users.StoreBolt](t, "store", users.NewStoreBolt).From(topology.Fields(kept, users.ID))
	app.Main(t)
}
