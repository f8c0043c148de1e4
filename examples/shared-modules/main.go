// Command shared-modules runs two topologies in one binary. They name the same module, so they share its services and
// one connection pool. Both store users in example_users, and one has a stricter filter of its own.
//
// Both call their spout "input", so its keys are web.input.path and partners.input.path.
package main

import (
	_ "embed"

	"github.com/upspout/upspout/app"
	"github.com/upspout/upspout/components/file"
	"github.com/upspout/upspout/components/users"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/services"
	"github.com/upspout/upspout/topology"
)

// The samples hold made-up rows.
var (
	//go:embed web.csv
	webSample []byte
	//go:embed partners.csv
	partnersSample []byte
)

func signups(name string, sample []byte, filterOptions ...di.Option) *topology.Topology {
	t := topology.New(name, services.Module)
	rows := file.AddSpout[repository.User](t, "input", file.Default(name+".csv", sample))
	kept := topology.AddBolt[*users.FilterBolt](t, "filter", users.NewFilterBolt).
		With(filterOptions...).From(topology.Fields(rows, users.ID))
	topology.AddSink[*users.StoreBolt](t, "store", users.NewStoreBolt).From(topology.Fields(kept, users.ID))
	return t
}

func main() {
	web := signups("web", webSample)
	partners := signups("partners", partnersSample,
		di.Config("strict", services.FilterConfig{MinAge: 21, BlockedDomains: []string{"spam.example"}}),
		di.Provide(services.NewFilterService),
	)
	app.Main(web, partners)
}
