package topologytest

import (
	"testing"

	"github.com/upspout/upspout/topology"
)

// RunBolt builds a bolt of type B by injection, gives it the inputs, flushes and closes it, and returns what it
// emitted. A dead letter fails the test: to look at those, use [New].
func RunBolt[B topology.Bolt[In, Out], In, Out any](tb testing.TB, constructor any, inputs []In, opts ...Option) []Out {
	tb.Helper()
	t, source := withInput[In]()
	topology.AddBolt[B](t, "bolt", constructor).From(source)
	h := New(tb, t, opts...)
	out := Capture[Out](h, "bolt")
	Feed[In](h, "input").Send(inputs...)
	h.Finish()
	return out.Values()
}

// RunSink builds a sink of type S by injection, has it write the inputs, and closes it. It returns the harness, for its
// Services and DeadLetters.
func RunSink[S topology.Sink[In], In any](tb testing.TB, constructor any, inputs []In, opts ...Option) *Harness {
	tb.Helper()
	t, source := withInput[In]()
	topology.AddSink[S](t, "sink", constructor).From(source)
	h := New(tb, t, opts...)
	Feed[In](h, "input").Send(inputs...)
	h.Finish()
	return h
}

// RunSpout builds a spout of type S by injection, reads it to its end, acks and closes it, and returns what it emitted.
func RunSpout[S topology.Spout[T], T any](tb testing.TB, constructor any, opts ...Option) []T {
	tb.Helper()
	t := topology.New("test")
	topology.AddSpout[S](t, "spout", constructor)
	h := New(tb, t, opts...)
	out := Capture[T](h, "spout")
	h.Finish()
	return out.Values()
}

// withInput returns a topology whose spout "input" is there to be fed.
func withInput[T any]() (*topology.Topology, topology.Input[T]) {
	t := topology.New("test")
	return t, topology.Shuffle(topology.AddSpoutFunc[T](t, "input", nil))
}
