package wiring

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
)

// Scope makes and holds what belongs to one task. Its methods are safe for concurrent use.
type Scope struct {
	container *Container
	unit      *unit
	own       atomic.Pointer[table] // what shadows the container's values

	mu      sync.Mutex
	values  map[*output]reflect.Value
	closers []closer
}

type closer struct {
	node  *node
	close func(context.Context) error
}

// NewScope returns an empty scope for one task of a component of c's [Spec].
func (c *Container) NewScope(component *Component) *Scope {
	return &Scope{container: c, unit: c.units[component], values: map[*output]reflect.Value{}}
}

// Build makes the component, and the per-task values that it needs and the scope does not yet hold. The container must
// have booted. There is one of taskValues for each of the Spec's TaskTypes. A panic comes back as an error, and an
// error keeps its class. Even after a failure, call [Scope.Close].
func (s *Scope) Build(taskValues ...any) (any, error) {
	r := s.container.registry.Load()
	switch {
	case s.unit == nil:
		return nil, errors.New("the component is not one of the container's")
	case r == nil:
		return nil, fmt.Errorf("cannot build %s: the container has not booted", s.unit.Label)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, o := range s.container.plan.tasks.all {
		i := slices.IndexFunc(taskValues, func(v any) bool { return v != nil && reflect.TypeOf(v).AssignableTo(o.t) })
		if i >= 0 {
			s.values[o] = reflect.ValueOf(taskValues[i])
		}
	}
	values, err := s.make(s.unit.node, r)
	if err != nil {
		return nil, err
	}
	if v := values[0]; (v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface || v.Kind() == reflect.Func) && v.IsNil() {
		return nil, fmt.Errorf("the constructor of %s returned nil", s.unit.node)
	}
	return values[0].Convert(s.unit.Result).Interface(), nil // an unnamed function type has none of Result's methods
}

func (s *Scope) make(n *node, r *registry) ([]reflect.Value, error) {
	for _, d := range n.needs {
		for _, source := range d.sources {
			if _, held := s.values[source]; held || !source.node.PerTask {
				continue
			}
			if source.node.Kind == KindBuiltIn {
				return nil, fmt.Errorf("%s needs %s, which was not passed to Build", n, source.t)
			}
			values, err := s.make(source.node, r)
			if err != nil {
				return nil, err
			}
			s.hold(source.node, values)
		}
	}
	if n == s.unit.node {
		s.publish(r)
	}
	values, err := n.call(n.arguments(func(o *output) reflect.Value {
		if o.node.PerTask {
			return s.values[o]
		}
		return r.values[o]
	}, nil))
	switch {
	case err != nil && n == s.unit.node: // whose builder names it
		return nil, fmt.Errorf("constructor (%s): %w", n.Site, err)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", n, err)
	}
	return values, nil
}

func (s *Scope) hold(n *node, values []reflect.Value) {
	for i, o := range n.outputs {
		s.values[o] = values[i]
		if i > 0 && i < len(n.As) {
			continue // another view of the first result
		}
		if v := values[i]; v.Kind() == reflect.Pointer && v.IsNil() {
			continue
		}
		switch v := values[i].Interface().(type) {
		case interface{ Close(context.Context) error }:
			s.closers = append(s.closers, closer{n, v.Close})
		case interface{ Close() error }:
			s.closers = append(s.closers, closer{n, func(context.Context) error { return v.Close() }})
		case interface{ Close() }:
			s.closers = append(s.closers, closer{n, func(context.Context) error { v.Close(); return nil }})
		}
	}
}

// publish lets Lookup see the task's values, and then the component's private ones, which shadow them.
func (s *Scope) publish(r *registry) {
	own := newTable()
	for o, value := range s.values {
		if len(s.unit.private.byKey[o.key]) == 0 {
			own.add(&s.unit.private, o, value)
		}
	}
	for _, o := range s.unit.private.all {
		if value, ok := s.values[o]; ok {
			own.add(&s.unit.private, o, value)
		} else if value, ok := r.values[o]; ok {
			own.add(&s.unit.private, o, value)
		} else {
			own.add(&s.unit.private, o, o.node.bound)
		}
	}
	s.own.Store(&own)
}

// Close closes the per-task values, newest first, and empties the scope. The component is its builder's to close.
func (s *Scope) Close(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var errs []error
	for _, c := range slices.Backward(s.closers) {
		if err := protect(func() error { return c.close(ctx) }); err != nil {
			errs = append(errs, fmt.Errorf("closing the value of %s: %w", c.node, err))
		}
	}
	s.closers = nil
	s.own.Store(nil)
	clear(s.values)
	return errors.Join(errs...)
}

// Lookup implements di.Resolver. It sees the task's values and the component's private ones before the container's.
func (s *Scope) Lookup(t reflect.Type, name string) (any, error) {
	if own := s.own.Load(); own != nil {
		if value, ok := own.find(t, name); ok {
			return value, nil
		}
	}
	r := s.container.registry.Load()
	if r == nil || s.unit == nil {
		return s.container.Lookup(t, name)
	}
	if value, ok := r.find(t, name); ok {
		return value, nil
	}
	return nil, miss(key{t, name}, &s.unit.private, &s.container.plan.global)
}
