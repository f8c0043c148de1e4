package di

import (
	"reflect"

	"go.uber.org/fx"

	"github.com/upspout/upspout/internal/wiring"
)

// Module is a named, immutable set of declarations. However often it is imported, it counts once. It has no methods.
type Module = wiring.Module

// Option is a declaration in a module, on a component, or at the root of a [Spec]. It has no methods.
type Option = wiring.Option

// NewModule returns a module. Keep it in a package variable, since a module is told from others by its pointer.
func NewModule(name string, opts ...Option) *Module { return wiring.NewModule(name, opts...) }

// Import makes other modules part of any container that this one is in.
func Import(modules ...*Module) Option { return wiring.Import(modules...) }

// Provide declares a constructor that runs once, and only if something needs one of its results.
func Provide(constructor any, opts ...ProvideOption) Option {
	return declare(&wiring.Declaration{Kind: wiring.KindProvider, Constructor: constructor}, opts)
}

// Service declares a constructor that always runs. Its first result can also be had by name, from [ResolveNamed] or
// through an fx.In field tagged name:"...". It may have no result.
func Service(name string, constructor any, opts ...ProvideOption) Option {
	return declare(&wiring.Declaration{Kind: wiring.KindService, Service: name, Constructor: constructor}, opts)
}

// Config provides a T: the defaults, overlaid with the keys under prefix, and validated. See package config for tags.
// With [Member] or [Named], several prefixes can share one type.
func Config[T any](prefix string, defaults T, opts ...ProvideOption) Option {
	return declare(&wiring.Declaration{Kind: wiring.KindConfig, Prefix: prefix, Value: reflect.ValueOf(&defaults).Elem()}, opts)
}

// Replace puts value in the place of whatever provides T, whose constructor then does not run. It is a fault if
// nothing provides T. Of several replacements of one type, the last wins, and those at the root come last.
func Replace[T any](value T) Option { return ReplaceNamed("", value) }

// ReplaceNamed is [Replace] for a [Named] value, or for one of several services of one type.
func ReplaceNamed[T any](name string, value T) Option {
	return declare(&wiring.Declaration{Kind: wiring.KindReplacement, Name: name, Value: reflect.ValueOf(&value).Elem()}, nil)
}

// Fx adds options of plain fx to the application. They see what modules provide, and modules see what they provide.
// They count once for each call of Fx, so wrap an fx module that is used twice in one [Module].
func Fx(opts ...fx.Option) Option { return wiring.Fx(opts...) }

// Attach puts a static value, such as an ops.Command, on a module. The program finds it without building anything.
func Attach(value any) Option { return wiring.Attach(value) }

func declare(d *wiring.Declaration, opts []ProvideOption) Option {
	d.Site = wiring.Caller()
	for _, opt := range opts {
		if opt != nil {
			opt(d)
		}
	}
	return d
}
