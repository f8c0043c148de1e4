package codec

import (
	"encoding"
	"encoding/gob"
	"fmt"
	"reflect"
	"unsafe"
)

// A marshaler is a pair of methods by which a type encodes itself. Both take a pointer to the value.
type marshaler struct {
	marshal   func(pointer any) ([]byte, error)
	unmarshal func(pointer any, data []byte) error
}

// marshalerOf returns t's most exact pair of methods, or nil.
func marshalerOf(t reflect.Type) *marshaler {
	if m := pairOf(t, encoding.BinaryMarshaler.MarshalBinary, encoding.BinaryUnmarshaler.UnmarshalBinary); m != nil {
		return m
	}
	if m := pairOf(t, gob.GobEncoder.GobEncode, gob.GobDecoder.GobDecode); m != nil {
		return m
	}
	return pairOf(t, encoding.TextMarshaler.MarshalText, encoding.TextUnmarshaler.UnmarshalText)
}

func pairOf[M, U any](t reflect.Type, marshal func(M) ([]byte, error), unmarshal func(U, []byte) error) *marshaler {
	if !has[M](t) || !has[U](t) || mayBorrow[M](t) {
		return nil
	}
	return &marshaler{
		marshal:   func(pointer any) ([]byte, error) { return marshal(pointer.(M)) },
		unmarshal: func(pointer any, data []byte) error { return unmarshal(pointer.(U), data) },
	}
}

func has[I any](t reflect.Type) bool {
	return t.Implements(reflect.TypeFor[I]()) || reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

// mayBorrow reports whether t's method may be that of an embedded field, which would leave out the other fields.
func mayBorrow[I any](t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	for field := range t.Fields() {
		if field.Anonymous && has[I](field.Type) {
			return true
		}
	}
	return false
}

func (s *step) marshal(at unsafe.Pointer) (data []byte, err error) {
	defer s.catch(&err)
	return s.marshaler.marshal(reflect.NewAt(s.typ, at).Interface())
}

func (s *step) unmarshal(at unsafe.Pointer, data []byte) (err error) {
	defer s.catch(&err)
	pointer := reflect.NewAt(s.typ, at)
	pointer.Elem().SetZero()
	return s.marshaler.unmarshal(pointer.Interface(), data)
}

func (s *step) catch(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v", cause)
	}
	if *err != nil {
		*err = fmt.Errorf("%s: %w", s.typ, *err)
	}
}
