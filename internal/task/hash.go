package task

import (
	"fmt"
	"math"
	"reflect"
	"unsafe"

	"github.com/zeebo/xxh3"
)

// HashOf returns a hash for keys of type K that is the same in every process and on every architecture. Keys that are
// compared by address, or whose type is known only at run time, have none.
func HashOf[K comparable]() (func(K) uint64, error) {
	typ := reflect.TypeFor[K]()
	parts, err := keyParts(nil, typ, 0, typ.String())
	if err != nil {
		return nil, err
	}
	var fast any
	switch any(*new(K)).(type) {
	case string:
		fast = xxh3.HashString
	case int64:
		fast = func(k int64) uint64 { return mix(uint64(k)) }
	case int:
		fast = func(k int) uint64 { return mix(uint64(k)) }
	}
	if hash, ok := fast.(func(K) uint64); ok {
		return hash, nil
	}
	return func(key K) uint64 {
		var h uint64
		for _, part := range parts {
			h = mix(h ^ part.bits(unsafe.Add(unsafe.Pointer(&key), part.offset)))
		}
		return h
	}, nil
}

// mix spreads the bits of x over all of the result.
func mix[N uint64](x N) N {
	const goldenRatio = 0x9e3779b97f4a7c15
	x *= goldenRatio
	return (x ^ x>>32) * goldenRatio
}

// keyPart is one scalar within a key.
type keyPart struct {
	kind   reflect.Kind
	offset uintptr
}

func keyParts(parts []keyPart, typ reflect.Type, offset uintptr, path string) (_ []keyPart, err error) {
	switch kind := typ.Kind(); kind {
	case reflect.Struct:
		for field := range typ.Fields() {
			if field.Name != "_" && err == nil {
				parts, err = keyParts(parts, field.Type, offset+field.Offset, path+"."+field.Name)
			}
		}
	case reflect.Array:
		for i := 0; i < typ.Len() && err == nil; i++ {
			parts, err = keyParts(parts, typ.Elem(), offset+uintptr(i)*typ.Elem().Size(), path+"[]")
		}
	case reflect.Pointer, reflect.UnsafePointer, reflect.Uintptr, reflect.Chan, reflect.Interface, reflect.Complex64, reflect.Complex128:
		if kind == reflect.Pointer {
			return nil, fmt.Errorf("%s is a pointer, so equal keys would go to different tasks", path)
		}
		return nil, fmt.Errorf("%s is of kind %s, which has no hash that is the same in every process", path, kind)
	default:
		parts = append(parts, keyPart{kind, offset})
	}
	return parts, err
}

func (k keyPart) bits(p unsafe.Pointer) uint64 {
	switch k.kind {
	case reflect.String:
		return xxh3.HashString(*(*string)(p))
	case reflect.Bool, reflect.Int8, reflect.Uint8:
		return uint64(*(*uint8)(p))
	case reflect.Int16, reflect.Uint16:
		return uint64(*(*uint16)(p))
	case reflect.Int32, reflect.Uint32:
		return uint64(*(*uint32)(p))
	case reflect.Int:
		return uint64(*(*int)(p))
	case reflect.Uint:
		return uint64(*(*uint)(p))
	case reflect.Float32:
		return floatBits(float64(*(*float32)(p)))
	case reflect.Float64:
		return floatBits(*(*float64)(p))
	default:
		return *(*uint64)(p)
	}
}

func floatBits(f float64) uint64 {
	if f == 0 { // negative zero is the same key
		return 0
	}
	return math.Float64bits(f)
}
