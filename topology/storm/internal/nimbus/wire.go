package nimbus

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/apache/thrift/lib/go/thrift"
)

// message makes a pointer to a struct with `thrift:"ID"` tags a Thrift struct. A nil pointer is not written, nor
// is the zero value of a field tagged `thrift:"ID,optional"`. Unknown fields are skipped when read.
type message struct{ pointer any }

// set is a slice that travels as a Thrift set.
type set []string

func (m message) Write(ctx context.Context, p thrift.TProtocol) error {
	return write(ctx, p, reflect.ValueOf(m.pointer))
}

func (m message) Read(ctx context.Context, p thrift.TProtocol) error {
	return read(ctx, p, reflect.ValueOf(m.pointer).Elem())
}

func fieldID(field reflect.StructField) (id int16, optional bool) {
	number, optional := strings.CutSuffix(field.Tag.Get("thrift"), ",optional")
	parsed, _ := strconv.ParseInt(number, 10, 16) // the tags are this package's own
	return int16(parsed), optional
}

func wireType(t reflect.Type) thrift.TType {
	switch t.Kind() {
	case reflect.Pointer:
		return wireType(t.Elem())
	case reflect.Bool:
		return thrift.BOOL
	case reflect.Int32:
		return thrift.I32
	case reflect.Int64:
		return thrift.I64
	case reflect.Float64:
		return thrift.DOUBLE
	case reflect.String:
		return thrift.STRING
	case reflect.Map:
		return thrift.MAP
	case reflect.Slice:
		if t == reflect.TypeFor[set]() {
			return thrift.SET
		}
		return thrift.LIST
	default:
		return thrift.STRUCT
	}
}

func write(ctx context.Context, p thrift.TProtocol, v reflect.Value) error {
	v = reflect.Indirect(v)
	switch t := v.Type(); wireType(t) {
	case thrift.BOOL:
		return p.WriteBool(ctx, v.Bool())
	case thrift.I32:
		return p.WriteI32(ctx, int32(v.Int()))
	case thrift.I64:
		return p.WriteI64(ctx, v.Int())
	case thrift.DOUBLE:
		return p.WriteDouble(ctx, v.Float())
	case thrift.STRING:
		return p.WriteString(ctx, v.String())
	case thrift.MAP:
		err := p.WriteMapBegin(ctx, wireType(t.Key()), wireType(t.Elem()), v.Len())
		for entry := v.MapRange(); err == nil && entry.Next(); {
			err = errors.Join(write(ctx, p, entry.Key()), write(ctx, p, entry.Value()))
		}
		return errors.Join(err, p.WriteMapEnd(ctx))
	case thrift.LIST, thrift.SET: // the binary protocol frames both alike
		err := p.WriteListBegin(ctx, wireType(t.Elem()), v.Len())
		for i := 0; err == nil && i < v.Len(); i++ {
			err = write(ctx, p, v.Index(i))
		}
		return errors.Join(err, p.WriteListEnd(ctx))
	default:
		return writeStruct(ctx, p, v)
	}
}

func writeStruct(ctx context.Context, p thrift.TProtocol, v reflect.Value) error {
	if err := p.WriteStructBegin(ctx, v.Type().Name()); err != nil {
		return err
	}
	for field, value := range v.Fields() {
		id, optional := fieldID(field)
		if value.IsZero() && (optional || value.Kind() == reflect.Pointer) {
			continue
		}
		err := errors.Join(p.WriteFieldBegin(ctx, field.Name, wireType(field.Type), id), write(ctx, p, value), p.WriteFieldEnd(ctx))
		if err != nil {
			return err
		}
	}
	return errors.Join(p.WriteFieldStop(ctx), p.WriteStructEnd(ctx))
}

func read(ctx context.Context, p thrift.TProtocol, v reflect.Value) error {
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	switch wireType(v.Type()) {
	case thrift.BOOL:
		value, err := p.ReadBool(ctx)
		v.SetBool(value)
		return err
	case thrift.I32:
		value, err := p.ReadI32(ctx)
		v.SetInt(int64(value))
		return err
	case thrift.I64:
		value, err := p.ReadI64(ctx)
		v.SetInt(value)
		return err
	case thrift.DOUBLE:
		value, err := p.ReadDouble(ctx)
		v.SetFloat(value)
		return err
	case thrift.STRING:
		value, err := p.ReadString(ctx)
		v.SetString(value)
		return err
	case thrift.MAP:
		_, _, size, err := p.ReadMapBegin(ctx)
		v.Set(reflect.MakeMap(v.Type()))
		for i := 0; err == nil && i < size; i++ {
			key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			err = errors.Join(read(ctx, p, key), read(ctx, p, value))
			v.SetMapIndex(key, value)
		}
		return errors.Join(err, p.ReadMapEnd(ctx))
	case thrift.LIST, thrift.SET:
		_, size, err := p.ReadListBegin(ctx)
		for i := 0; err == nil && i < size; i++ {
			v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
			err = read(ctx, p, v.Index(i))
		}
		return errors.Join(err, p.ReadListEnd(ctx))
	default:
		return readStruct(ctx, p, v)
	}
}

func readStruct(ctx context.Context, p thrift.TProtocol, v reflect.Value) error {
	fields := map[int16]reflect.Value{}
	for field, value := range v.Fields() {
		id, _ := fieldID(field)
		fields[id] = value
	}
	if _, err := p.ReadStructBegin(ctx); err != nil {
		return err
	}
	for {
		_, kind, id, err := p.ReadFieldBegin(ctx)
		if err != nil {
			return err
		}
		switch value, known := fields[id]; {
		case kind == thrift.STOP:
			return p.ReadStructEnd(ctx)
		case !known:
			err = thrift.SkipDefaultDepth(ctx, p, kind)
		case kind != wireType(value.Type()):
			err = fmt.Errorf("field %d of the reply is a %v, not a %v", id, kind, wireType(value.Type()))
		default:
			err = read(ctx, p, value)
		}
		if err := errors.Join(err, p.ReadFieldEnd(ctx)); err != nil {
			return err
		}
	}
}
