package enginetest

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/topology"
)

var flowCases = []testCase{{
	name: "queued", about: "time in a queue does not count against a timeout",
	build: func(b builder) {
		b.bolt("slow", executing(func(ctx context.Context, p probe, in event, _ *emitter) error {
			time.Sleep(50 * time.Millisecond)
			if deadline, _ := ctx.Deadline(); time.Until(deadline) > 2*time.Second {
				return topology.Reject(context.DeadlineExceeded)
			}
			return cmp.Or(ctx.Err(), p.record("ran", in))
		}), topology.Shuffle(b.spout("numbers", count(0, 200)))).Timeout(2 * time.Second)
	},
	check: func(o observer) {
		o.allAcked(200)
		require.Equal(o, upTo(200), numbers(o.events("ran")))
		require.Empty(o, o.letters())
	},
}, {
	name: "timeout", about: "a call that outlasts its timeout is retried, and then a dead letter",
	build: func(b builder) {
		b.bolt("hangs", executing(func(ctx context.Context, _ probe, _ event, _ *emitter) error {
			<-ctx.Done()
			return ctx.Err()
		}), topology.Shuffle(b.spout("numbers", count(0, 1)))).Timeout(20 * time.Millisecond)
	},
	check: func(o observer) {
		o.allAcked(1)
		require.Len(o, o.letters(), 1)
		require.Equal(o, 3, o.letters()[0].Attempts)
		require.Contains(o, o.letters()[0].Error, "timeout of 20ms")
	},
}, {
	name: "stalls", about: "a sink that stalls 100 times loses nothing, and keeps to its batch size",
	build: func(b builder) {
		pass := b.bolt("pass", identity, topology.Shuffle(b.spout("numbers", count(0, 10_000))))
		b.sink("got", func(_ context.Context, p probe, batch []event) error {
			time.Sleep(5 * time.Millisecond)
			return p.record("size", event{N: len(batch)})
		}, topology.Shuffle(pass)).Batch(100, 0)
	},
	check: func(o observer) {
		o.allAcked(10_000)
		require.Equal(o, upTo(10_000), numbers(o.events("got")))
		require.LessOrEqual(o, slices.Max(numbers(o.events("size"))), 100)
	},
}, {
	name: "stuck", about: "a blocked bolt fails health and gets one tick, while another gets all of its own",
	build: func(b builder) {
		numbers := topology.Shuffle(b.spout("numbers", count(0, 1), after("never")))
		b.bolt("free", func(p probe) script {
			return script{execute: identity(p).execute, tick: func() error { return p.record("tick", event{}) }}
		}, numbers).TickEvery(100 * time.Millisecond)
		b.bolt("blocked", func(p probe) script {
			var freed time.Time
			return script{
				execute: func(ctx context.Context, _ event, _ *emitter) error {
					defer func() { freed = time.Now() }()
					return p.await(ctx, "free")
				},
				tick: func() error {
					if freed.IsZero() {
						return nil
					}
					return p.record("late", event{N: int(time.Since(freed).Milliseconds())})
				},
			}
		}, numbers).TickEvery(100 * time.Millisecond)
	},
	check: func(o observer) {
		o.awaitComplaint(`bolt "stuck-blocked" task 0`, "stuck in one call for")
		o.await("tick", 50)
		o.open("free")
		o.allAcked(1)
		// One tick has waited, and the next may be due at any moment. However late the timer is served, the fifth
		// comes a whole period on.
		require.GreaterOrEqual(o, o.await("late", 5)[4].N, 100)
	},
}}
