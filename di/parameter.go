package di

import "github.com/upspout/upspout/internal/wiring"

// Group is a parameter that holds each [Member] of type T, by rising rank and then in the order of declaration.
// It is empty if there are none.
type Group[T any] []T

// Optional is a parameter that need not be provided. If it is, its own dependencies must be too.
type Optional[T any] struct{ slot[T] }

type slot[T any] = wiring.Slot[T] // under a name that keeps the field unexported

// Some returns an [Optional] that holds value, for calling a constructor by hand.
func Some[T any](value T) Optional[T] { return Optional[T]{wiring.Filled(value)} }

// Get returns the value, and whether anything provides it.
func (o Optional[T]) Get() (T, bool) { return wiring.Content(o.slot) }
