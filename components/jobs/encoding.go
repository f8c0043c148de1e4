package jobs

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/upspout/upspout/fault"
	"github.com/upspout/upspout/repository/queue"
)

// maxEncoded bounds an item or a result. It leaves room in a queue item for the rest of a [slice].
const maxEncoded = queue.MaxPayload - 1024

// encode returns JSON that holds no line break.
func encode[T any](value *T) ([]byte, error) {
	data, err := json.Marshal(value)
	switch {
	case err != nil:
	case len(data) > maxEncoded:
		err = fmt.Errorf("it has %d bytes of JSON, and the limit is %d: keep it elsewhere, and pass its id", len(data), maxEncoded)
	case isMangled(data):
		err = errors.New("a string in it is not UTF-8, and JSON would change it: use a []byte")
	}
	return data, fault.Reject(err)
}

// isMangled looks for the escape that encoding/json writes only in place of an invalid byte.
func isMangled(data []byte) bool {
	escape := []byte(`\ufffd`)
	return bytes.Contains(data, escape) && bytes.Contains(bytes.ReplaceAll(data, []byte(`\\`), nil), escape)
}

func decode[T any](data []byte, into *T) error {
	if err := json.Unmarshal(data, into); err != nil {
		return fault.Reject(fmt.Errorf("what was stored is not a %s: %w", reflect.TypeFor[T](), err))
	}
	return nil
}

// checkStorable refuses a type whose values would not come back from JSON as they went.
func checkStorable[T any]() error {
	t := reflect.TypeFor[T]()
	if err := checkType(t, t.String(), map[reflect.Type]bool{}); err != nil {
		return fmt.Errorf("items and results are stored as JSON, and %w", err)
	}
	return nil
}

func checkType(t reflect.Type, path string, seen map[reflect.Type]bool) error {
	if seen[t] || readsItself(t) {
		return nil
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Interface:
		return fmt.Errorf("%s is an interface, which would lose its type: use a concrete one", path)
	case reflect.Chan, reflect.Func, reflect.Complex64, reflect.Complex128, reflect.UnsafePointer:
		return fmt.Errorf("%s is a %s, which JSON can't hold", path, t.Kind())
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return checkType(t.Elem(), path, seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if err := checkField(field, path+"."+field.Name, seen); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkField(field reflect.StructField, path string, seen map[reflect.Type]bool) error {
	switch {
	case field.Tag.Get("json") == "-" || field.Name == "_":
		return nil
	case !field.IsExported() && (!field.Anonymous || field.Type.Kind() != reflect.Struct):
		return fmt.Errorf("%s is unexported, so it would be lost: export it, or tag it `json:\"-\"`", path)
	}
	return checkType(field.Type, path, seen)
}

func readsItself(t reflect.Type) bool {
	pointer := reflect.PointerTo(t)
	return pointer.Implements(reflect.TypeFor[json.Unmarshaler]()) || pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}
