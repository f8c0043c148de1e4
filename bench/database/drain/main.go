// Command drain discards the items of the queue "jobs". The suite "memory" measures it.
package main

import (
	"context"

	"github.com/upspout/upspout/app"
	"github.com/upspout/upspout/components/table"
	"github.com/upspout/upspout/topology"
)

func main() {
	t := topology.New("drain")
	topology.AddSinkFunc(t, "discard", func(context.Context, []struct{}) error { return nil }).
		From(topology.Shuffle(table.AddSpout[struct{}](t, "jobs")))
	app.Main(t)
}
