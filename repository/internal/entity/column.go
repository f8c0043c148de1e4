package entity

import (
	"cmp"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
)

type kind int

const (
	kindNone kind = iota
	kindInt
	kindUint
	kindFloat
	kindBool
	kindString
	kindBytes
	kindRawJSON
	kindTime
	kindValuer
	kindJSON
)

func kindOf(t reflect.Type) kind {
	switch zero := reflect.Zero(t); {
	case reflect.PointerTo(t).Implements(reflect.TypeFor[driver.Valuer]()):
		return kindValuer
	case t == reflect.TypeFor[time.Time]():
		return kindTime
	case t == reflect.TypeFor[json.RawMessage]():
		return kindRawJSON
	case zero.CanInt():
		return kindInt
	case zero.CanUint():
		return kindUint
	case zero.CanFloat():
		return kindFloat
	case t.Kind() == reflect.Bool:
		return kindBool
	case t.Kind() == reflect.String:
		return kindString
	case t.Kind() == reflect.Slice && t.Elem() == reflect.TypeFor[byte]():
		return kindBytes
	}
	return kindNone
}

// Column is one field of an entity. Its methods take the entity as an addressable struct value.
type Column struct {
	Name     string
	ReadOnly bool // the database fills it
	index    []int
	kind     kind
	pointer  bool
}

func newColumn(name string, field reflect.StructField, index []int) *Column {
	c := &Column{Name: cmp.Or(name, strings.ToLower(field.Name)), index: index}
	fieldType := field.Type
	if c.pointer = fieldType.Kind() == reflect.Pointer; c.pointer {
		fieldType = fieldType.Elem()
	}
	c.kind = kindOf(fieldType)
	return c
}

// field returns the column's field, through its pointer if it is one. It reports false for a nil pointer.
func (c *Column) field(entity reflect.Value) (reflect.Value, bool) {
	field := entity.FieldByIndex(c.index)
	if c.pointer {
		return field.Elem(), !field.IsNil()
	}
	return field, true
}

// IsInt reports whether the field is a signed integer.
func (c *Column) IsInt() bool { return c.kind == kindInt }

// Int returns the value of a column for which IsInt holds, and false for NULL.
func (c *Column) Int(entity reflect.Value) (int64, bool) {
	field, ok := c.field(entity)
	if !ok {
		return 0, false
	}
	return field.Int(), true
}

// Value returns the column's value as a driver takes it.
func (c *Column) Value(entity reflect.Value) (driver.Value, error) {
	field, ok := c.field(entity)
	if !ok {
		return nil, nil
	}
	switch c.kind {
	case kindString:
		return field.String(), nil
	case kindInt:
		return field.Int(), nil
	case kindJSON:
		text, err := json.Marshal(field.Addr().Interface())
		return string(text), err
	case kindRawJSON, kindBytes:
		if field.IsNil() {
			return nil, nil
		}
		if c.kind == kindRawJSON {
			return string(field.Bytes()), nil
		}
		return field.Bytes(), nil
	case kindUint:
		if field.Uint() > math.MaxInt64 {
			return nil, fmt.Errorf("%d is too large for a 64-bit signed integer", field.Uint())
		}
		return int64(field.Uint()), nil
	case kindValuer:
		return driver.DefaultParameterConverter.ConvertValue(field.Addr().Interface())
	}
	return driver.DefaultParameterConverter.ConvertValue(field.Interface())
}

// AppendText appends the column's value as Postgres reads it, but bytes as they are. It reports false for NULL.
// A time is in UTC, so that a column without a zone keeps the instant; for a date it is in its own zone.
func (c *Column) AppendText(text []byte, entity reflect.Value, date bool) ([]byte, bool, error) {
	field, ok := c.field(entity)
	if !ok {
		return text, false, nil
	}
	switch c.kind { // the common kinds need no allocation
	case kindString:
		return append(text, field.String()...), true, nil
	case kindInt:
		return strconv.AppendInt(text, field.Int(), 10), true, nil
	case kindUint:
		return strconv.AppendUint(text, field.Uint(), 10), true, nil
	case kindFloat:
		return strconv.AppendFloat(text, field.Float(), 'g', -1, field.Type().Bits()), true, nil
	case kindBytes, kindRawJSON:
		return append(text, field.Bytes()...), !field.IsNil(), nil
	case kindTime:
		return appendTime(text, *field.Addr().Interface().(*time.Time), date), true, nil
	}
	value, err := c.Value(entity)
	switch value := value.(type) {
	case nil:
		return text, false, err
	case string:
		return append(text, value...), true, err
	case []byte:
		return append(text, value...), value != nil, err
	case time.Time:
		return appendTime(text, value, date), true, err
	default:
		return fmt.Append(text, value), true, err
	}
}

func appendTime(text []byte, t time.Time, date bool) []byte {
	if date {
		return t.AppendFormat(text, time.DateOnly)
	}
	return t.UTC().AppendFormat(text, time.RFC3339Nano)
}

// Target returns where a query's result for the column goes.
func (c *Column) Target(entity reflect.Value) any {
	field := entity.FieldByIndex(c.index).Addr()
	switch c.kind {
	case kindJSON:
		return jsonTarget{field.Interface()}
	case kindBytes, kindRawJSON:
		return bytesTarget{field.Elem()}
	}
	return field.Interface()
}

type jsonTarget struct{ field any }

func (t jsonTarget) Scan(source any) error {
	if source == nil {
		return nil
	}
	return json.Unmarshal(sourceBytes(source), t.field)
}

// bytesTarget fills a named type of bytes, which database/sql can fill neither with text nor with NULL.
type bytesTarget struct{ field reflect.Value }

func (t bytesTarget) Scan(source any) error {
	if source == nil {
		return nil
	}
	field := t.field
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.New(field.Type().Elem()))
		field = field.Elem()
	}
	field.SetBytes(sourceBytes(source))
	return nil
}

// sourceBytes returns a copy that is never nil. SQLite gives a number where the text of a JSON column is one.
func sourceBytes(source any) []byte {
	if data, ok := source.([]byte); ok {
		return append([]byte{}, data...)
	}
	return fmt.Append([]byte{}, source)
}
