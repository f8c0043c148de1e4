package multilang

import (
	"bytes"
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// A field is the part of a Go tuple that stands for one of Storm's fields.
type field struct {
	name  string
	index []int // empty for the whole tuple; nil for a field of Storm's that the tuple lacks
}

// fieldsOf returns a struct's exported fields under their JSON names, those of embedded structs among them.
// It returns none for a type that is one value.
func fieldsOf(t reflect.Type) []field {
	if t.Kind() != reflect.Struct || marshalsItself(t) {
		return nil
	}
	var fields []field
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if inner := embeddedFields(f); name == "" && inner != nil {
			for _, promoted := range inner {
				fields = append(fields, field{promoted.name, slices.Concat(f.Index, promoted.index)})
			}
		} else if f.IsExported() && name != "-" {
			fields = append(fields, field{cmp.Or(name, f.Name), f.Index})
		}
	}
	slices.SortStableFunc(fields, func(a, b field) int { return len(a.index) - len(b.index) }) // the outermost wins
	return fields
}

func embeddedFields(f reflect.StructField) []field {
	if !f.Anonymous {
		return nil
	}
	return fieldsOf(f.Type)
}

func marshalsItself(t reflect.Type) bool {
	pointer := reflect.PointerTo(t)
	return pointer.Implements(reflect.TypeFor[json.Marshaler]()) || pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

// A shape maps the values of one stream, in their order, to the parts of a Go type.
type shape []field

// match pairs a stream's fields with those of t, or of what t points to, ignoring case. It also returns t's unpaired ones.
func match(t reflect.Type, names []string) (s shape, unpaired []string, err error) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	fields := fieldsOf(t)
	if len(fields) == 0 {
		if len(names) != 1 {
			return nil, nil, fmt.Errorf("%v is one value, so the stream must have one field, and it has %q", t, names)
		}
		return shape{{name: names[0], index: []int{}}}, nil, nil
	}
	for _, name := range names {
		paired := field{name: name}
		if i := slices.IndexFunc(fields, func(f field) bool { return strings.EqualFold(f.name, name) }); i >= 0 {
			paired.index = fields[i].index
		}
		s = append(s, paired)
	}
	for _, f := range fields {
		if !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(f.name, name) }) {
			unpaired = append(unpaired, f.name)
		}
	}
	return s, unpaired, nil
}

// inputShape refuses a stream that lacks a field of t, which would be taken for zero. It may have more.
func inputShape(t reflect.Type, names []string) (shape, error) {
	s, missing, err := match(t, names)
	if len(missing) > 0 {
		return nil, fmt.Errorf(`%v needs the fields %q, and the stream has only %q: declare them there, or tag them json:"-"`, t, missing, names)
	}
	return s, err
}

// outputShape refuses a stream with a field that t lacks. It may have fewer.
func outputShape(t reflect.Type, names []string) (shape, error) {
	s, others, err := match(t, names)
	if i := slices.IndexFunc(s, func(f field) bool { return f.index == nil }); i >= 0 {
		return nil, fmt.Errorf("the field %q is declared, and %v has none of that name: it has %q besides those declared", s[i].name, t, others)
	}
	return s, err
}

func (f field) of(v reflect.Value) reflect.Value {
	for _, i := range f.index {
		v = v.Field(i)
	}
	return v
}

// decode fills the tuple that pointer points to.
func (s shape) decode(values []json.RawMessage, pointer any) error {
	if len(values) != len(s) {
		return fmt.Errorf("the tuple has %d values, and its stream has %d fields", len(values), len(s))
	}
	v := reflect.ValueOf(pointer).Elem()
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	for i, f := range s {
		if f.index == nil {
			continue
		}
		part := f.of(v)
		if string(values[i]) == "null" && !takesNull(part.Type()) {
			return fmt.Errorf("field %q is null, which a %v cannot be", f.name, part.Type())
		}
		if err := json.Unmarshal(values[i], part.Addr().Interface()); err != nil {
			return fmt.Errorf("field %q: %w", f.name, err)
		}
	}
	return nil
}

func takesNull(t reflect.Type) bool {
	return slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface}, t.Kind())
}

// encode returns the values of the tuple that pointer points to, as a JSON array.
func (s shape) encode(pointer any) (json.RawMessage, error) {
	v := reflect.Indirect(reflect.ValueOf(pointer).Elem())
	if !v.IsValid() {
		return nil, fmt.Errorf("the tuple is a nil %v", reflect.TypeOf(pointer).Elem())
	}
	array := append(make([]byte, 0, 64), '[')
	for i, f := range s {
		part := f.of(v)
		value, err := json.Marshal(part.Addr().Interface())
		if err != nil {
			return nil, fmt.Errorf("field %q: %w", f.name, err)
		}
		if i > 0 {
			array = append(array, ',')
		}
		array = append(array, value...)
		if reflect.Indirect(part).CanFloat() && len(bytes.Trim(value, "-0123456789")) == 0 {
			array = append(array, ".0"...) // or Java would get an Integer whenever the number is whole
		}
	}
	return append(array, ']'), nil
}
