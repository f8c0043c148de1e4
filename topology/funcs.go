package topology

import "context"

// SpoutFunc is a function that serves as a [Spout].
type SpoutFunc[T any] func(ctx context.Context, out *Source[T]) error

// Next calls f.
func (f SpoutFunc[T]) Next(ctx context.Context, out *Source[T]) error { return f(ctx, out) }

// BoltFunc is a function that serves as a [Bolt].
type BoltFunc[In, Out any] func(ctx context.Context, in In, out *Emitter[Out]) error

// Execute calls f.
func (f BoltFunc[In, Out]) Execute(ctx context.Context, in In, out *Emitter[Out]) error {
	return f(ctx, in, out)
}

// SinkFunc is a function that serves as a [Sink].
type SinkFunc[In any] func(ctx context.Context, batch []In) error

// Write calls f.
func (f SinkFunc[In]) Write(ctx context.Context, batch []In) error { return f(ctx, batch) }

// AddSpoutFunc adds a spout that needs no services. All its tasks share f.
func AddSpoutFunc[T any](t *Topology, name string, f SpoutFunc[T]) *SpoutNode[T] {
	return AddSpout[SpoutFunc[T]](t, name, func() SpoutFunc[T] { return f })
}

// AddBoltFunc adds a bolt that needs no services. All its tasks share f.
func AddBoltFunc[In, Out any](t *Topology, name string, f BoltFunc[In, Out]) *BoltNode[In, Out] {
	return AddBolt[BoltFunc[In, Out]](t, name, func() BoltFunc[In, Out] { return f })
}

// AddSinkFunc adds a sink that needs no services. All its tasks share f.
func AddSinkFunc[In any](t *Topology, name string, f SinkFunc[In]) *SinkNode[In] {
	return AddSink[SinkFunc[In]](t, name, func() SinkFunc[In] { return f })
}
