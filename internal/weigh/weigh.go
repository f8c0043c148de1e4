// Package weigh estimates how much memory a tuple keeps alive, for bounds that count bytes.
//
// It looks at a few elements of each slice and map, and only so deep, so its cost does not depend on the value's size.
package weigh

import (
	"reflect"
	"time"
)

const (
	samples  = 4   // of a slice's or map's elements
	maxDepth = 12  // which also ends cycles
	maxSteps = 256 // values visited
	maxBytes = 1 << 30
)

// Value returns the bytes of *p and of what it refers to. What several values share counts for each.
func Value[T any](p *T) int {
	v := reflect.ValueOf(p).Elem()
	w := walk{steps: maxSteps}
	return min(int(v.Type().Size())+w.beyond(v, maxDepth, false), maxBytes)
}

type walk struct{ steps int }

// beyond returns the bytes that v refers to. A value is foreign behind a pointer, where it may be part of something
// that lives on, such as a client.
func (w *walk) beyond(v reflect.Value, depth int, foreign bool) int {
	if v.Kind() == reflect.String {
		return v.Len()
	}
	if w.steps--; w.steps < 0 {
		depth = 0
	}
	if v.Kind() == reflect.Slice {
		return v.Len()*int(v.Type().Elem().Size()) + w.elements(v, depth, foreign)
	}
	if depth == 0 {
		return 0
	}
	switch v.Kind() {
	case reflect.Array:
		return w.elements(v, depth, foreign)
	case reflect.Map:
		return w.entries(v, depth, foreign)
	case reflect.Struct:
		return w.fields(v, depth, foreign)
	case reflect.Pointer, reflect.Interface:
		if target := v.Elem(); target.IsValid() && !guarded(target.Type()) {
			return int(target.Type().Size()) + w.beyond(target, depth-1, foreign || v.Kind() == reflect.Pointer)
		}
	default:
	}
	return 0
}

func (w *walk) elements(v reflect.Value, depth int, foreign bool) int {
	taken, sum := min(v.Len(), samples), 0
	if taken == 0 || depth == 0 || v.Type().Elem().Kind() <= reflect.Complex128 {
		return 0
	}
	for i := range taken {
		sum += w.beyond(v.Index(i*v.Len()/taken), depth-1, foreign)
	}
	return scale(sum, taken, v.Len())
}

func (w *walk) entries(v reflect.Value, depth int, foreign bool) int {
	taken, sum := 0, 0
	// Unlike those of a slice, the entries of a small map tend to differ as fields do.
	for entry := v.MapRange(); taken < 4*samples && entry.Next(); taken++ {
		sum += int(v.Type().Key().Size()+v.Type().Elem().Size()) + w.beyond(entry.Key(), depth-1, foreign) + w.beyond(entry.Value(), depth-1, foreign)
	}
	return scale(sum, max(taken, 1), v.Len())
}

func (w *walk) fields(v reflect.Value, depth int, foreign bool) (sum int) {
	if v.Type() == reflect.TypeFor[time.Time]() {
		return 0 // its zone is shared
	}
	for i := range v.NumField() { //nolint:modernize // Fields would describe each field, which takes far longer
		if field := v.Field(i); foreign && !field.CanInterface() {
			sum += w.beyond(field, 0, true) // another package's private state may be changing
		} else {
			sum += w.beyond(field, depth-1, foreign)
		}
	}
	return sum
}

// guarded reports whether t has a lock or an atomic field. Such a value is shared, and can't be read safely.
func guarded(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	for field := range t.Fields() {
		typ := field.Type
		if typ.Kind() == reflect.Pointer {
			typ = typ.Elem()
		}
		if path := typ.PkgPath(); path == "sync" || path == "sync/atomic" {
			return true
		}
	}
	return false
}

func scale(sum, taken, total int) int {
	return int(min(float64(sum)/float64(taken)*float64(total), maxBytes))
}
