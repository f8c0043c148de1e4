package rows

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"
)

var (
	timeType     = reflect.TypeFor[time.Time]()
	durationType = reflect.TypeFor[time.Duration]()

	errEmpty = errors.New("the value is empty: if it may be, make the field a pointer, or tag it `csv:\",optional\"`")
)

// setter stores text, which is not empty, in a value of the type that it was made for.
type setter func(into reflect.Value, text string) error

// spelling is how one text writes numbers and dates.
type spelling struct {
	*Options
	// pointInDoubt is set where "1.234" may well mean a thousand and more: in a file with semicolons,
	// and in one that has had a decimal comma.
	pointInDoubt bool
}

// set stores a cell in the field of some row, which holds its zero value.
func (f *field) set(into reflect.Value, set setter, text string) error {
	switch {
	case text != "":
		return set(into, text)
	case f.optional || into.Kind() == reflect.String:
		return nil
	}
	return errEmpty
}

func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

// isScalar reports whether values of t are written as plain text, rather than as JSON.
func isScalar(t reflect.Type) bool {
	switch kind := t.Kind(); {
	case implements[encoding.TextUnmarshaler](t):
		return true
	case implements[json.Unmarshaler](t):
		return false
	case kind == reflect.Pointer:
		return isScalar(t.Elem())
	case isSQLNull(t):
		return isScalar(t.Field(0).Type)
	default:
		return kind == reflect.String || reflect.Bool <= kind && kind <= reflect.Float64
	}
}

// innermost returns the type that t holds if it is a pointer or an sql.Null, and otherwise t.
func innermost(t reflect.Type) reflect.Type {
	switch {
	case t.Kind() == reflect.Pointer:
		return innermost(t.Elem())
	case isSQLNull(t):
		return innermost(t.Field(0).Type)
	}
	return t
}

func (s *spelling) setterFor(t reflect.Type) setter {
	zero := reflect.Zero(t)
	switch {
	case !isScalar(t):
		return setJSON
	case t == timeType:
		return s.setTime
	case t == durationType:
		return setDuration
	case implements[encoding.TextUnmarshaler](t):
		return setText
	case t.Kind() == reflect.Pointer:
		set := s.setterFor(t.Elem())
		return func(into reflect.Value, text string) error {
			into.Set(reflect.New(t.Elem()))
			return set(into.Elem(), text)
		}
	case isSQLNull(t):
		set := s.setterFor(t.Field(0).Type)
		return func(into reflect.Value, text string) error {
			into.Field(1).SetBool(true)
			return set(into.Field(0), text)
		}
	case zero.CanInt():
		return s.setInt
	case zero.CanUint():
		return s.setUint
	case zero.CanFloat():
		return s.setFloat
	case t.Kind() == reflect.Bool:
		return setBool
	}
	return setString
}

func setString(into reflect.Value, text string) error {
	into.SetString(text)
	return nil
}

func setBool(into reflect.Value, text string) error {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "t", "yes", "y", "1":
		into.SetBool(true)
	case "false", "f", "no", "n", "0":
	default:
		return fmt.Errorf("%s is neither true nor false", quote(text))
	}
	return nil
}

func setDuration(into reflect.Value, text string) error {
	duration, err := time.ParseDuration(strings.TrimSpace(text))
	if err != nil {
		return fmt.Errorf("%s is not a duration with its unit, such as 90s or 1h30m", quote(text))
	}
	into.SetInt(int64(duration))
	return nil
}

func setText(into reflect.Value, text string) (err error) {
	defer recoverAs(&err)
	if err := into.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(text)); err != nil {
		return fmt.Errorf("%s is not a valid %v: %w", quote(text), into.Type(), err)
	}
	return nil
}

func setJSON(into reflect.Value, text string) (err error) {
	defer recoverAs(&err)
	if err := json.Unmarshal([]byte(text), into.Addr().Interface()); err != nil {
		return fmt.Errorf("%s is not the JSON of a %v: %w", quote(text), into.Type(), err)
	}
	return nil
}

// recoverAs makes a panic in a user's unmarshaler the fault of one row.
func recoverAs(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic while decoding: %v", cause)
	}
}

// quote shows a value in a message, cut to a readable length.
func quote(text string) string {
	const most = 80
	if len(text) > most {
		return strconv.Quote(strings.ToValidUTF8(text[:most], "")) + "..."
	}
	return strconv.Quote(text)
}
