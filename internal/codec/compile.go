package codec

import (
	"fmt"
	"maps"
	"reflect"
	"strings"
	"time"
)

type kind uint8

const (
	kindEmpty kind = iota
	kindBool
	kindByte
	kindInt16
	kindInt32
	kindInt64
	kindUint16
	kindUint32
	kindUint64
	kindFloat32
	kindFloat64
	kindString
	kindBytes
	kindByteArray
	kindArray
	kindSlice
	kindMap
	kindPointer
	kindTime
	kindMarshaler
)

// A plan lists the parts of a type, with nested structs laid flat.
type plan struct {
	steps []step
	size  uintptr // in memory
	least int     // the fewest bytes that a value is encoded in; never 0
}

// A step is one part of a value.
type step struct {
	kind      kind
	offset    uintptr
	length    int // of an array
	typ       reflect.Type
	key, elem *plan
	marshaler *marshaler
}

func (p *plan) add(s step, least int) {
	p.steps = append(p.steps, s)
	p.least += least
}

// A compiler remembers its plans, so that a recursive type refers to its own.
type compiler struct{ plans map[reflect.Type]*plan }

func (c *compiler) plan(t reflect.Type, path string) (*plan, error) {
	if p, ok := c.plans[t]; ok {
		return p, nil
	}
	p := &plan{size: t.Size()}
	c.plans[t] = p
	return p, c.fill(p, t, path)
}

func (c *compiler) fill(p *plan, t reflect.Type, path string) error {
	err := c.add(p, t, 0, path)
	if len(p.steps) == 0 {
		p.add(step{kind: kindEmpty}, 1)
	}
	return err
}

// add prefers a type's structure to its marshaler, which is slower and may leave something out.
func (c *compiler) add(p *plan, t reflect.Type, offset uintptr, path string) error {
	if t.Kind() == reflect.Struct && t.ConvertibleTo(reflect.TypeFor[time.Time]()) {
		p.add(step{kind: kindTime, offset: offset}, 3)
		return nil
	}
	m := marshalerOf(t)
	if m == nil {
		return c.addStructure(p, t, offset, path)
	}
	before, plans := *p, maps.Clone(c.plans)
	if c.addStructure(p, t, offset, path) != nil {
		*p, c.plans = before, plans
		p.add(step{kind: kindMarshaler, offset: offset, typ: t, marshaler: m}, 1)
	}
	return nil
}

func (c *compiler) addStructure(p *plan, t reflect.Type, offset uintptr, path string) (err error) {
	s, least := step{offset: offset, typ: t}, 1
	switch t.Kind() {
	case reflect.Bool:
		s.kind = kindBool
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		s.kind = map[uintptr]kind{1: kindByte, 2: kindInt16, 4: kindInt32, 8: kindInt64}[t.Size()]
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64, reflect.Uintptr:
		s.kind = map[uintptr]kind{1: kindByte, 2: kindUint16, 4: kindUint32, 8: kindUint64}[t.Size()]
	case reflect.Float32:
		s.kind, least = kindFloat32, 4
	case reflect.Float64:
		s.kind, least = kindFloat64, 8
	case reflect.Complex64:
		return c.addStructure(p, reflect.TypeFor[[2]float32](), offset, path)
	case reflect.Complex128:
		return c.addStructure(p, reflect.TypeFor[[2]float64](), offset, path)
	case reflect.String:
		s.kind = kindString
	case reflect.Struct:
		return c.addFields(p, t, offset, path)
	case reflect.Array:
		// A plan of its own, since a remembered one may be unfinished, and its least is needed now.
		s.kind, s.length, s.elem = kindArray, t.Len(), &plan{size: t.Elem().Size()}
		err = c.fill(s.elem, t.Elem(), path+"[]")
		if least = s.length * s.elem.least; least == 0 {
			return err
		}
		if t.Elem().Kind() == reflect.Uint8 {
			s.kind = kindByteArray
		}
	case reflect.Slice:
		s.kind = kindSlice
		if t.Elem().Kind() == reflect.Uint8 {
			s.kind = kindBytes
		}
		s.elem, err = c.plan(t.Elem(), path+"[]")
	case reflect.Map:
		s.kind = kindMap
		if s.key, err = c.plan(t.Key(), path+"[key]"); err == nil {
			s.elem, err = c.plan(t.Elem(), path+"[]")
		}
	case reflect.Pointer:
		s.kind = kindPointer
		s.elem, err = c.plan(t.Elem(), path)
	case reflect.Interface:
		return refuse(path, "is an interface: give it a concrete type")
	case reflect.Chan:
		return refuse(path, "is a channel: a tuple can hold only data")
	case reflect.Func:
		return refuse(path, "is a function: a tuple can hold only data")
	default:
		return refuse(path, "is an unsafe pointer: a tuple can hold only data")
	}
	p.add(s, least)
	return err
}

func (c *compiler) addFields(p *plan, t reflect.Type, offset uintptr, path string) error {
	for field := range t.Fields() {
		if field.Name == "_" {
			continue
		}
		at := path + "." + field.Name
		if !field.IsExported() && (!field.Anonymous || field.Type.Kind() != reflect.Struct) {
			return refuse(at, fmt.Sprintf("is unexported: export it, or give %s MarshalBinary and UnmarshalBinary", t))
		}
		if err := c.add(p, field.Type, offset+field.Offset, at); err != nil {
			return err
		}
	}
	return nil
}

func refuse(path, reason string) error {
	if path == "" {
		return fmt.Errorf("it %s", reason)
	}
	return fmt.Errorf("field %s %s", strings.TrimPrefix(path, "."), reason)
}
