package wiring

import "reflect"

// Declaration is what di.Provide, di.Service, di.Config or di.Replace recorded. Containers share it, and never change it.
type Declaration struct {
	Kind        Kind
	Site        Site
	Constructor any
	Value       reflect.Value // a configuration's defaults, or a replacement
	Prefix      string
	Service     string

	As        []reflect.Type
	Name      string
	Profiles  [][]string
	When      []Condition
	IfMissing bool
	PerTask   bool
	Member    bool
	Rank      int
}

func (d *Declaration) apply(c *contents) { c.declarations = append(c.declarations, d) }

// Condition holds if a configuration key has a value.
type Condition struct{ Key, Value string }

// Slot is what a di.Optional embeds, so that the container can fill it and nobody else can.
type Slot[T any] struct {
	value   T
	present bool
}

// Filled returns a slot that holds value.
func Filled[T any](value T) Slot[T] { return Slot[T]{value, true} }

// Content returns the slot's value, and whether it has one.
func Content[T any](s Slot[T]) (T, bool) { return s.value, s.present }

func (*Slot[T]) holds() reflect.Type { return reflect.TypeFor[T]() }

func (s *Slot[T]) fill(v reflect.Value) {
	s.value, _ = reflect.TypeAssert[T](v) // a nil interface is the zero T
	s.present = true
}

type anySlot interface {
	holds() reflect.Type
	fill(reflect.Value)
}
