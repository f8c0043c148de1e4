package wiring

import (
	"reflect"
	"runtime"

	"go.uber.org/fx"
)

// Module is a named, immutable set of declarations. However often it is imported, it counts once.
type Module struct {
	name string
	site Site
	call uintptr // the call of di.NewModule that made it
	contents
}

// Option is a declaration in a module, on a component, or at the root of a [Spec].
type Option interface{ apply(*contents) }

type contents struct {
	imports      []imported
	declarations []*Declaration
	raw          []*rawOptions
	attached     []any
}

type imported struct {
	module *Module
	site   Site
}

type rawOptions struct {
	options []fx.Option
	site    Site
}

type optionFunc func(*contents)

func (f optionFunc) apply(c *contents) { f(c) }

func contentsOf(opts []Option) contents {
	var c contents
	for _, opt := range opts {
		if opt != nil {
			opt.apply(&c)
		}
	}
	return c
}

// NewModule returns a module. Only di.NewModule calls it.
func NewModule(name string, opts ...Option) *Module {
	var call [1]uintptr
	runtime.Callers(3, call[:])
	return &Module{name: name, site: Caller(), call: call[0], contents: contentsOf(opts)}
}

// NameOf returns the name that a module was given.
func NameOf(m *Module) string { return m.name }

// Import makes other modules part of any container that this one is in.
func Import(modules ...*Module) Option {
	site := Caller()
	return optionFunc(func(c *contents) {
		for _, m := range modules {
			c.imports = append(c.imports, imported{m, site})
		}
	})
}

// Fx adds options of plain fx. They count once for each call.
func Fx(opts ...fx.Option) Option {
	raw := &rawOptions{opts, Caller()}
	return optionFunc(func(c *contents) { c.raw = append(c.raw, raw) })
}

// Attach puts a static value, such as a command, on a module. [Attached] finds it without building anything.
func Attach(value any) Option {
	return optionFunc(func(c *contents) { c.attached = append(c.attached, value) })
}

// Attached returns the values of type T that are attached to the modules and to all that they import, imports first.
// A plain function counts as a T if T is a function type with its signature.
func Attached[T any](modules ...*Module) []T {
	var found []T
	t := reflect.TypeFor[T]()
	seen := map[*Module]bool{}
	for _, root := range modules {
		root.walk(seen, func(m *Module) {
			for _, value := range m.attached {
				if v := reflect.ValueOf(value); v.IsValid() && v.Type().AssignableTo(t) {
					found = append(found, v.Convert(t).Interface().(T))
				}
			}
		})
	}
	return found
}

// walk visits each module that has not been seen, after its imports.
func (m *Module) walk(seen map[*Module]bool, visit func(*Module)) {
	if m == nil || seen[m] {
		return
	}
	seen[m] = true
	for _, i := range m.imports {
		i.module.walk(seen, visit)
	}
	visit(m)
}
