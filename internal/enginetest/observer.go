package enginetest

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/deadletter"
)

// patience allows for a cluster on a small, busy machine.
const patience = 3 * time.Minute

// observer is the test's side of the journal, for one case.
type observer struct {
	*testing.T
	journal journal
	name    string
	engine  Engine
}

func (o observer) until(what string, done func() bool) {
	o.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(5 * pollEvery) {
		if time.Now().After(deadline) {
			o.Fatalf("gave up waiting for %s; health: %s", what, o.engine.Health())
		}
	}
}

func (o observer) events(kind string) []event { return readLines[event](o.journal, o.name+"."+kind) }

// await returns the events of a kind, once there are at least n.
func (o observer) await(kind string, n int) (events []event) {
	o.Helper()
	o.until(kind, func() bool { events = o.events(kind); return len(events) >= n })
	return events
}

func (o observer) open(gate string) {
	o.Helper()
	require.NoError(o, appendLines[event](o.journal, o.name+"."+gate+".gate"))
}

// allAcked waits for n acks, which must be those of the ids 0 to n-1.
func (o observer) allAcked(n int) {
	o.Helper()
	require.Equal(o, upTo(n), sortedNumbers(o.await("ack", n)))
}

func (o observer) letters() []deadletter.Letter {
	return readLines[deadletter.Letter](o.journal, o.name+".letters")
}

// awaitComplaint waits until one line of the engine's health has all the parts.
func (o observer) awaitComplaint(parts ...string) {
	o.Helper()
	o.until("a complaint with "+strings.Join(parts, ", "), func() bool {
		return slices.ContainsFunc(strings.Split(o.engine.Health(), "\n"), func(line string) bool {
			return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) })
		})
	})
}

func upTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

func numbers(events []event) []int {
	ns := make([]int, len(events))
	for i, e := range events {
		ns[i] = e.N
	}
	return ns
}

func sortedNumbers(events []event) []int { return slices.Sorted(slices.Values(numbers(events))) }

func groupBy[K comparable](events []event, key func(event) K) map[K][]event {
	groups := map[K][]event{}
	for _, e := range events {
		groups[key(e)] = append(groups[key(e)], e)
	}
	return groups
}

func byTask(e event) int    { return e.Task }
func byText(e event) string { return e.Text }
func byNumber(e event) int  { return e.N }
