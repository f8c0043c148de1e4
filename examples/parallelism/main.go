// Command parallelism shows how workers, executors and tasks relate: 2 workers share 10 executors, which run 12 tasks.
//
//	go run ./examples/parallelism graph
//	go run ./examples/parallelism
package main

import (
	"context"
	"io"
	"sync/atomic"

	"go.uber.org/zap"

	"github.com/upspout/upspout/app"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/topology"
)

var module = di.NewModule("parallelism",
	di.Config("numbers", NumbersConfig{Count: 600}),
	di.Service("census", NewCensus),
)

// Census counts the tasks that share one container: all of them in one process, and half of them in each Storm worker.
type Census struct{ tasks atomic.Int64 }

// NewCensus runs once for each container.
func NewCensus(log *zap.Logger) *Census {
	log.Info("container booted")
	return new(Census)
}

func (c *Census) join(task *topology.Task) {
	task.Logger().Info("task started", zap.Int("of", task.Count()), zap.Int64("tasksInContainer", c.tasks.Add(1)))
}

// NumbersConfig is the keys under "numbers".
type NumbersConfig struct {
	Count int `validate:"gte=0" help:"how many numbers the spout's tasks emit between them"`
}

// NumberSpout emits its task's share of the numbers.
type NumberSpout struct{ next, step, end int }

// NewNumberSpout learns its share from its task.
func NewNumberSpout(config NumbersConfig, census *Census, task *topology.Task) *NumberSpout {
	census.join(task)
	return &NumberSpout{next: task.Index(), step: task.Count(), end: config.Count}
}

// Next emits one number.
func (s *NumberSpout) Next(_ context.Context, out *topology.Source[int]) error {
	if s.next >= s.end {
		return io.EOF
	}
	out.Emit(s.next, uint64(s.next))
	s.next += s.step
	return nil
}

// PassBolt passes numbers on, and says at the end how many its task had.
type PassBolt struct {
	log  *zap.Logger
	seen int
}

// NewPassBolt is given a logger that names its task.
func NewPassBolt(census *Census, task *topology.Task, log *zap.Logger) *PassBolt {
	census.join(task)
	return &PassBolt{log: log}
}

// Execute needs no lock, since a task's methods never run at once.
func (b *PassBolt) Execute(_ context.Context, n int, out *topology.Emitter[int]) error {
	b.seen++
	out.Emit(n)
	return nil
}

// Flush reports.
func (b *PassBolt) Flush(context.Context, *topology.Emitter[int]) error {
	b.log.Info("task finished", zap.Int("seen", b.seen))
	return nil
}

func newTopology() *topology.Topology {
	t := topology.New("parallelism", module).Workers(2)
	t1 := topology.AddSpout[*NumberSpout](t, "T1", NewNumberSpout).Executors(2)
	t2 := topology.AddBolt[*PassBolt](t, "T2", NewPassBolt).Executors(2).Tasks(4).From(topology.Shuffle(t1))
	topology.AddBolt[*PassBolt](t, "T3", NewPassBolt).Executors(6).From(topology.Shuffle(t2))
	return t
}

func main() { app.Main(newTopology()) }
