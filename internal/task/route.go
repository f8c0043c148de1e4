package task

import (
	"fmt"
	"sync/atomic"
)

// A link is one task's end of an edge.
type link struct {
	task     *Task
	edge     *Edge
	to       *Node
	ports    []Port
	sent     atomic.Int64
	weight   int      // about how many bytes each of the tuples takes that are being sent
	exchange flusher  // nil if the link has a route of its own
	tags     []uint32 // only in a [braid], whose routes are given indexes into these as tags
}

// A route takes one task's tuples along one edge. It copies what it keeps.
type route[T any] interface {
	send(items []T, tags []uint32, from *origin)
	// size is how many tuples it wants at a time.
	size() int
}

// Tap is a stream: all that a node emits, or something selected from that.
type Tap[T any] struct {
	Node *Node
	// lift turns a route for T into one for the type that Node emits.
	lift func(*link, route[T]) any
}

// TapOf returns the stream of a node that emits T.
func TapOf[T any](node *Node) Tap[T] {
	return Tap[T]{node, func(_ *link, r route[T]) any { return r }}
}

// Select returns the stream of what f makes of those tuples for which it returns true.
func Select[A, B any](tap Tap[A], f func(A) (B, bool)) Tap[B] {
	return Tap[B]{tap.Node, func(l *link, r route[B]) any {
		return tap.lift(l, &selection[A, B]{link: l, f: f, next: r})
	}}
}

// Subscribe returns an edge from the stream to the node named to, which takes T.
func (t Tap[T]) Subscribe(to string, grouping Grouping[T]) *Edge {
	return &Edge{From: t.Node.Name, To: to, Grouping: grouping.name, newRoute: func(l *link) any {
		return t.lift(l, grouping.routeFor(l))
	}}
}

type selection[A, B any] struct {
	link  *link
	f     func(A) (B, bool)
	next  route[B]
	items []B
	tags  []uint32
	yield yield
}

// size allows for what is not selected, or a rare side output to a slow bolt would keep all batches small.
func (s *selection[A, B]) size() int { return s.yield.inputsFor(s.next.size()) }

func (s *selection[A, B]) send(items []A, tags []uint32, from *origin) {
	guarded(s.link, items, tags, from, func(at *int) {
		for i := *at; i < len(items); i++ {
			*at = i
			if selected, ok := s.f(items[i]); ok {
				s.items, s.tags = append(s.items, selected), append(s.tags, tags[i])
			}
		}
	})
	s.yield.add(len(items), len(s.items))
	if len(s.items) > 0 {
		s.next.send(s.items, s.tags, from)
		clear(s.items)
		s.items, s.tags = s.items[:0], s.tags[:0]
	}
}

// guarded runs a loop that calls the user's code for each item from *at on, and notes in *at where it is. An item on
// which that code panics becomes a dead letter of the sender, and the loop goes on after it. It returns their indexes.
func guarded[T any](l *link, items []T, tags []uint32, from *origin, loop func(at *int)) (failed []int) {
	at := 0
	for at < len(items) {
		err := call(func() error { loop(&at); return nil })
		if err == nil {
			break
		}
		failed = append(failed, at)
		tag := tags[at]
		if l.tags != nil {
			tag = l.tags[tag]
		}
		l.task.bury(unreplayable(items[at]), from.pin(tag), fmt.Errorf("routing to %s: %w", l.to.Component.Label, err), 1)
		at++
	}
	return failed
}

// targets are the tasks at the far end of a link.
type targets[T any] struct {
	link  *link
	ports []Port
	typ   *batchType[T]
}

func (t *targets[T]) push(target int, b *batch[T]) {
	t.link.sent.Add(int64(len(b.items)))
	b.bytes = len(b.items) * t.link.weight
	t.ports[target].Push(b)
}

// size is right for a route that spreads tuples over all targets.
func (t *targets[T]) size() int {
	sum := 0
	for _, port := range t.ports {
		sum += port.BatchSize()
	}
	return sum
}
