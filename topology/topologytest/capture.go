package topologytest

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/upspout/upspout/internal/task"
)

// Output collects what a spout or bolt emits.
type Output[T any] struct {
	mu     sync.Mutex
	values []T
}

// Capture subscribes an Output to the named spout or bolt. Call it before the first step.
func Capture[T any](h *Harness, component string) *Output[T] {
	h.tb.Helper()
	from := h.emitter(component, reflect.TypeFor[T]())
	out := new(Output[T])
	name := fmt.Sprintf("capture-%d", len(h.graph.Nodes))
	sink := task.NewSink[collector[T], T](name, func() collector[T] { return collector[T]{out} })
	sink.Inputs, sink.Observer = []*task.Edge{task.TapOf[T](from).Subscribe(name, task.Global[T]())}, true
	h.graph.Nodes = append(h.graph.Nodes, sink)
	return out
}

// Values returns all that has been emitted so far. What one task emitted is in its order.
func (o *Output[T]) Values() []T {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.values)
}

type collector[T any] struct{ out *Output[T] }

func (c collector[T]) Write(_ context.Context, batch []T) error {
	c.out.mu.Lock()
	defer c.out.mu.Unlock()
	c.out.values = append(c.out.values, batch...)
	return nil
}
