package table

import (
	"github.com/upspout/upspout/components/internal/queuespout"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/repository/queue"
	"github.com/upspout/upspout/topology"
)

// SpoutConfig is the keys under a queue spout's name.
type SpoutConfig struct {
	Queue string `help:"the name of the queue" validate:"required"`
	queue.Options
}

// AddSpout adds a spout that emits the values of a [queue.Queue], by default the one that has the spout's name.
// An item is deleted once its tuple is acked, and one that is not a T becomes a dead letter.
//
// Any number of tasks and processes may read one queue. To keep the order of a key's items, group by that key.
func AddSpout[T any](t *topology.Topology, name string) *topology.SpoutNode[T] {
	return addSpout(t, name, func(item queue.Item[T]) T { return item.Value })
}

// AddItemSpout is [AddSpout] with each value's key and receipt, so that a sink can call [queue.Complete].
func AddItemSpout[T any](t *topology.Topology, name string) *topology.SpoutNode[queue.Item[T]] {
	return addSpout(t, name, queuespout.Whole[T])
}

func addSpout[T, Out any](t *topology.Topology, name string, tuple func(queue.Item[T]) Out) *topology.SpoutNode[Out] {
	construct := func(config SpoutConfig, db *repository.DB) (*queuespout.Spout[T, Out], error) {
		return queuespout.New(db, config.Queue, config.Options, tuple)
	}
	return topology.AddSpout[*queuespout.Spout[T, Out]](t, name, construct).
		With(di.Import(queue.Module), di.Config(name, SpoutConfig{Queue: name, Options: queue.DefaultOptions()}))
}
