package enginetest

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/upspout/upspout/topology"
)

// The cases' tuples are events too, so that a sink can record them as they are.
type (
	source  = topology.Source[event]
	emitter = topology.Emitter[event]
	input   = topology.Input[event]
)

// builder adds one case's components to the topology.
type builder struct {
	topology *topology.Topology
	name     string
}

// scriptedSpout calls next, and records its acks and its Close.
type scriptedSpout struct {
	probe
	next func(ctx context.Context, p probe, out *source) error
}

func (s *scriptedSpout) Next(ctx context.Context, out *source) error {
	return s.next(ctx, s.probe, out)
}

func (s *scriptedSpout) Ack(_ context.Context, ids []uint64) error {
	events := make([]event, len(ids))
	for i, id := range ids {
		events[i].N = int(id)
	}
	return s.record("ack", events...)
}

func (s *scriptedSpout) Close(context.Context) error { return s.closed() }

func (p probe) closed() error { return p.record("close", event{Text: p.task.Component()}) }

type step = func(ctx context.Context, p probe, out *source) error

// spout adds a spout whose tasks each take the steps, one for each call of Next, and then end.
func (b builder) spout(name string, steps ...step) *topology.SpoutNode[event] {
	return topology.AddSpout[*scriptedSpout](b.topology, b.name+"-"+name, func(j journal, t *topology.Task) *scriptedSpout {
		left := steps
		return &scriptedSpout{probe{j, t}, func(ctx context.Context, p probe, out *source) error {
			if len(left) == 0 {
				return io.EOF
			}
			err := left[0](ctx, p, out)
			if ctx.Err() == nil || err == nil {
				left = left[1:]
			}
			return err
		}}
	})
}

// count emits the numbers from first up to end, each with itself as its id.
func count(first, end int) step {
	return func(_ context.Context, _ probe, out *source) error {
		for n := first; n < end; n++ {
			out.Emit(event{N: n}, uint64(n))
		}
		return nil
	}
}

// say emits texts, numbered from 0.
func say(texts ...string) step {
	return func(_ context.Context, _ probe, out *source) error {
		for n, text := range texts {
			out.Emit(event{Text: text, N: n}, uint64(n))
		}
		return nil
	}
}

// after blocks until a gate opens. One that never does keeps the source from ending.
func after(gate string) step {
	return func(ctx context.Context, p probe, _ *source) error { return p.await(ctx, gate) }
}

// script is what one task of a bolt does.
type script struct {
	execute func(ctx context.Context, in event, out *emitter) error
	tick    func() error
	flush   func(out *emitter) error
}

type scriptedBolt struct {
	probe
	script
}

func (s *scriptedBolt) Execute(ctx context.Context, in event, out *emitter) error {
	return s.execute(ctx, in, out)
}

func (s *scriptedBolt) Tick(context.Context, time.Time, *emitter) error { return s.tick() }

func (s *scriptedBolt) Flush(_ context.Context, out *emitter) error {
	if s.flush == nil {
		return nil
	}
	return s.flush(out)
}

func (s *scriptedBolt) Close(context.Context) error { return s.closed() }

// bolt adds a bolt. Each task calls newScript, so what that captures is the task's own.
func (b builder) bolt(name string, newScript func(probe) script, from ...input) *topology.BoltNode[event, event] {
	return topology.AddBolt[*scriptedBolt](b.topology, b.name+"-"+name, func(j journal, t *topology.Task) *scriptedBolt {
		return &scriptedBolt{probe{j, t}, newScript(probe{j, t})}
	}).From(from...)
}

// executing is the script of a bolt that keeps no state.
func executing(f func(ctx context.Context, p probe, in event, out *emitter) error) func(probe) script {
	return func(p probe) script {
		return script{execute: func(ctx context.Context, in event, out *emitter) error { return f(ctx, p, in, out) }}
	}
}

var identity = executing(func(_ context.Context, _ probe, in event, out *emitter) error {
	out.Emit(in)
	return nil
})

// sink adds a sink that records its tuples under its own name, unless before fails.
func (b builder) sink(name string, before func(context.Context, probe, []event) error, from ...input) *topology.SinkNode[event] {
	return topology.AddSink[topology.SinkFunc[event]](b.topology, b.name+"-"+name, func(j journal, t *topology.Task) topology.SinkFunc[event] {
		return func(ctx context.Context, batch []event) error {
			if before != nil {
				if err := before(ctx, probe{j, t}, batch); err != nil {
					return err
				}
			}
			return probe{j, t}.record(name, slices.Clone(batch)...)
		}
	}).From(from...)
}

// gated is a sink's wait for a gate.
func gated(gate string) func(context.Context, probe, []event) error {
	return func(ctx context.Context, p probe, batch []event) error {
		if err := p.record("reached", event{N: len(batch)}); err != nil {
			return err
		}
		return p.await(ctx, gate)
	}
}
