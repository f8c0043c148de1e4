// Command live-rules is signups with the rules module imported, so that an operator can change the filter while it runs.
// With no input.path it offers a few made-up users over and over, and prints each verdict that changes.
//
//	go run ./examples/live-rules                                            follows rules.yaml
//	go run ./examples/live-rules rules put examples/live-rules/under-21.yaml   in a second terminal
//	go run ./examples/live-rules --input.path users.csv --input.follow      filters a growing file
//
// Give each of them --zookeeper.servers to keep the rules in ZooKeeper.
package main

import (
	"github.com/upspout/upspout/app"
	"github.com/upspout/upspout/components/file"
	"github.com/upspout/upspout/components/users"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/services"
	"github.com/upspout/upspout/services/rules"
	"github.com/upspout/upspout/topology"
)

func main() {
	t := topology.New("live-rules", services.Module, rules.Module)
	rows := file.AddSpout[repository.User](t, "input", file.Default("empty.csv", []byte("id,name,email,age\n")))
	sample := topology.AddSpout[*SampleSpout](t, "sample", NewSampleSpout).With(di.Config("input", SampleConfig{}))

	kept := topology.AddBolt[*users.FilterBolt](t, "filter", users.NewFilterBolt).
		Executors(2).Tasks(4).From(topology.Fields(rows, users.ID), topology.Fields(sample, users.ID))
	topology.AddSink[*users.StoreBolt](t, "store", users.NewStoreBolt).From(topology.Fields(kept, users.ID))
	topology.AddSink[*VerdictSink](t, "verdicts", NewVerdictSink).From(topology.Global(sample))
	app.Main(t)
}
