package rules

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"
)

// Schema says which plugin decides on tuples of type T, and which fields its conditions can name.
type Schema[T any] struct {
	Plugin string
	Fields []Field[T]
}

// AnySchema is a [Schema] of any type.
type AnySchema interface{ shape() shape }

// Field is a named value of a tuple. Its function is called concurrently, for each condition that is tried.
type Field[T any] struct {
	name   string
	kind   kind
	text   func(T) string
	number func(T) (n number, present bool)
}

// Text declares a field of text. Numeric and time operators parse it, and fail if they cannot.
func Text[T any](name string, get func(T) string) Field[T] {
	return Field[T]{name: name, kind: textKind, text: get}
}

// Int declares a field that holds a whole number.
func Int[T any, N ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32](name string, get func(T) N) Field[T] {
	return Field[T]{name: name, kind: numberKind, number: func(t T) (number, bool) { return number{whole: int64(get(t))}, true }}
}

// Float declares a field that holds a number. NaN counts as blank.
func Float[T any](name string, get func(T) float64) Field[T] {
	return Field[T]{name: name, kind: numberKind, number: func(t T) (number, bool) {
		f := get(t)
		return floatNumber(f), !math.IsNaN(f)
	}}
}

// Time declares a field that holds a time, which is compared to the microsecond. The zero time counts as blank.
func Time[T any](name string, get func(T) time.Time) Field[T] {
	return Field[T]{name: name, kind: timeKind, number: func(t T) (number, bool) {
		when := get(t)
		return timeNumber(when), !when.IsZero()
	}}
}

type kind uint8

const (
	textKind kind = iota
	numberKind
	timeKind
)

// A shape is a schema without its type: all that checking and compiling need.
type shape struct {
	plugin string
	names  []string
	kinds  []kind
}

func (s Schema[T]) shape() shape {
	sh := shape{plugin: s.Plugin}
	for _, field := range s.Fields {
		sh.names, sh.kinds = append(sh.names, field.name), append(sh.kinds, field.kind)
	}
	return sh
}

// shapes holds the plugins that a program consults.
type shapes []shape

func shapesOf(schemas []AnySchema) (shapes, error) {
	var all shapes
	for _, schema := range schemas {
		sh := schema.shape()
		err := checkName("plugin", sh.plugin)
		if all.find(sh.plugin) >= 0 {
			err = errors.New("is declared twice: give each schema a plugin of its own")
		}
		for i, name := range sh.names {
			if name == "" || slices.Index(sh.names, name) != i {
				err = fmt.Errorf("has a field named %q: give each field a name of its own", name)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("rules: the schema %q %w", sh.plugin, err)
		}
		all = append(all, sh)
	}
	return all, nil
}

func (s shapes) find(plugin string) int {
	return slices.IndexFunc(s, func(sh shape) bool { return sh.plugin == plugin })
}

// of returns nil for a plugin that the program does not consult.
func (s shapes) of(plugin string) *shape {
	if i := s.find(plugin); i >= 0 {
		return &s[i]
	}
	return nil
}
