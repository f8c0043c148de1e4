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
	"unicode"

	"golang.org/x/text/unicode/norm"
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

// set stores a cell in a field that holds its zero value.
func (f *field) set(set setter, text string) error {
	switch {
	case text != "":
		return set(f.value, text)
	case f.optional || f.value.Kind() == reflect.String:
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

// tidy undoes differences that nobody can see: no-break spaces, which come with text from web pages, and accents apart
// from their letters, as macOS writes them. Text without such marks is not normalised, since NFC would also replace
// the compatibility ideographs of Japanese names.
func tidy(text string) string {
	text = strings.ReplaceAll(text, string(noBreakSpace), " ")
	if strings.ContainsFunc(text, isMark) {
		return norm.NFC.String(text)
	}
	return text
}

const noBreakSpace = '\u00A0'

// isMark reports whether r is a combining mark, or a Korean letter that combines into syllables.
func isMark(r rune) bool {
	return r >= 0x300 && (unicode.Is(unicode.Mn, r) || 0x1160 <= r && r <= 0x11FF)
}

// quote shows a value in a message, cut to a readable length.
func quote(text string) string {
	const most = 80
	if len(text) > most {
		return strconv.Quote(strings.ToValidUTF8(text[:most], "")) + "..."
	}
	return strconv.Quote(text)
}
