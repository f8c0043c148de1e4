package wiring

import (
	"reflect"
	"slices"
	"strconv"
)

// shape is how some values pass through a generated function: one by one, or as the fields of an fx.In or fx.Out
// struct where they have tags or are more than a function can take.
type shape struct {
	types  []reflect.Type
	packed bool
}

func shapeOf[Marker any](outputs []*output) shape {
	var s shape
	s.packed = len(outputs) > 32 || slices.ContainsFunc(outputs, func(o *output) bool { return o.tag != "" })
	if !s.packed {
		for _, o := range outputs {
			s.types = append(s.types, o.t)
		}
		return s
	}
	marker := reflect.TypeFor[Marker]()
	fields := []reflect.StructField{{Name: marker.Name(), Type: marker, Anonymous: true}}
	for i, o := range outputs {
		fields = append(fields, reflect.StructField{Name: "F" + strconv.Itoa(i), Type: o.t, Tag: o.tag})
	}
	s.types = []reflect.Type{reflect.StructOf(fields)}
	return s
}

func (s shape) unpack(args []reflect.Value) []reflect.Value {
	if !s.packed {
		return args
	}
	values := make([]reflect.Value, args[0].NumField()-1)
	for i := range values {
		values[i] = args[0].Field(i + 1)
	}
	return values
}

// pack returns zero values if values is empty.
func (s shape) pack(values []reflect.Value) []reflect.Value {
	results := make([]reflect.Value, len(s.types))
	for i, t := range s.types {
		results[i] = reflect.New(t).Elem()
	}
	for i, target := range s.unpack(results)[:len(values)] {
		target.Set(values[i])
	}
	return results
}
