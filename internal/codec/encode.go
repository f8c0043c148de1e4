package codec

import (
	"encoding/binary"
	"reflect"
	"time"
	"unsafe"
)

type encoder struct {
	end   int // the length that the buffer may reach
	depth int
	err   error
}

// ok reports whether encoding may go on.
func (e *encoder) ok(buf []byte) bool {
	if len(buf) > e.end && e.err == nil {
		e.err = errTooLarge
	}
	return e.err == nil
}

func (e *encoder) value(buf []byte, p *plan, base unsafe.Pointer) []byte {
	for i := range p.steps {
		s := &p.steps[i]
		at := unsafe.Add(base, s.offset)
		switch s.kind {
		case kindEmpty:
			buf = append(buf, 0)
		case kindBool, kindByte:
			buf = append(buf, *(*byte)(at))
		case kindInt16:
			buf = binary.AppendVarint(buf, int64(*(*int16)(at)))
		case kindInt32:
			buf = binary.AppendVarint(buf, int64(*(*int32)(at)))
		case kindInt64:
			buf = binary.AppendVarint(buf, *(*int64)(at))
		case kindUint16:
			buf = binary.AppendUvarint(buf, uint64(*(*uint16)(at)))
		case kindUint32:
			buf = binary.AppendUvarint(buf, uint64(*(*uint32)(at)))
		case kindUint64:
			buf = binary.AppendUvarint(buf, *(*uint64)(at))
		case kindFloat32:
			buf = binary.LittleEndian.AppendUint32(buf, *(*uint32)(at))
		case kindFloat64:
			buf = binary.LittleEndian.AppendUint64(buf, *(*uint64)(at))
		case kindString:
			if text := *(*string)(at); e.fits(buf, len(text)) {
				buf = appendString(buf, text)
			}
		case kindBytes:
			if data := *(*[]byte)(at); e.fits(buf, len(data)) {
				buf = append(appendLength(buf, len(data), data == nil), data...)
			}
		case kindByteArray:
			buf = append(buf, unsafe.Slice((*byte)(at), s.length)...)
		case kindArray:
			buf = e.elements(buf, s.elem, at, s.length)
		case kindTime:
			buf = appendTime(buf, *(*time.Time)(at))
		case kindMarshaler:
			buf = e.marshaled(buf, s, at)
		default:
			buf = e.nested(buf, s, at)
		}
	}
	return buf
}

func (e *encoder) fits(buf []byte, more int) bool {
	if more > e.end-len(buf) {
		e.err = errTooLarge
		return false
	}
	return true
}

func appendString(buf []byte, text string) []byte {
	return append(binary.AppendUvarint(buf, uint64(len(text))), text...)
}

func appendLength(buf []byte, length int, isNil bool) []byte {
	if isNil {
		return append(buf, 0)
	}
	return binary.AppendUvarint(buf, uint64(length)+1)
}

func (e *encoder) marshaled(buf []byte, s *step, at unsafe.Pointer) []byte {
	data, err := s.marshal(at)
	if err != nil {
		e.err = err
	}
	return append(binary.AppendUvarint(buf, uint64(len(data))), data...)
}

// nested encodes a pointer, slice or map.
func (e *encoder) nested(buf []byte, s *step, at unsafe.Pointer) []byte {
	if e.depth == MaxDepth {
		e.err = errTooDeep
	}
	if !e.ok(buf) {
		return buf
	}
	e.depth++
	switch s.kind {
	case kindPointer:
		target := *(*unsafe.Pointer)(at)
		if buf = appendLength(buf, 0, target == nil); target != nil {
			buf = e.value(buf, s.elem, target)
		}
	case kindSlice:
		slice := *(*[]struct{})(at) // every slice has the same header
		buf = appendLength(buf, len(slice), slice == nil)
		buf = e.elements(buf, s.elem, unsafe.Pointer(unsafe.SliceData(slice)), len(slice))
	default:
		buf = e.entries(buf, s, reflect.NewAt(s.typ, at).Elem())
	}
	e.depth--
	return buf
}

func (e *encoder) elements(buf []byte, p *plan, first unsafe.Pointer, count int) []byte {
	for i := 0; i < count && e.ok(buf); i++ {
		buf = e.value(buf, p, unsafe.Add(first, uintptr(i)*p.size))
	}
	return buf
}

func (e *encoder) entries(buf []byte, s *step, m reflect.Value) []byte {
	if buf = appendLength(buf, m.Len(), m.IsNil()); m.Len() == 0 {
		return buf
	}
	key, elem := reflect.New(s.typ.Key()), reflect.New(s.typ.Elem())
	for entry := m.MapRange(); e.ok(buf) && entry.Next(); {
		key.Elem().SetIterKey(entry)
		elem.Elem().SetIterValue(entry)
		buf = e.value(buf, s.key, key.UnsafePointer())
		buf = e.value(buf, s.elem, elem.UnsafePointer())
	}
	return buf
}
