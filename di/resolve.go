package di

import "reflect"

// Resolver looks up what has been built. A [*Container] and a topology's task are resolvers.
type Resolver interface {
	// Lookup returns the value of type t, or with a name, the one so named. Call it through [Resolve] or [ResolveNamed].
	Lookup(t reflect.Type, name string) (any, error)
}

// Resolve returns the T that was built: a service, or something that a service or a component needed. It takes no
// lock, allocates nothing and builds nothing.
func Resolve[T any](r Resolver) (T, error) { return ResolveNamed[T](r, "") }

// ResolveNamed returns the [Service] or the [Named] value of that name. T may be any interface that it implements.
func ResolveNamed[T any](r Resolver, name string) (T, error) {
	value, err := r.Lookup(reflect.TypeFor[T](), name)
	typed, _ := value.(T) // nil is the zero T
	return typed, err
}
