package di

import "reflect"

// declaration is what Provide, Service, Config or Replace recorded. Containers share it, and never change it.
type declaration struct {
	kind        Kind
	site        Site
	constructor any
	value       reflect.Value // a Config's defaults, or a replacement
	prefix      string
	service     string

	as        []reflect.Type
	name      string
	profiles  [][]string
	when      []condition
	ifMissing bool
	perTask   bool
	member    bool
	rank      int
}

type condition struct{ key, value string }

func declare(d *declaration, opts []ProvideOption) Option {
	d.site = Caller()
	for _, opt := range opts {
		if opt != nil {
			opt(d)
		}
	}
	return d
}

func (d *declaration) apply(c *contents) { c.declarations = append(c.declarations, d) }

// ProvideOption qualifies a [Provide] or a [Service].
type ProvideOption func(*declaration)

// As provides the constructor's first result as I, and no longer as its own type. Repeat it to provide one value as
// several types, its own among them if need be.
func As[I any]() ProvideOption {
	return func(d *declaration) { d.as = append(d.as, reflect.TypeFor[I]()) }
}

// Named provides one of several values of a type. A consumer takes an fx.In struct with a field tagged name:"...".
func Named(name string) ProvideOption {
	return func(d *declaration) { d.name = name }
}

// InProfile counts the provider only if one of the profiles is active. "!dev" stands for dev not being active.
// If it is given several times, each must hold.
func InProfile(profiles ...string) ProvideOption {
	return func(d *declaration) { d.profiles = append(d.profiles, profiles) }
}

// When counts the provider only if the configuration key has the value. The key need not belong to a [Config]; it is
// then empty by default. A value that no provider expects is a fault.
func When(key, value string) ProvideOption {
	return func(d *declaration) { d.when = append(d.when, condition{key, value}) }
}

// IfMissing counts the provider only if nobody else provides its type. Of several such providers, the first wins.
func IfMissing() ProvideOption {
	return func(d *declaration) { d.ifMissing = true }
}

// PerTask runs the constructor once for each task that needs its result. If that has a method Close(ctx) error,
// Close() error or Close(), it is called when the task closes. Singletons cannot depend on it.
func PerTask() ProvideOption {
	return func(d *declaration) { d.perTask = true }
}

// Member provides the value as a member of the [Group] of its type, and not on its own.
func Member(rank int) ProvideOption {
	return func(d *declaration) { d.member, d.rank = true, rank }
}

// Group is a parameter that holds each [Member] of type T, by rising rank and then in the order of declaration.
// It is empty if there are none.
type Group[T any] []T

func (Group[T]) isGroup() {}

// Optional is a parameter that need not be provided. If it is, its own dependencies must be too.
type Optional[T any] struct {
	value   T
	present bool
}

// Some returns an [Optional] that holds value, for calling a constructor by hand.
func Some[T any](value T) Optional[T] { return Optional[T]{value, true} }

// Get returns the value, and whether anything provides it.
func (o Optional[T]) Get() (T, bool) { return o.value, o.present }

func (Optional[T]) holds() reflect.Type { return reflect.TypeFor[T]() }

func (Optional[T]) holding(v reflect.Value) reflect.Value {
	value, _ := reflect.TypeAssert[T](v) // a nil interface is the zero T
	return reflect.ValueOf(Some(value))
}

type (
	anyGroup    interface{ isGroup() }
	anyOptional interface {
		holds() reflect.Type
		holding(reflect.Value) reflect.Value
	}
)
