package wiring

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// table is a read-only index of values.
type table struct {
	byType map[uintptr]any // an integer is hashed several times faster than a reflect.Type
	byName map[string][]namedValue
}

type namedValue struct {
	t     reflect.Type
	value any
}

func typeID(t reflect.Type) uintptr { return reflect.ValueOf(t).Pointer() }

func newTable() table { return table{map[uintptr]any{}, map[string][]namedValue{}} }

// add enters the output, by type too if it is unnamed and no other output in c has its type.
func (t table) add(c *catalog, o *output, value reflect.Value) {
	if !o.offered || !value.IsValid() || o.at.index < 0 || o.fxGroup != "" {
		return
	}
	for _, k := range o.keys() {
		if k.name != "" {
			t.byName[k.name] = append(t.byName[k.name], namedValue{k.t, value.Interface()})
		} else if !o.node.Member && len(c.byKey[k]) <= 1 {
			t.byType[typeID(k.t)] = value.Interface()
		}
	}
}

func (t *table) find(want reflect.Type, name string) (any, bool) {
	if name == "" {
		value, ok := t.byType[typeID(want)]
		return value, ok
	}
	candidates := t.byName[name]
	for _, c := range candidates {
		if c.t == want {
			return c.value, true
		}
	}
	for _, c := range candidates {
		if actual := reflect.TypeOf(c.value); actual == want || actual != nil && want.Kind() == reflect.Interface && actual.Implements(want) {
			return c.value, true
		}
	}
	return nil, false
}

// registry is what a boot leaves behind. Nothing writes to it afterwards.
type registry struct {
	table
	values map[*output]reflect.Value
}

func (c *Container) freeze(b *build) *registry {
	r := &registry{newTable(), b.values}
	for _, n := range slices.Concat(b.wanted, b.offered) {
		if n.owner == nil {
			for _, o := range n.outputs {
				r.add(&c.plan.global, o, b.values[o])
			}
		}
	}
	for _, o := range c.plan.global.all { // configuration is there for the asking, even if nothing took it
		if _, ok := b.values[o]; !ok && o.node.bound.IsValid() {
			r.add(&c.plan.global, o, o.node.bound)
		}
	}
	for _, n := range c.reach.order {
		for _, d := range n.needs {
			private := slices.ContainsFunc(d.sources, func(o *output) bool { return o.node.owner != nil || o.node.PerTask })
			if d.form == group && !private {
				r.byType[typeID(d.declared)] = d.members(b.valueOf).Interface()
			}
		}
	}
	return r
}

// Lookup implements di.Resolver.
func (c *Container) Lookup(t reflect.Type, name string) (any, error) {
	r := c.registry.Load()
	if r == nil {
		return nil, fmt.Errorf("cannot resolve %s: %w", key{t, name}, errNotBooted)
	}
	if value, ok := r.find(t, name); ok {
		return value, nil
	}
	return nil, miss(key{t, name}, &c.plan.global)
}

var errNotBooted = errors.New("the container has not booted; a singleton's constructor takes what it needs as parameters")

// miss explains a failed look-up.
func miss(k key, catalogs ...*catalog) error {
	var outputs []*output
	var services []string
	fault := Fault{Message: fmt.Sprintf("cannot resolve %s: no module provides it", k)}
	for _, c := range catalogs {
		switch found := c.byKey[k]; {
		case len(found) > 1:
			return fmt.Errorf("cannot resolve %s: it is provided by each of %s; use di.ResolveNamed", k, providers(found))
		case len(found) == 1 && found[0].node.PerTask:
			return fmt.Errorf("cannot resolve %s: %s provides it per task; take it as a parameter of the component's constructor", k, found[0].node)
		case len(found) == 1:
			return fmt.Errorf("cannot resolve %s: %s was not built, since no constructor needs it; declare it with di.Service", k, found[0].node)
		}
		outputs = append(outputs, c.all...)
		for name := range c.services {
			services = append(services, name)
		}
	}
	if fault.Hints = nearMisses(k, outputs); len(fault.Hints) == 0 && k.name != "" && len(services) > 0 {
		slices.Sort(services)
		fault.Hints = []string{"the services are " + strings.Join(services, ", ")}
	}
	return errors.New(fault.String())
}
