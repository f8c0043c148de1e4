package topology

import (
	"context"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/internal/wiring"
)

// lifecycleMethods are the names that mean something to the engines, on one kind of component or another.
var lifecycleMethods = []string{"Open", "Prepare", "Ack", "Tick", "Flush", "Progress", "Close"}

func sinkMethods() map[string]reflect.Type {
	return map[string]reflect.Type{
		"Prepare": reflect.TypeFor[func(context.Context, *Task) error](),
		"Close":   reflect.TypeFor[func(context.Context) error](),
	}
}

func boltMethods[Out any]() map[string]reflect.Type {
	methods := sinkMethods()
	methods["Tick"] = reflect.TypeFor[func(context.Context, time.Time, *Emitter[Out]) error]()
	methods["Flush"] = reflect.TypeFor[func(context.Context, *Emitter[Out]) error]()
	return methods
}

func spoutMethods() map[string]reflect.Type {
	sink := sinkMethods()
	return map[string]reflect.Type{
		"Open":     sink["Prepare"],
		"Ack":      reflect.TypeFor[func(context.Context, []uint64) error](),
		"Progress": reflect.TypeFor[func() (int64, int64)](),
		"Close":    sink["Close"],
	}
}

// declaredType is the component's type as far as it is known before its constructor runs.
func (n *node) declaredType() reflect.Type {
	typ, constructor := n.spec.Component.Result, reflect.TypeOf(n.spec.Component.Constructor)
	if typ.Kind() == reflect.Interface && constructor != nil && constructor.Kind() == reflect.Func &&
		constructor.NumOut() > 0 && constructor.Out(0).Implements(typ) {
		return constructor.Out(0)
	}
	return typ
}

// checkBuilt checks the methods of a component whose constructor returns an interface.
func (n *node) checkBuilt(component any) error {
	if n.declaredType().Kind() != reflect.Interface {
		return nil
	}
	built, typ := node{spec: n.spec, optional: n.optional}, reflect.TypeOf(component)
	built.checkMethods(typ)
	if built.checkTick(typ); len(built.faults) > 0 {
		return &wiring.Faults{List: built.faults}
	}
	return nil
}

// checkMethods finds optional methods that would silently never be called.
func (n *node) checkMethods(typ reflect.Type) {
	for _, name := range lifecycleMethods {
		want, allowed := n.optional[name]
		got := methodType(typ, name)
		switch {
		case got == nil && allowed && methodType(reflect.PointerTo(typ), name) != nil:
			n.faultf("is a %s, but its method %s has a pointer receiver, and would never be called\nadd it as *%[1]s", typ, name)
		case got == nil || got == want || name == "Progress" && !allowed:
		case allowed:
			n.faultf("has the method %s, which would never be called\nit must be %s", signature(name, got), signature(name, want))
		default:
			n.faultf("has a method %s, which is never called on a %s\n%s", name, n.spec.Kind, advice(n.spec.Kind, name))
		}
	}
}

func advice(kind task.Kind, method string) string {
	switch {
	case method == "Open":
		return "name it Prepare"
	case method == "Prepare":
		return "name it Open"
	case method == "Ack":
		return "only a spout is told of acks: rename the method"
	case kind == task.KindSink:
		return "a sink's tuples are acked when Write returns, so it must keep none back: write them there, or use a bolt that holds them"
	}
	return "only a bolt has Tick and Flush: rename the method"
}

func (n *node) checkTick(typ reflect.Type) {
	if n.spec.TickEvery > 0 && typ.Kind() != reflect.Interface && methodType(typ, "Tick") == nil {
		n.faultf("has TickEvery, but %s has no method Tick", typ)
	}
}

// methodType returns the type of a method without its receiver, or nil.
func methodType(typ reflect.Type, name string) reflect.Type {
	method, ok := typ.MethodByName(name)
	switch {
	case !ok:
		return nil
	case typ.Kind() == reflect.Interface:
		return method.Type
	}
	return reflect.Zero(typ).Method(method.Index).Type()
}

var importPath = regexp.MustCompile(`[\w.~-]+/`)

func signature(name string, typ reflect.Type) string {
	return name + importPath.ReplaceAllString(strings.TrimPrefix(typ.String(), "func"), "")
}
