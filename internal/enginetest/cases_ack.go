package enginetest

import (
	"context"
	"errors"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/topology"
)

// joining holds inputs until it has n, and then emits one tuple that is anchored to them all.
func joining(n int) func(probe) script {
	return func(p probe) script {
		var held []topology.Held
		return script{execute: func(_ context.Context, in event, out *emitter) error {
			if held = append(held, out.Hold()); len(held) == n {
				out.EmitFrom(event{N: n}, held...)
				for _, h := range held {
					h.Done()
				}
				held = nil
			}
			return p.record("held", in)
		}}
	}
}

func fanOut(n int) func(probe) script {
	return executing(func(_ context.Context, _ probe, in event, out *emitter) error {
		for range n {
			out.Emit(in)
		}
		return nil
	})
}

var ackCases = []testCase{{
	name: "join", about: "a join across two spouts acks each once, after what it emitted is done",
	build: func(b builder) {
		twice := b.bolt("twice", fanOut(2), topology.Shuffle(b.spout("a", count(0, 1), after("never"))))
		often := b.bolt("often", fanOut(4), topology.Shuffle(b.spout("b", after("b"), count(1, 2), after("never"))))
		b.sink("got", gated("sink"), topology.Shuffle(b.bolt("join", joining(3), topology.Shuffle(twice), topology.Shuffle(often))))
	},
	check: func(o observer) {
		o.await("held", 2)
		require.Empty(o, o.events("ack"))
		o.open("b")
		o.await("held", 6)
		o.await("reached", 1)
		require.Empty(o, o.events("ack"))
		o.open("sink")
		o.allAcked(2)
	},
}, {
	name: "branch", about: "a message that takes two branches is acked when both are done",
	build: func(b builder) {
		numbers := topology.Shuffle(b.spout("numbers", count(0, 1), after("second"), count(1, 2), after("never")))
		left, right := b.bolt("left", identity, numbers), b.bolt("right", identity, numbers)
		b.bolt("join", joining(4), topology.Shuffle(left), topology.Shuffle(right))
	},
	check: func(o observer) {
		o.await("held", 2)
		require.Empty(o, o.events("ack"))
		o.open("second")
		o.allAcked(2)
	},
}, {
	name: "lone", about: "a tuple leaves and is acked although Next then blocks",
	build: func(b builder) {
		spout := b.spout("numbers", func(ctx context.Context, p probe, out *source) error {
			return errors.Join(count(0, 3)(ctx, p, out), p.await(ctx, "acked"))
		})
		b.sink("got", nil, topology.Shuffle(b.bolt("pass", identity, topology.Shuffle(spout))))
	},
	check: func(o observer) {
		o.allAcked(3)
		o.open("acked")
	},
}, {
	name: "early", about: "a tuple leaves although the next Execute blocks",
	build: func(b builder) {
		slow := b.bolt("slow", executing(func(ctx context.Context, p probe, in event, out *emitter) error {
			out.Emit(in)
			if in.N == 2 {
				return p.await(ctx, "arrived")
			}
			return nil
		}), topology.Shuffle(b.spout("numbers", count(0, 5))))
		b.sink("got", nil, topology.Shuffle(slow))
	},
	check: func(o observer) {
		require.Equal(o, upTo(3), numbers(o.await("got", 3)))
		o.open("arrived")
		o.allAcked(5)
	},
}, {
	name: "flush", about: "100,000 inputs held until Flush are acked after it",
	build: func(b builder) {
		total := b.bolt("total", func(p probe) script {
			var held []topology.Held
			return script{
				execute: func(_ context.Context, _ event, out *emitter) error {
					held = append(held, out.Hold())
					return nil
				},
				flush: func(out *emitter) error {
					out.EmitFrom(event{N: len(held)}, held...)
					for _, h := range held {
						h.Done()
					}
					return nil
				},
			}
		}, topology.Shuffle(b.spout("numbers", count(0, 100_000))))
		b.sink("got", gated("sink"), topology.Shuffle(total))
	},
	check: func(o observer) {
		o.await("reached", 1)
		require.Empty(o, o.events("ack"))
		o.open("sink")
		o.allAcked(100_000)
		require.Equal(o, []int{100_000}, numbers(o.events("got")))
	},
}, {
	name: "async", about: "other goroutines emit from held inputs, and settle or fail them",
	build: func(b builder) {
		async := b.bolt("async", func(probe) script {
			calls := map[int]int{}
			return script{execute: func(_ context.Context, in event, out *emitter) error {
				calls[in.N]++
				held, first := out.Hold(), calls[in.N] == 1
				go func() {
					switch {
					case in.N == 7:
						held.Fail(errors.New("always"))
					case in.N%10 == 0 && first:
						held.Fail(errors.New("once"))
					default:
						out.EmitFrom(in, held)
						held.Done()
					}
				}()
				return nil
			}}
		}, topology.Shuffle(b.spout("numbers", count(0, 200))))
		b.sink("got", nil, topology.Shuffle(async))
	},
	check: func(o observer) {
		o.allAcked(200)
		require.Equal(o, append(upTo(7), upTo(200)[8:]...), sortedNumbers(o.events("got")))
		require.Len(o, o.letters(), 1)
		require.Equal(o, 3, o.letters()[0].Attempts)
	},
}}
