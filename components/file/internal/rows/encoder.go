package rows

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

var errNotUTF8 = errors.New("the text is not valid UTF-8")

// Encoder writes the value that it is bound to as one record.
type Encoder struct {
	source    reflect.Value
	format    Format
	separator byte
	verbatim  bool
	fields    []*field
}

// NewEncoder returns an encoder of *source. Unless verbatim is set, text that a spreadsheet would run as a formula
// gets an apostrophe before it.
func NewEncoder(source any, format Format, verbatim bool) (*Encoder, error) {
	e := &Encoder{source: reflect.ValueOf(source).Elem(), format: format, separator: ',', verbatim: verbatim}
	if format == JSONLines {
		return e, nil
	}
	if format == TSV {
		e.separator = '\t'
	}
	if e.source.Kind() != reflect.Struct {
		return nil, fmt.Errorf("%s rows are written from a struct, not from %v", format, e.source.Type())
	}
	var err error
	e.fields, err = fieldsOf(e.source, "csv", "json", "db")
	return e, err
}

// Header returns the line that a file begins with, if the format has one.
func (e *Encoder) Header() []byte {
	var out []byte
	for _, f := range e.fields {
		out = append(e.appendCell(out, f.name), e.separator)
	}
	if out != nil {
		out[len(out)-1] = '\n'
	}
	return out
}

// Append adds the record, with its line end, to out.
func (e *Encoder) Append(out []byte) ([]byte, error) {
	if e.format == JSONLines {
		record, err := marshalJSON(e.source)
		return append(append(out, record...), '\n'), err
	}
	for _, f := range e.fields {
		text, isText, err := cellOf(f.value)
		if err == nil && !utf8.ValidString(text) {
			err = errNotUTF8
		}
		if err != nil {
			return out, fmt.Errorf("column %s: %w", f.name, err)
		}
		if isText && !e.verbatim && looksLikeFormula(text) {
			text = "'" + text
		}
		out = append(e.appendCell(out, text), e.separator)
	}
	out[len(out)-1] = '\n'
	return out, nil
}

// appendCell quotes a cell that holds any usual separator, since a spreadsheet picks its own by locale.
func (e *Encoder) appendCell(out []byte, text string) []byte {
	if !strings.ContainsAny(text, "\",;\t\r\n") && strings.TrimSpace(text) == text {
		return append(out, text...)
	}
	return append(append(append(out, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
}

func looksLikeFormula(text string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(text, unicode.IsSpace))
	return strings.ContainsRune("=+-@＝＋－＠", first) || strings.IndexAny(text, "\t\r\n") == 0
}

// cellOf returns a value's text, and whether a user may have chosen its characters.
func cellOf(v reflect.Value) (text string, isText bool, err error) {
	switch t := v.Type(); {
	case isSQLNull(t) && !v.Field(1).Bool(), isNullable(t) && !isSQLNull(t) && v.IsNil():
		return "", false, nil
	case isSQLNull(t):
		return cellOf(v.Field(0))
	case t.Kind() == reflect.Pointer:
		return cellOf(v.Elem())
	case t == durationType:
		return time.Duration(v.Int()).String(), false, nil
	case implements[encoding.TextMarshaler](t):
		written, err := v.Addr().Interface().(encoding.TextMarshaler).MarshalText()
		return string(written), !isPlainDecimal(string(written)), err
	case !isScalar(t):
		written, err := marshalJSON(v)
		return string(written), false, err
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10), false, nil
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10), false, nil
	case v.CanFloat() && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)):
		return "", false, fmt.Errorf("%v is not a number", v.Float())
	case v.CanFloat():
		return strconv.FormatFloat(v.Float(), 'f', -1, t.Bits()), false, nil
	case t.Kind() == reflect.Bool:
		return strconv.FormatBool(v.Bool()), false, nil
	}
	return v.String(), true, nil
}

// marshalJSON refuses invalid UTF-8, for which encoding/json writes the escape \ufffd. It never escapes a true U+FFFD.
func marshalJSON(v reflect.Value) ([]byte, error) {
	written, err := json.Marshal(v.Addr().Interface())
	if lost := []byte(`\ufffd`); bytes.Contains(written, lost) && bytes.Contains(bytes.ReplaceAll(written, []byte(`\\`), nil), lost) {
		return nil, errNotUTF8
	}
	return written, err
}
