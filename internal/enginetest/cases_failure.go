package enginetest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/deadletter"
	"github.com/upspout/upspout/topology"
)

// failingAt passes tuples on, but for the one numbered n.
func failingAt(n int, err error) func(probe) script {
	return executing(func(_ context.Context, p probe, in event, out *emitter) error {
		if in.N == n {
			return errors.Join(err, p.record("attempt", in))
		}
		out.Emit(in)
		return nil
	})
}

var failureCases = []testCase{{
	name: "poison", about: "a tuple that always fails gets 3 attempts and a dead letter; its siblings see no duplicate",
	build: func(b builder) {
		numbers := topology.Shuffle(b.spout("numbers", count(0, 100)))
		b.sink("got", nil, topology.Shuffle(b.bolt("picky", failingAt(42, errors.New("no")), numbers)))
		b.sink("sibling", nil, numbers)
	},
	check: func(o observer) {
		o.allAcked(100)
		require.Len(o, o.events("attempt"), 3)
		require.Len(o, o.events("got"), 99)
		require.Equal(o, upTo(100), numbers(o.events("sibling")))
		require.Len(o, o.letters(), 1)
		letter := o.letters()[0]
		require.Equal(o, "poison-picky", letter.Component)
		require.JSONEq(o, `{"Task":0,"Text":"","N":42}`, letter.Payload)
		require.True(o, letter.Replayable)
		require.Equal(o, 3, letter.Attempts)
	},
}, {
	name: "unstored", about: "a message is not acked while its dead letter can't be stored",
	build: func(b builder) {
		picky := b.bolt("picky", failingAt(42, topology.Reject(errors.New("no"))), topology.Shuffle(b.spout("numbers", count(0, 100))))
		b.sink("got", nil, topology.Shuffle(picky))
	},
	check: func(o observer) {
		o.await("got", 99)
		o.awaitComplaint("unstored-picky", "storing a dead letter", "the store is down")
		require.NotContains(o, numbers(o.events("ack")), 42)
		o.open("store")
		o.allAcked(100)
		require.Len(o, o.events("attempt"), 1)
		require.Len(o, o.letters(), 1)
	},
}, {
	name: "mixed", about: "undecodable input and a panic each make a dead letter",
	build: func(b builder) {
		spout := b.spout("numbers", count(0, 1), func(_ context.Context, _ probe, out *source) error {
			out.Reject("one?", 1, errors.New("not a number"))
			return nil
		}, count(2, 4))
		b.sink("got", nil, topology.Shuffle(b.bolt("divide", executing(func(_ context.Context, _ probe, in event, out *emitter) error {
			out.Emit(event{N: 6 / (in.N - 2)})
			return nil
		}), topology.Shuffle(spout))))
	},
	check: func(o observer) {
		o.allAcked(4)
		require.Equal(o, []int{-3, 6}, numbers(o.events("got")))
		letters := o.letters()
		require.Len(o, letters, 2)
		slices.SortFunc(letters, func(a, b deadletter.Letter) int { return a.Attempts - b.Attempts })
		require.Equal(o, "one?", letters[0].Payload)
		require.Contains(o, letters[1].Error, "divide by zero")
		require.Contains(o, letters[1].Stack, "cases_failure.go")
	},
}, {
	name: "order", about: "retries keep the order of each key",
	build: func(b builder) {
		versions := b.spout("versions", func(_ context.Context, _ probe, out *source) error {
			for id := range 10_000 {
				out.Emit(event{Text: strconv.Itoa(id % 100), N: id / 100}, uint64(id))
			}
			return nil
		})
		flaky := b.bolt("flaky", func(probe) script {
			failed := map[string]bool{}
			return script{execute: func(_ context.Context, in event, out *emitter) error {
				if in.N == 50 && !failed[in.Text] {
					failed[in.Text] = true
					return errors.New("once")
				}
				out.Emit(in)
				return nil
			}}
		}, topology.Fields(versions, byText)).Executors(2).Tasks(8)
		b.sink("got", nil, topology.Fields(flaky, byText)).Executors(2)
	},
	check: func(o observer) {
		o.allAcked(10_000)
		keys := groupBy(o.events("got"), byText)
		require.Len(o, keys, 100)
		for _, versions := range keys {
			require.Equal(o, upTo(100), numbers(versions))
		}
	},
}, {
	name: "seen", about: "what a failed attempt emitted stays emitted",
	build: func(b builder) {
		b.sink("got", nil, topology.Shuffle(b.bolt("dedupe", func(probe) script {
			seen := false
			return script{execute: func(_ context.Context, in event, out *emitter) error {
				if seen {
					return nil
				}
				seen = true
				out.Emit(in)
				return errors.New("after emitting")
			}}
		}, topology.Shuffle(b.spout("numbers", count(0, 1))))))
	},
	check: func(o observer) {
		o.allAcked(1)
		require.Len(o, o.events("got"), 1)
	},
}, {
	name: "split", about: "a sink's batch is split until the bad tuples stand alone",
	build: func(b builder) {
		b.sink("got", func(_ context.Context, _ probe, batch []event) error {
			switch ns := numbers(batch); {
			case slices.Contains(ns, 500):
				return topology.Reject(errors.New("rejected"))
			case slices.Contains(ns, 700):
				return errors.New("plain")
			}
			return nil
		}, topology.Shuffle(b.spout("numbers", count(0, 1000))))
	},
	check: func(o observer) {
		o.allAcked(1000)
		require.Equal(o, slices.Concat(upTo(500), upTo(700)[501:], upTo(1000)[701:]), numbers(o.events("got")))
		letters := o.letters()
		require.Len(o, letters, 2)
		require.Equal(o, []int{1, 3}, []int{letters[0].Attempts, letters[1].Attempts})
	},
}, {
	name: "outage", about: "a transient failure is retried whole until it works, and health says so",
	build: func(b builder) {
		b.sink("got", func(_ context.Context, p probe, batch []event) error {
			if p.isOpen("up") {
				return nil
			}
			return topology.Transient(errors.Join(errors.New("no connection"), p.record("size", event{N: len(batch)})))
		}, topology.Shuffle(b.spout("numbers", count(0, 50)))).Batch(50, time.Hour)
	},
	check: func(o observer) {
		o.awaitComplaint(`sink "outage-got" task 0`, "no connection")
		require.Equal(o, slices.Repeat([]int{50}, 8), numbers(o.await("size", 8))[:8])
		require.Empty(o, o.events("ack"))
		o.open("up")
		o.allAcked(50)
		require.Empty(o, o.letters())
	},
}, {
	name: "streak", about: "dead letters stop at 100 in a row, and the sink can recover",
	build: func(b builder) {
		b.sink("got", func(_ context.Context, p probe, batch []event) error {
			if p.isOpen("mended") {
				return nil
			}
			return fmt.Errorf("broken, for %d tuples", len(batch))
		}, topology.Shuffle(b.spout("numbers", count(0, 1000), after("never"))))
	},
	check: func(o observer) {
		o.awaitComplaint("streak-got", "100 tuples in a row")
		o.open("mended")
		o.allAcked(1000)
		require.Len(o, o.letters(), 100)
		require.Equal(o, upTo(1000)[100:], numbers(o.events("got")))
	},
}}
