package di

import (
	"reflect"

	"github.com/upspout/upspout/internal/wiring"
)

// ProvideOption qualifies a [Provide], a [Service] or a [Config].
type ProvideOption func(*wiring.Declaration)

// As provides the constructor's first result as I, and no longer as its own type. Repeat it to provide one value as
// several types, its own among them if need be.
func As[I any]() ProvideOption {
	return func(d *wiring.Declaration) { d.As = append(d.As, reflect.TypeFor[I]()) }
}

// Named provides one of several values of a type. A consumer takes an fx.In struct with a field tagged name:"...".
func Named(name string) ProvideOption {
	return func(d *wiring.Declaration) { d.Name = name }
}

// InProfile counts the provider only if one of the profiles is active. "!dev" stands for dev not being active.
// If it is given several times, each must hold.
func InProfile(profiles ...string) ProvideOption {
	return func(d *wiring.Declaration) { d.Profiles = append(d.Profiles, profiles) }
}

// When counts the provider only if the configuration key has the value. The key need not belong to a [Config]; it is
// then empty by default. A value that no provider expects is a fault.
func When(key, value string) ProvideOption {
	return func(d *wiring.Declaration) { d.When = append(d.When, wiring.Condition{Key: key, Value: value}) }
}

// IfMissing counts the provider only if nobody else provides its type. Of several such providers, the first wins.
func IfMissing() ProvideOption {
	return func(d *wiring.Declaration) { d.IfMissing = true }
}

// PerTask runs the constructor once for each task that needs its result. If that has a method Close(ctx) error,
// Close() error or Close(), it is called when the task closes. Singletons cannot depend on it.
func PerTask() ProvideOption {
	return func(d *wiring.Declaration) { d.PerTask = true }
}

// Member provides the value as a member of the [Group] of its type, and not on its own.
func Member(rank int) ProvideOption {
	return func(d *wiring.Declaration) { d.Member, d.Rank = true, rank }
}
