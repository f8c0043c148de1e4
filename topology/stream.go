package topology

import (
	"errors"
	"fmt"

	"github.com/upspout/upspout/internal/task"
)

// Stream is a flow of tuples: a spout's node, a bolt's node, or what [Select] returns.
type Stream[T any] interface{ stream() stream[T] }

type stream[T any] struct {
	node *node // nil for a nil stream
	tap  task.Tap[T]
}

func (s stream[T]) stream() stream[T] { return s }

func streamOf[T any](n *node) stream[T] { return stream[T]{n, task.TapOf[T](n.spec)} }

func resolve[T any](s Stream[T]) stream[T] {
	if s == nil {
		return stream[T]{}
	}
	return s.stream()
}

// Select returns the stream of what f makes of those tuples for which it returns true. It gives a bolt side outputs,
// and lets a bolt take streams of two types as one.
//
// Like the functions of a grouping, f runs in the sending task, and should be quick and depend on the tuple alone. If
// it panics, that tuple becomes a dead letter.
func Select[A, B any](s Stream[A], f func(A) (B, bool)) Stream[B] {
	from := resolve(s)
	if from.node != nil && f == nil {
		from.node.faultf("has a Select with a nil function")
	}
	return stream[B]{from.node, task.Select(from.tap, f)}
}

// Input is a stream with a grouping, which decides which of the subscriber's tasks get each tuple.
type Input[T any] struct {
	stream   stream[T]
	grouping task.Grouping[T]
	fault    error
}

func input[T any](s Stream[T], grouping task.Grouping[T], hasFunction bool) Input[T] {
	in := Input[T]{stream: resolve(s), grouping: grouping}
	if !hasFunction {
		in.fault = errors.New("has a grouping with a nil function")
	}
	return in
}

// Shuffle gives each task an equal share of the tuples.
func Shuffle[T any](s Stream[T]) Input[T] { return input(s, task.Shuffle[T]("shuffle"), true) }

// None says that it doesn't matter where a tuple goes. It works as [Shuffle] does.
func None[T any](s Stream[T]) Input[T] { return input(s, task.Shuffle[T]("none"), true) }

// LocalOrShuffle shuffles among the tasks in the sender's worker, or among all if there are none.
func LocalOrShuffle[T any](s Stream[T]) Input[T] { return input(s, task.LocalOrShuffle[T](), true) }

// All gives every task each tuple.
func All[T any](s Stream[T]) Input[T] { return input(s, task.All[T](), true) }

// Global gives all tuples to the task with index 0.
func Global[T any](s Stream[T]) Input[T] { return input(s, task.Global[T](), true) }

// Fields gives tuples with equal keys to the same task, in every process. A key is made of strings, numbers and
// booleans, alone or in structs and arrays.
func Fields[T any, K comparable](s Stream[T], key func(T) K) Input[T] {
	return keyed(s, key, task.Fields[T, K])
}

// PartialKey is like [Fields], but splits each key between two tasks, which evens out a load with hot keys.
func PartialKey[T any, K comparable](s Stream[T], key func(T) K) Input[T] {
	return keyed(s, key, task.PartialKey[T, K])
}

func keyed[T any, K comparable](s Stream[T], key func(T) K, by func(func(T) K, func(K) uint64) task.Grouping[T]) Input[T] {
	hash, err := task.HashOf[K]()
	in := input(s, by(key, hash), key != nil)
	if err != nil {
		in.fault = fmt.Errorf("can't group by that key: %w\nuse a string, a number or a struct of them, such as an id or a time's UnixNano", err)
	}
	return in
}

// Direct gives each tuple to the task whose index it names. An index out of range makes a dead letter.
func Direct[T any](s Stream[T], index func(T) int) Input[T] {
	return input(s, task.Direct(index), index != nil)
}

// Chooser appends to chosen the indexes of the tasks that are to get value, which may be none.
type Chooser[T any] = func(value T, chosen []int) []int

// Custom lets a function of yours choose the tasks. Each sending task calls newChooser once, with the number of
// receiving tasks, so a chooser may keep state.
func Custom[T any](s Stream[T], newChooser func(tasks int) Chooser[T]) Input[T] {
	return input(s, task.Custom(newChooser), newChooser != nil)
}
