// Package wired makes programs with any number of providers.
package wired

import (
	"context"
	"io"
	"reflect"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/topology"
)

// Top is the value that depends, through the others, on every provider.
type Top struct{ Built int }

// Constructors returns n constructors of different types. Each needs its predecessor and the one halfway down, and
// the last returns a *[Top]. They are not safe for concurrent use.
func Constructors(n int) []any {
	built := 0
	types, constructors := make([]reflect.Type, n), make([]any, n)
	for i := range n {
		types[i] = reflect.PointerTo(reflect.ArrayOf(i, reflect.TypeFor[struct{}]()))
		if i == n-1 {
			types[i] = reflect.TypeFor[*Top]()
		}
		var needs []reflect.Type
		if i > 0 {
			needs = []reflect.Type{types[i-1], types[i/2]}
		}
		constructors[i] = reflect.MakeFunc(reflect.FuncOf(needs, types[i:i+1], false), func([]reflect.Value) []reflect.Value {
			built++
			value := reflect.New(types[i].Elem())
			if top, ok := reflect.TypeAssert[*Top](value); ok {
				top.Built, built = built, 0
			}
			return []reflect.Value{value}
		}).Interface()
	}
	return constructors
}

// Module provides the constructors.
func Module(constructors []any) *di.Module {
	options := make([]di.Option, len(constructors))
	for i, constructor := range constructors {
		options[i] = di.Provide(constructor)
	}
	return di.NewModule("wired", options...)
}

// Topology emits one tuple, the number of providers that were built, and hands it to arrive.
func Topology(constructors []any, arrive func(built int)) *topology.Topology {
	t := topology.New("wired", Module(constructors))
	source := topology.AddSpout[topology.SpoutFunc[int]](t, "source", func(top *Top) topology.SpoutFunc[int] {
		return func(_ context.Context, out *topology.Source[int]) error {
			out.Emit(top.Built, 1)
			return io.EOF
		}
	})
	topology.AddSinkFunc(t, "sink", func(_ context.Context, batch []int) error {
		arrive(batch[0])
		return nil
	}).From(topology.Shuffle(source))
	return t
}
