// Command purge empties the table example_users, which examples/signups fills.
//
// Its bolt does not take its service as a parameter. It looks it up by name in Prepare, as a Storm bolt would ask a
// Spring context. A parameter is usually better, since the command check can then vouch for it.
package main

import (
	"context"
	"fmt"
	"io"

	"github.com/upspout/upspout/app"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/services"
	"github.com/upspout/upspout/topology"
)

// Request asks for a purge.
type Request struct{ Reason string }

// PurgeBolt deletes all users at each request, and emits how many there were.
type PurgeBolt struct{ filter *services.FilterService }

// NewPurgeBolt returns a bolt that has no service until it is prepared.
func NewPurgeBolt() *PurgeBolt { return &PurgeBolt{} }

// Prepare looks the service up.
func (b *PurgeBolt) Prepare(_ context.Context, task *topology.Task) (err error) {
	b.filter, err = di.ResolveNamed[*services.FilterService](task, "filterService")
	return err
}

// Execute purges.
func (b *PurgeBolt) Execute(ctx context.Context, _ Request, out *topology.Emitter[int64]) error {
	deleted, err := b.filter.DeleteAll(ctx)
	if err == nil {
		out.Emit(deleted)
	}
	return err
}

func requestOnce(_ context.Context, out *topology.Source[Request]) error {
	out.Emit(Request{Reason: "the program was run"}, 1)
	return io.EOF
}

func report(_ context.Context, counts []int64) error {
	for _, count := range counts {
		if _, err := fmt.Println("users deleted:", count); err != nil {
			return err
		}
	}
	return nil
}

func main() {
	t := topology.New("purge", services.Module)
	requests := topology.AddSpoutFunc(t, "request", requestOnce)
	counts := topology.AddBolt[*PurgeBolt](t, "purge", NewPurgeBolt).From(topology.Shuffle(requests))
	topology.AddSinkFunc(t, "report", report).From(topology.Shuffle(counts))
	app.Main(t)
}
