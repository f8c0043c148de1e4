package task

import (
	"fmt"
	"math/bits"
	"slices"
)

// Grouping decides which tasks of a subscriber get each tuple.
type Grouping[T any] struct {
	name     string
	newRoute func(*targets[T]) route[T]
	shared   bool // senders may share a route, since it doesn't matter which of them a tuple comes from
}

func (g Grouping[T]) routeFor(l *link) route[T] {
	if g.shared && wantsExchange(l) {
		return joinExchange(l, g.ownRoute)
	}
	return g.ownRoute(l)
}

func (g Grouping[T]) ownRoute(l *link) route[T] {
	return g.newRoute(&targets[T]{link: l, ports: l.ports, typ: l.to.input.(*batchType[T])})
}

// Shuffle gives all tasks equal shares.
func Shuffle[T any](name string) Grouping[T] {
	return Grouping[T]{name: name, shared: true, newRoute: func(t *targets[T]) route[T] { return newShuffle(t) }}
}

// LocalOrShuffle shuffles among the tasks in the sender's worker, if there are any.
func LocalOrShuffle[T any]() Grouping[T] {
	return Grouping[T]{name: "local-or-shuffle", shared: true, newRoute: func(t *targets[T]) route[T] {
		if local := slices.DeleteFunc(slices.Clone(t.ports), func(p Port) bool { return !p.Local() }); len(local) > 0 {
			t.ports = local
		}
		return newShuffle(t)
	}}
}

// Global sends everything to the first task.
func Global[T any]() Grouping[T] {
	return Grouping[T]{name: "global", shared: true, newRoute: func(t *targets[T]) route[T] {
		t.ports = t.ports[:1]
		return newShuffle(t)
	}}
}

// shuffle cuts a batch into equal runs, and gives what is left over to the targets in turn.
type shuffle[T any] struct {
	*targets[T]
	next int
}

func newShuffle[T any](t *targets[T]) *shuffle[T] {
	return &shuffle[T]{t, t.link.task.index % len(t.ports)}
}

func (s *shuffle[T]) send(items []T, tags []uint32, from *origin) {
	total, count := len(items), len(s.ports)
	for i := 0; len(items) > 0; i++ {
		n := share(total, count, i)
		s.push((s.next+i)%count, s.typ.copyOf(items[:n], tags[:n], from))
		items, tags = items[n:], tags[n:]
	}
	s.next = (s.next + total) % count
}

// All gives each task a copy.
func All[T any]() Grouping[T] {
	return Grouping[T]{name: "all", newRoute: func(t *targets[T]) route[T] { return broadcast[T]{t} }}
}

type broadcast[T any] struct{ *targets[T] }

func (b broadcast[T]) size() int { return b.targets.size() / len(b.ports) }

func (b broadcast[T]) send(items []T, tags []uint32, from *origin) {
	for target := range b.ports {
		b.push(target, b.typ.copyOf(items, tags, from))
	}
}

// bucket maps a hash evenly onto 0 to n-1.
func bucket[N uint64](hash N, n int) int {
	high, _ := bits.Mul64(uint64(hash), uint64(n))
	return int(high)
}

// Fields sends equal keys to the same task.
//
//go:noinline // or nothing is inlined into the copy of its loop
func Fields[T any, K comparable](key func(T) K, hash func(K) uint64) Grouping[T] {
	return Grouping[T]{name: "fields", shared: true, newRoute: func(t *targets[T]) route[T] {
		if len(t.ports) == 1 {
			return newShuffle(t)
		}
		return newDealer(t, func(items []T, picks []int32, at *int) {
			for i := *at; i < len(items); i++ {
				*at = i
				picks[i] = int32(bucket(hash(key(items[i])), len(t.ports)))
			}
		})
	}}
}

// PartialKey gives each key two tasks, and takes the one that this sender has used less.
//
//go:noinline // as for Fields
func PartialKey[T any, K comparable](key func(T) K, hash func(K) uint64) Grouping[T] {
	return Grouping[T]{name: "partial key", shared: true, newRoute: func(t *targets[T]) route[T] {
		n := len(t.ports)
		if n == 1 {
			return newShuffle(t)
		}
		used := make([]int64, n)
		return newDealer(t, func(items []T, picks []int32, at *int) {
			for i := *at; i < len(items); i++ {
				*at = i
				h := hash(key(items[i]))
				target, other := bucket(h, n), bucket(h<<32, n-1)
				// Both choices are made by arithmetic, since a branch on a hash can't be predicted.
				other += int(uint(target-other-1) >> (bits.UintSize - 1))
				target += (other - target) & int((used[other]-used[target])>>63)
				used[target]++
				picks[i] = int32(target)
			}
		})
	}}
}

// Direct sends a tuple to the task whose index it names.
//
//go:noinline // as for Fields
func Direct[T any](index func(T) int) Grouping[T] {
	return Grouping[T]{name: "direct", newRoute: func(t *targets[T]) route[T] {
		return newDealer(t, func(items []T, picks []int32, at *int) {
			for i := *at; i < len(items); i++ {
				*at = i
				target := index(items[i])
				checkTarget(target, len(t.ports))
				picks[i] = int32(target)
			}
		})
	}}
}

// Custom sends a tuple to the tasks that a chooser appends. Each sending task makes its own chooser.
func Custom[T any](newChooser func(tasks int) func(value T, chosen []int) []int) Grouping[T] {
	return Grouping[T]{name: "custom", newRoute: func(t *targets[T]) route[T] {
		c := &custom[T]{}
		tasks := len(t.ports)
		choose, scratch := newChooser(tasks), make([]int, 0, tasks)
		c.dealer = newDealer(t, func(items []T, picks []int32, at *int) {
			for i := *at; i < len(items); i++ {
				*at = i
				chosen := choose(items[i], scratch)
				if len(chosen) == 1 && uint(chosen[0]) < uint(tasks) {
					picks[i] = int32(chosen[0])
					continue
				}
				for _, target := range chosen {
					checkTarget(target, tasks)
				}
				picks[i] = nowhere
				for _, target := range chosen {
					c.several = append(c.several, copyFor{i, int32(target)})
				}
			}
		})
		return c
	}}
}

// custom is a dealer whose tuples may have several targets.
type custom[T any] struct {
	*dealer[T]
	several []copyFor // in the order of the items
}

type copyFor struct {
	item   int
	target int32
}

func (c *custom[T]) send(items []T, tags []uint32, from *origin) {
	c.several = c.several[:0]
	picks := c.pickAll(items, tags, from)
	first := 0
	for _, extra := range c.several {
		if first < extra.item {
			c.deal(items[first:extra.item], tags[first:], picks[first:], from)
		}
		first = extra.item + 1
		c.deal(items[extra.item:first], tags[extra.item:], []int32{extra.target}, from)
	}
	c.deal(items[first:], tags[first:], picks[first:], from)
	c.pushHands()
}

func checkTarget[N int](target, tasks N) {
	if uint(target) >= uint(tasks) {
		panic(noSuchTask{int(target), int(tasks)})
	}
}

type noSuchTask struct{ target, tasks int }

func (e noSuchTask) Error() string {
	return fmt.Sprintf("the grouping chose task %d, but the tasks are 0 to %d", e.target, e.tasks-1)
}
