package engine

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/local"
)

// channelSize is the buffer of the plain-channel baselines: of 256 to 16,384, the fastest on pipeline and wordcount.
const channelSize = 16_384

// generator is a spout that emits one tuple for each call, and counts its acks.
type generator[T any] struct {
	next, end int
	tuple     func(int) T
	acked     *atomic.Int64
}

func (g *generator[T]) Next(_ context.Context, out *topology.Source[T]) error {
	if g.next == g.end {
		return io.EOF
	}
	out.Emit(g.tuple(g.next), uint64(g.next))
	g.next++
	return nil
}

func (g *generator[T]) Ack(_ context.Context, ids []uint64) error {
	g.acked.Add(int64(len(ids)))
	return nil
}

// trial is one run of a topology whose spout emits n tuples.
type trial struct {
	*topology.Topology
	n              int
	acked, counted atomic.Int64
}

func newTrial[T any](n int, tuple func(int) T) (*trial, topology.Stream[T]) {
	t := &trial{Topology: topology.New("bench", filterModule), n: n}
	return t, topology.AddSpout[*generator[T]](t.Topology, "source", func() *generator[T] {
		return &generator[T]{end: n, tuple: tuple, acked: &t.acked}
	})
}

// addCounter adds a sink that counts into t.counted.
func addCounter[T any](t *trial, name string, from topology.Input[T]) *topology.SinkNode[T] {
	return topology.AddSinkFunc(t.Topology, name, func(_ context.Context, batch []T) error {
		t.counted.Add(int64(len(batch)))
		return nil
	}).From(from)
}

func (t *trial) run(ctx context.Context, want int, opts ...local.Option) error {
	return errors.Join(local.Run(ctx, t.Topology, opts...), t.check(want))
}

// check returns an error unless all was acked, and want tuples were counted.
func (t *trial) check(want int) error {
	return errors.Join(
		harness.Expect("acks", t.acked.Load(), int64(t.n)),
		harness.Expect("tuples counted", t.counted.Load(), int64(want)),
	)
}

// produce is the first stage of a plain-channel baseline.
func produce[T any](n int, tuple func(int) T) <-chan T {
	out := make(chan T, channelSize)
	go func() {
		defer close(out)
		for i := range n {
			out <- tuple(i)
		}
	}()
	return out
}
