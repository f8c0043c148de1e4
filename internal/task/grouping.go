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
}

// Shuffle gives all tasks equal shares.
func Shuffle[T any](name string) Grouping[T] {
	return Grouping[T]{name, func(t *targets[T]) route[T] { return newShuffle(t) }}
}

// LocalOrShuffle shuffles among the tasks in the sender's worker, if there are any.
func LocalOrShuffle[T any]() Grouping[T] {
	return Grouping[T]{"local-or-shuffle", func(t *targets[T]) route[T] {
		if local := slices.DeleteFunc(slices.Clone(t.ports), func(p Port) bool { return !p.Local() }); len(local) > 0 {
			t.ports = local
		}
		return newShuffle(t)
	}}
}

// Global sends everything to the first task.
func Global[T any]() Grouping[T] {
	return Grouping[T]{"global", func(t *targets[T]) route[T] {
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
	return Grouping[T]{"all", func(t *targets[T]) route[T] { return broadcast[T]{t} }}
}

type broadcast[T any] struct{ *targets[T] }

func (b broadcast[T]) size() int { return b.targets.size() / len(b.ports) }

func (b broadcast[T]) send(items []T, tags []uint32, from *origin) {
	for target := range b.ports {
		b.push(target, b.typ.copyOf(items, tags, from))
	}
}

// dealer is the route of the groupings that look at each tuple. Its deal adds those from *at on to open batches.
type dealer[T any] struct {
	*targets[T]
	deal func(items []T, tags []uint32, from *origin, at *int)
}

func newDealer[T any](t *targets[T], deal func(items []T, tags []uint32, from *origin, at *int)) route[T] {
	t.open = make([]*batch[T], len(t.ports))
	return dealer[T]{t, deal}
}

func (d dealer[T]) send(items []T, tags []uint32, from *origin) {
	guarded(d.link, items, tags, from, func(at *int) { d.deal(items, tags, from, at) })
	d.pushOpen()
}

// slot maps a hash evenly onto 0 to n-1.
func slot(hash uint64, n int) int {
	high, _ := bits.Mul64(hash, uint64(n))
	return int(high)
}

// Fields sends equal keys to the same task.
func Fields[T any, K comparable](key func(T) K, hash func(K) uint64) Grouping[T] {
	return Grouping[T]{"fields", func(t *targets[T]) route[T] {
		if len(t.ports) == 1 {
			return newShuffle(t)
		}
		return newDealer(t, func(items []T, tags []uint32, from *origin, at *int) {
			for i := *at; i < len(items); i++ {
				*at = i
				b := t.batchFor(slot(hash(key(items[i])), len(t.ports)), from)
				b.items, b.tags = append(b.items, items[i]), append(b.tags, tags[i])
			}
		})
	}}
}

// PartialKey gives each key two tasks, and takes the one that this sender has used less.
func PartialKey[T any, K comparable](key func(T) K, hash func(K) uint64) Grouping[T] {
	return Grouping[T]{"partial key", func(t *targets[T]) route[T] {
		n := len(t.ports)
		if n == 1 {
			return newShuffle(t)
		}
		used := make([]int64, n)
		return newDealer(t, func(items []T, tags []uint32, from *origin, at *int) {
			for i := *at; i < len(items); i++ {
				*at = i
				h := hash(key(items[i]))
				target, other := slot(h, n), slot(h<<32, n-1)
				// Both choices are made by arithmetic, since a branch on a hash can't be predicted.
				other += int(uint(target-other-1) >> (bits.UintSize - 1))
				target += (other - target) & int((used[other]-used[target])>>63)
				used[target]++
				b := t.batchFor(target, from)
				b.items, b.tags = append(b.items, items[i]), append(b.tags, tags[i])
			}
		})
	}}
}

// Direct sends a tuple to the task whose index it names.
func Direct[T any](index func(T) int) Grouping[T] {
	return Grouping[T]{"direct", func(t *targets[T]) route[T] {
		return newDealer(t, func(items []T, tags []uint32, from *origin, at *int) {
			for i := *at; i < len(items); i++ {
				*at = i
				target := index(items[i])
				checkTarget(target, len(t.ports))
				b := t.batchFor(target, from)
				b.items, b.tags = append(b.items, items[i]), append(b.tags, tags[i])
			}
		})
	}}
}

// Custom sends a tuple to the tasks that a chooser appends. Each sending task makes its own chooser.
func Custom[T any](newChooser func(tasks int) func(value T, chosen []int) []int) Grouping[T] {
	return Grouping[T]{"custom", func(t *targets[T]) route[T] {
		choose := newChooser(len(t.ports))
		scratch := make([]int, 0, len(t.ports))
		return newDealer(t, func(items []T, tags []uint32, from *origin, at *int) {
			for i := *at; i < len(items); i++ {
				*at = i
				for _, target := range choose(items[i], scratch) {
					checkTarget(target, len(t.ports))
					b := t.batchFor(target, from)
					b.items, b.tags = append(b.items, items[i]), append(b.tags, tags[i])
				}
			}
		})
	}}
}

func checkTarget(target, tasks int) {
	if uint(target) >= uint(tasks) {
		panic(noSuchTask{target, tasks})
	}
}

type noSuchTask struct{ target, tasks int }

func (e noSuchTask) Error() string {
	return fmt.Sprintf("the grouping chose task %d, but the tasks are 0 to %d", e.target, e.tasks-1)
}
