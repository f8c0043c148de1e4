package workload

import (
	"context"
	"fmt"

	"github.com/upspout/upspout/topology"
)

// AddLayers adds the shape's bolts behind a source, and returns the stream of the last.
func (s Shape[T]) AddLayers(t *topology.Topology, stream topology.Stream[T]) topology.Stream[T] {
	for i, l := range s.Layers {
		input := topology.Shuffle(stream)
		if l.Key != nil {
			input = topology.Fields(stream, l.Key)
		} else if l.All {
			input = topology.All(stream)
		}
		stream = topology.AddBolt[*layerBolt[T]](t, fmt.Sprint("layer", i), func() *layerBolt[T] { return &layerBolt[T]{Layer: l} }).
			Executors(max(l.Width, 1)).From(input)
	}
	return stream
}

type layerBolt[T any] struct {
	Layer[T]
	retrying bool
	values   []T
	held     []topology.Held
}

func (b *layerBolt[T]) Execute(ctx context.Context, in T, out *topology.Emitter[T]) error {
	if b.Work != nil {
		err := b.Work(in, b.retrying)
		if b.retrying = err != nil; b.retrying {
			return err
		}
	}
	if b.Hold == 0 {
		out.Emit(in)
		return nil
	}
	if b.values, b.held = append(b.values, in), append(b.held, out.Hold()); len(b.held) == b.Hold {
		return b.Flush(ctx, out)
	}
	return nil
}

func (b *layerBolt[T]) Flush(_ context.Context, out *topology.Emitter[T]) error {
	for i, h := range b.held {
		out.EmitFrom(b.values[i], h)
		h.Done()
	}
	b.values, b.held = b.values[:0], b.held[:0]
	return nil
}
