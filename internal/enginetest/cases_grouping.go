package enginetest

import (
	"context"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/topology"
)

// tally emits each text with how often its task has seen it.
func tally(probe) script {
	seen := map[string]int{}
	return script{execute: func(_ context.Context, in event, out *emitter) error {
		seen[in.Text]++
		out.Emit(event{Text: in.Text, N: seen[in.Text]})
		return nil
	}}
}

var groupingCases = []testCase{{
	name: "basic", about: "fields count each key in one place, and global keeps the order",
	build: func(b builder) {
		words := b.spout("words", say("oak", "elm", "ash", "oak"))
		b.sink("keyed", nil, topology.Shuffle(b.bolt("count", tally, topology.Fields(words, byText)).Tasks(4)))
		b.sink("global", nil, topology.Global(words)).Tasks(3)
	},
	check: func(o observer) {
		o.allAcked(4)
		require.ElementsMatch(o, []event{{0, "oak", 1}, {0, "oak", 2}, {0, "elm", 1}, {0, "ash", 1}}, o.events("keyed"))
		require.Equal(o, []event{{0, "oak", 0}, {0, "elm", 1}, {0, "ash", 2}, {0, "oak", 3}}, o.events("global"))
	},
}, {
	name: "all", about: "all reaches each of 6 tasks on 3 executors once",
	build: func(b builder) { b.sink("got", nil, topology.All(b.spout("one", count(0, 1)))).Executors(3).Tasks(6) },
	check: func(o observer) {
		o.allAcked(1)
		require.ElementsMatch(o, []event{{Task: 0}, {Task: 1}, {Task: 2}, {Task: 3}, {Task: 4}, {Task: 5}}, o.events("got"))
	},
}, {
	name: "senders", about: "4 senders agree on each key's task",
	build: func(b builder) {
		words := b.spout("words", say(slices.Repeat([]string{"a", "b"}, 6)...)).Executors(2).Tasks(4)
		b.sink("got", nil, topology.Shuffle(b.bolt("count", tally, topology.Fields(words, byText)).Executors(2).Tasks(6)))
	},
	check: func(o observer) {
		o.await("ack", 48)
		counts := groupBy(o.events("got"), byText)
		require.Equal(o, upTo(25)[1:], numbers(counts["a"]))
		require.Equal(o, upTo(25)[1:], numbers(counts["b"]))
	},
}, {
	name: "shuffle", about: "shuffle and none give exactly equal shares",
	build: func(b builder) {
		numbers := b.spout("numbers", count(0, 30_000))
		b.sink("shuffled", nil, topology.Shuffle(numbers)).Executors(2).Tasks(6)
		b.sink("none", nil, topology.None(numbers)).Tasks(6)
		b.sink("near", nil, topology.LocalOrShuffle(numbers)).Executors(2)
	},
	check: func(o observer) {
		o.allAcked(30_000)
		for _, sink := range []string{"shuffled", "none"} {
			shares := groupBy(o.events(sink), byTask)
			for task := range 6 {
				require.Len(o, shares[task], 5000)
				require.True(o, slices.IsSorted(numbers(shares[task])))
			}
		}
		require.Equal(o, upTo(30_000), sortedNumbers(o.events("near")))
	},
}, {
	name: "partial", about: "partial key alternates a key between two tasks",
	build: func(b builder) {
		b.sink("got", nil, topology.PartialKey(b.spout("keys", say("key1", "key1", "key1")), byText)).Tasks(6)
	},
	check: func(o observer) {
		o.allAcked(3)
		got := groupBy(o.events("got"), byNumber)
		require.Equal(o, got[0][0].Task, got[2][0].Task)
		require.NotEqual(o, got[0][0].Task, got[1][0].Task)
	},
}, {
	name: "chosen", about: "direct and custom groupings reach the tasks that they name",
	build: func(b builder) {
		numbers := b.spout("numbers", count(0, 4))
		b.sink("direct", nil, topology.Direct(numbers, byNumber)).Tasks(3)
		b.sink("custom", nil, topology.Custom(numbers, func(int) topology.Chooser[event] {
			return func(e event, chosen []int) []int { return append(chosen, upTo(e.N)...) }
		})).Tasks(3)
	},
	check: func(o observer) {
		o.allAcked(4)
		require.ElementsMatch(o, []event{{0, "", 0}, {1, "", 1}, {2, "", 2}}, o.events("direct"))
		require.Equal(o, []int{1, 2, 2, 3, 3, 3}, sortedNumbers(o.events("custom")))
		require.Len(o, o.letters(), 1)
		require.Contains(o, o.letters()[0].Error, "chose task 3, but the tasks are 0 to 2")
	},
}, {
	name: "braid", about: "two selections of one stream reach a task in the order of their emitting",
	build: func(b builder) {
		halves := func(s topology.Stream[event]) (inputs []input) {
			for rest := range 2 {
				half := topology.Select(s, func(e event) (event, bool) { return e, e.N%2 == rest })
				inputs = append(inputs, topology.Fields(half, func(e event) int { return e.N / 1000 }))
			}
			return inputs
		}
		pass := b.bolt("pass", identity, halves(b.spout("numbers", count(0, 5000)))...).Tasks(2)
		b.sink("got", nil, halves(pass)...).Tasks(3)
	},
	check: func(o observer) {
		o.allAcked(5000)
		for key, got := range groupBy(o.events("got"), func(e event) int { return e.N / 1000 }) {
			require.Equal(o, upTo(1000 * (key + 1))[1000*key:], numbers(got))
		}
		require.Len(o, o.events("got"), 5000)
	},
}, {
	name: "select", about: "select splits a stream, and joins streams of two types",
	build: func(b builder) {
		numbers := b.spout("numbers", count(0, 6))
		odd := topology.Select(numbers, func(e event) (int, bool) { return e.N, e.N%2 == 1 })
		even := topology.Select(numbers, func(e event) (event, bool) { return e, e.N%2 == 0 })
		tens := topology.AddBoltFunc(b.topology, b.name+"-tens", func(_ context.Context, n int, out *topology.Emitter[float64]) error {
			out.Emit(float64(10 * n))
			return nil
		}).From(topology.Shuffle(odd))
		back := topology.Select(tens, func(f float64) (event, bool) { return event{N: int(f)}, true })
		b.sink("got", nil, topology.Shuffle(even), topology.Shuffle(back))
	},
	check: func(o observer) {
		o.allAcked(6)
		require.Equal(o, []int{0, 2, 4, 10, 30, 50}, sortedNumbers(o.events("got")))
	},
}}
