package enginetest

import (
	"cmp"
	"context"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/topology"
)

// untilStopped is a step that tells the case's other components when the context of Next has been cancelled.
func untilStopped(ctx context.Context, p probe, _ *source) error {
	if err := p.record("idle", event{}); err != nil {
		return err
	}
	<-ctx.Done()
	return cmp.Or(appendLines[event](p.journal, p.file("stopped.gate")), ctx.Err())
}

var stopCases = []testCase{{
	name: "drain", about: "a stop finishes 500 tuples in flight, and closes each task once",
	build: func(b builder) {
		slow := b.bolt("slow", executing(func(_ context.Context, p probe, in event, out *emitter) error {
			time.Sleep(4 * time.Millisecond)
			out.Emit(in)
			return p.record("ran", in)
		}), topology.Shuffle(b.spout("numbers", after("go"), count(0, 500), untilStopped))).Executors(2)
		b.sink("got", nil, topology.Shuffle(slow))
	},
	beforeStop: func(o observer) {
		o.open("go")
		o.await("ran", 1)
	},
	afterStop: func(o observer) {
		require.Equal(o, upTo(500), sortedNumbers(o.events("ack")))
		require.Equal(o, upTo(500), sortedNumbers(o.events("got")))
		require.ElementsMatch(o, []event{{0, "drain-numbers", 0}, {0, "drain-slow", 0}, {1, "drain-slow", 0}}, o.events("close"))
	},
}, {
	name: "live", about: "a stop leaves the context of a long Execute live, and writes a waiting batch",
	build: func(b builder) {
		long := b.bolt("long", executing(func(ctx context.Context, p probe, in event, out *emitter) error {
			if in.N == 7 {
				if err := cmp.Or(p.record("waiting", in), p.await(ctx, "stopped")); err != nil {
					return err
				}
				time.Sleep(500 * time.Millisecond)
				return ctx.Err()
			}
			out.Emit(in)
			return nil
		}), topology.Shuffle(b.spout("numbers", after("go"), count(0, 8), untilStopped)))
		b.sink("got", nil, topology.Shuffle(long)).Batch(100, 2*time.Second)
	},
	beforeStop: func(o observer) {
		o.open("go")
		o.await("waiting", 1)
		o.await("idle", 1)
	},
	afterStop: func(o observer) {
		require.Equal(o, upTo(8), sortedNumbers(o.events("ack")))
		require.Equal(o, upTo(7), numbers(o.events("got")))
		require.Empty(o, o.letters())
	},
}}
