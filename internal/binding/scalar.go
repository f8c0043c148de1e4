package binding

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

var (
	durationType    = reflect.TypeFor[time.Duration]()
	urlType         = reflect.TypeFor[url.URL]()
	unmarshalerType = reflect.TypeFor[encoding.TextUnmarshaler]()
)

// typeName names what is typed for t. It is "section" for a struct, and empty if t cannot be configured.
func typeName(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case t == durationType:
		return "duration"
	case t == urlType || reflect.PointerTo(t).Implements(unmarshalerType):
		return "string"
	case zero.CanInt() || zero.CanUint():
		return "int"
	case zero.CanFloat():
		return "number"
	}
	switch kind := t.Kind(); {
	case kind == reflect.Bool:
		return "bool"
	case kind == reflect.String, kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return "string"
	case kind == reflect.Interface && t.NumMethod() == 0:
		return "value"
	case kind == reflect.Slice:
		return "list"
	case kind == reflect.Map:
		return "map"
	case kind == reflect.Struct:
		return "section"
	case kind == reflect.Pointer:
		return typeName(t.Elem())
	}
	return ""
}

// parseScalar sets v from text. Its error reads on from the value: `"x" is not a number`.
func parseScalar(v reflect.Value, text string) error {
	switch target := v.Addr().Interface().(type) {
	case *time.Duration:
		d, err := time.ParseDuration(strings.TrimSpace(text))
		*target = d
		return explain(err, "a duration with a unit, such as 500ms, 30s or 2h")
	case *url.URL:
		return explain(target.UnmarshalBinary([]byte(text)), "a URL")
	case encoding.TextUnmarshaler:
		v.SetZero() // the default may share memory with other bindings
		if err := target.UnmarshalText([]byte(text)); err != nil {
			return foreignError{err}
		}
		return nil
	case *any:
		if yaml.Unmarshal([]byte(text), target) != nil || *target == nil {
			*target = text
		}
		if _, isMap := (*target).(map[string]any); isMap && !enclosed(text, "{", "}") {
			*target = text
		}
		return nil
	}
	number := strings.ReplaceAll(strings.TrimSpace(text), "_", "")
	switch {
	case v.Kind() == reflect.String:
		v.SetString(text)
	case v.Kind() == reflect.Slice:
		v.SetBytes([]byte(text))
	case v.Kind() == reflect.Bool:
		return parseBool(v, text)
	case v.CanInt():
		n, err := strconv.ParseInt(number, 10, v.Type().Bits())
		v.SetInt(n)
		return explain(err, "a whole number")
	case v.CanUint():
		n, err := strconv.ParseUint(number, 10, v.Type().Bits())
		v.SetUint(n)
		return explain(err, "a whole number of 0 or more")
	case v.CanFloat():
		n, err := strconv.ParseFloat(number, v.Type().Bits())
		if err == nil && (math.IsNaN(n) || math.IsInf(n, 0)) {
			return errors.New("is not a finite number")
		}
		v.SetFloat(n)
		return explain(err, "a number")
	default:
		return fmt.Errorf("cannot be held by a %s", v.Type())
	}
	return nil
}

// foreignError comes from a type's own parser, and may quote any part of the input.
type foreignError struct{ cause error }

func (e foreignError) Error() string { return "is not valid: " + e.cause.Error() }

func parseBool(v reflect.Value, text string) error {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "on", "1":
		v.SetBool(true)
	case "false", "no", "off", "0":
		v.SetBool(false)
	default:
		return errors.New("is not true or false")
	}
	return nil
}

func explain(err error, want string) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, strconv.ErrRange):
		return errors.New("is out of range")
	}
	return errors.New("is not " + want)
}

// format writes v as it would be typed.
func format(v reflect.Value) string {
	if v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		if v.IsNil() {
			return ""
		}
		return format(v.Elem())
	}
	pointer := reflect.New(v.Type())
	pointer.Elem().Set(v)
	switch value := pointer.Interface().(type) {
	case encoding.TextMarshaler:
		text, _ := value.MarshalText() // a value that has no text is shown as empty
		return string(text)
	case fmt.Stringer:
		return value.String()
	case *[]byte:
		return string(*value)
	}
	if v.Kind() != reflect.Slice {
		return fmt.Sprint(v)
	}
	items := make([]string, v.Len())
	for i := range items {
		items[i] = format(v.Index(i))
	}
	return strings.Join(items, ",")
}
