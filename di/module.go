package di

import (
	"reflect"
	"runtime"

	"go.uber.org/fx"
)

// Module is a named, immutable set of declarations. However often it is imported, it counts once.
type Module struct {
	name string
	site Site
	call uintptr // the call of NewModule that made it
	contents
}

// Option is a declaration in a module, on a component, or at the root of a [Spec].
type Option interface{ apply(*contents) }

type contents struct {
	imports      []imported
	declarations []*declaration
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

// NewModule returns a module. Keep it in a package variable, since a module is told from others by its pointer.
func NewModule(name string, opts ...Option) *Module {
	var call [1]uintptr
	runtime.Callers(2, call[:])
	return &Module{name: name, site: Caller(), call: call[0], contents: contentsOf(opts)}
}

// Name returns the name that the module was given.
func (m *Module) Name() string { return m.name }

// Import makes other modules part of any container that this one is in.
func Import(modules ...*Module) Option {
	site := Caller()
	return optionFunc(func(c *contents) {
		for _, m := range modules {
			c.imports = append(c.imports, imported{m, site})
		}
	})
}

// Provide declares a constructor that runs once, and only if something needs one of its results.
func Provide(constructor any, opts ...ProvideOption) Option {
	return declare(&declaration{kind: KindProvider, constructor: constructor}, opts)
}

// Service declares a constructor that always runs. Its first result can also be had by name, from [ResolveNamed] or
// through an fx.In field tagged name:"...". It may have no result.
func Service(name string, constructor any, opts ...ProvideOption) Option {
	return declare(&declaration{kind: KindService, service: name, constructor: constructor}, opts)
}

// Config provides a T: the defaults, overlaid with the keys under prefix, and validated. See package config for tags.
// With [Member] or [Named], several prefixes can share one type.
func Config[T any](prefix string, defaults T, opts ...ProvideOption) Option {
	return declare(&declaration{kind: KindConfig, prefix: prefix, value: reflect.ValueOf(&defaults).Elem()}, opts)
}

// Replace puts value in the place of whatever provides T, whose constructor then does not run. It is a fault if
// nothing provides T. Of several replacements of one type, the last wins, and those at the root come last.
func Replace[T any](value T) Option { return ReplaceNamed("", value) }

// ReplaceNamed is [Replace] for a [Named] value, or for one of several services of one type.
func ReplaceNamed[T any](name string, value T) Option {
	return declare(&declaration{kind: KindReplacement, name: name, value: reflect.ValueOf(&value).Elem()}, nil)
}

// Fx adds options of plain fx to the application. They see what modules provide, and modules see what they provide.
// They count once for each call of Fx, so wrap an fx module that is used twice in one [Module].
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
