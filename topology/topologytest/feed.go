package topologytest

import (
	"context"
	"io"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/topology"
)

// Input stands in for a spout.
type Input[T any] struct {
	harness *Harness
	values  chan []T
	emitted chan struct{}

	mu      sync.Mutex
	next    uint64
	unacked map[uint64]T
}

// Feed puts an Input in the place of the named spout, which is then not constructed. Call it before the first step.
func Feed[T any](h *Harness, spout string) *Input[T] {
	h.tb.Helper()
	old := h.emitter(spout, reflect.TypeFor[T]())
	if old.Kind != task.KindSpout {
		h.tb.Fatalf("%s can't be fed, since it is not a spout", old.Component.Label)
	}
	in := &Input[T]{harness: h, values: make(chan []T), emitted: make(chan struct{}, 1), unacked: map[uint64]T{}}
	scratch := topology.New(h.graph.Name)
	topology.AddSpout[feeder[T]](scratch, spout, func() feeder[T] { return feeder[T]{in} })
	*old = *task.GraphOf(scratch).Nodes[0]
	h.endFeeds = append(h.endFeeds, sync.OnceFunc(func() { close(in.values) }))
	return in
}

// emitter returns the node of that name, which must emit typ.
func (h *Harness) emitter(name string, typ reflect.Type) *task.Node {
	h.tb.Helper()
	node := h.node(name)
	switch {
	case h.running != nil:
		h.tb.Fatal("Feed and Capture must come before the first step")
	case node.Out == nil:
		h.tb.Fatalf("%s emits nothing", node.Component.Label)
	case node.Out != typ:
		h.tb.Fatalf("%s emits %s, not %s", node.Component.Label, node.Out, typ)
	}
	return node
}

// Send emits values, and returns when each has been acked, or waits only for a bolt that holds it.
func (in *Input[T]) Send(values ...T) {
	h := in.harness
	h.tb.Helper()
	h.start()
	h.step(func() bool {
		select {
		case in.values <- values:
			<-in.emitted
			return h.running.Settle()
		case <-h.running.Done():
			return false
		}
	})
}

// Unacked returns the values that have been sent and not yet acked, in the order of their sending.
func (in *Input[T]) Unacked() []T {
	in.mu.Lock()
	defer in.mu.Unlock()
	var values []T
	for _, id := range slices.Sorted(maps.Keys(in.unacked)) {
		values = append(values, in.unacked[id])
	}
	return values
}

type feeder[T any] struct{ in *Input[T] }

func (f feeder[T]) Next(ctx context.Context, out *topology.Source[T]) error {
	select {
	case values, open := <-f.in.values:
		if !open {
			return io.EOF
		}
		for _, value := range values {
			out.Emit(value, f.track(value))
		}
		f.in.emitted <- struct{}{}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (f feeder[T]) track(value T) uint64 {
	f.in.mu.Lock()
	defer f.in.mu.Unlock()
	f.in.next++
	f.in.unacked[f.in.next] = value
	return f.in.next
}

func (f feeder[T]) Ack(_ context.Context, ids []uint64) error {
	f.in.mu.Lock()
	defer f.in.mu.Unlock()
	for _, id := range ids {
		delete(f.in.unacked, id)
	}
	return nil
}
