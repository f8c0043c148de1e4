package topology

import (
	"fmt"
	"math"
	"reflect"
	"time"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/internal/wiring"
)

// node is what the three kinds of node have in common.
type node struct {
	topology *Topology
	spec     *task.Node
	optional map[string]reflect.Type // the methods that its kind may have
	sources  []*node
	faults   []wiring.Fault
}

func (n *node) faultf(format string, args ...any) {
	n.faults = append(n.faults, newFault(n.spec.Component.Label, n.spec.Component.Site, fmt.Sprintf(format, args...)))
}

// set assigns a count or a duration, which must be positive.
func set[T int | time.Duration](n *node, method string, field *T, value T) {
	if value <= 0 {
		n.faultf("has %s(%v), but that must be above 0", method, value)
		return
	}
	*field = value
}

// PerWorker makes Executors ask for as many as there are workers, be that by [Topology.Workers] or by the key
// storm.workers.
const PerWorker = math.MinInt32

func (n *node) setExecutors(count int) {
	if n.spec.PerWorker = count == PerWorker; !n.spec.PerWorker {
		set(n, "Executors", &n.spec.Executors, count)
	}
}

func (n *node) with(options []di.Option) {
	n.spec.Component.Options = append(n.spec.Component.Options, options...)
}

func subscribe[T any](n *node, inputs []Input[T]) {
	for _, in := range inputs {
		switch {
		case in.stream.node == nil:
			n.faultf("subscribes to a nil stream or an empty Input")
		case in.stream.node.topology != n.topology:
			n.faultf("subscribes to %s of another topology, %q", in.stream.node.spec.Component.Label, in.stream.node.topology.name)
		default:
			if in.fault != nil {
				n.faultf("%v", in.fault)
			}
			n.sources = append(n.sources, in.stream.node)
			n.spec.Inputs = append(n.spec.Inputs, in.stream.tap.Subscribe(n.spec.Name, in.grouping))
		}
	}
}

// SpoutNode is a spout in a topology, and the [Stream] of what it emits.
type SpoutNode[T any] struct{ node *node }

// Executors sets the spout's parallelism. Storm spreads executors over workers; each task has a goroutine of its own.
func (s *SpoutNode[T]) Executors(n int) *SpoutNode[T] {
	s.node.setExecutors(n)
	return s
}

// Tasks sets how many instances there are. The default is one for each executor.
func (s *SpoutNode[T]) Tasks(n int) *SpoutNode[T] {
	set(s.node, "Tasks", &s.node.spec.AskedTasks, n)
	return s
}

// Timeout gives the context of each Ack a deadline. Next has none, since it may wait for input.
func (s *SpoutNode[T]) Timeout(d time.Duration) *SpoutNode[T] {
	set(s.node, "Timeout", &s.node.spec.Timeout, d)
	return s
}

// With adds providers, configuration and replacements that only this node sees.
func (s *SpoutNode[T]) With(options ...di.Option) *SpoutNode[T] {
	s.node.with(options)
	return s
}

func (s *SpoutNode[T]) stream() stream[T] {
	if s == nil {
		return stream[T]{}
	}
	return streamOf[T](s.node)
}

// BoltNode is a bolt in a topology, and the [Stream] of what it emits.
type BoltNode[In, Out any] struct{ node *node }

// From subscribes the bolt to streams.
func (b *BoltNode[In, Out]) From(inputs ...Input[In]) *BoltNode[In, Out] {
	subscribe(b.node, inputs)
	return b
}

// Executors sets how many goroutines run the bolt. The default is 1.
func (b *BoltNode[In, Out]) Executors(n int) *BoltNode[In, Out] {
	b.node.setExecutors(n)
	return b
}

// Tasks sets how many instances there are, which take turns on the executors. The default is one for each executor.
func (b *BoltNode[In, Out]) Tasks(n int) *BoltNode[In, Out] {
	set(b.node, "Tasks", &b.node.spec.AskedTasks, n)
	return b
}

// TickEvery has each task's Tick called periodically, between calls of Execute. At most one tick waits for a busy task.
func (b *BoltNode[In, Out]) TickEvery(d time.Duration) *BoltNode[In, Out] {
	set(b.node, "TickEvery", &b.node.spec.TickEvery, d)
	b.node.checkTick(b.node.declaredType())
	return b
}

// Timeout gives the context of each Execute, Tick and Flush a deadline. Time spent in a queue doesn't count.
func (b *BoltNode[In, Out]) Timeout(d time.Duration) *BoltNode[In, Out] {
	set(b.node, "Timeout", &b.node.spec.Timeout, d)
	return b
}

// With adds providers, configuration and replacements that only this node sees, so that one type of bolt can run twice
// with different settings.
func (b *BoltNode[In, Out]) With(options ...di.Option) *BoltNode[In, Out] {
	b.node.with(options)
	return b
}

func (b *BoltNode[In, Out]) stream() stream[Out] {
	if b == nil {
		return stream[Out]{}
	}
	return streamOf[Out](b.node)
}

// SinkNode is a sink in a topology.
type SinkNode[In any] struct{ node *node }

// From subscribes the sink to streams.
func (s *SinkNode[In]) From(inputs ...Input[In]) *SinkNode[In] {
	subscribe(s.node, inputs)
	return s
}

// Executors sets how many goroutines run the sink. The default is 1.
func (s *SinkNode[In]) Executors(n int) *SinkNode[In] {
	s.node.setExecutors(n)
	return s
}

// Tasks sets how many instances there are, which take turns on the executors. The default is one for each executor.
func (s *SinkNode[In]) Tasks(n int) *SinkNode[In] {
	set(s.node, "Tasks", &s.node.spec.AskedTasks, n)
	return s
}

// Batch limits a Write to size tuples, and lets fewer wait for more until the first has waited for wait.
// Without it, a sink is given what has gathered during its last Write, up to 4,096 tuples, and nothing waits.
func (s *SinkNode[In]) Batch(size int, wait time.Duration) *SinkNode[In] {
	set(s.node, "Batch", &s.node.spec.BatchSize, size)
	s.node.spec.BatchWait = wait
	return s
}

// Timeout gives the context of each Write a deadline. Time spent in a queue doesn't count.
func (s *SinkNode[In]) Timeout(d time.Duration) *SinkNode[In] {
	set(s.node, "Timeout", &s.node.spec.Timeout, d)
	return s
}

// With adds providers, configuration and replacements that only this node sees.
func (s *SinkNode[In]) With(options ...di.Option) *SinkNode[In] {
	s.node.with(options)
	return s
}
