package codec

import (
	"bytes"
	"encoding/binary"
	"reflect"
	"time"
	"unsafe"
)

// Short strings of one batch share blocks, which saves an allocation each.
// A block is small, since a string that is kept, as a map's key say, keeps its whole block.
const (
	shortString = 32
	blockSize   = 256
)

type decoder struct {
	data []byte
	at   int
	// unclaimed is how many bytes of data no slice, map or pointer has yet claimed for its elements.
	// It keeps what corrupt lengths can allocate in proportion to the data.
	unclaimed int
	depth     int
	pack      bool
	block     []byte
	used      int // of block
	zones     *zones
	refusal   error // of an unmarshal method, after which decoding goes on
	err       error
}

// fail keeps the first error, and makes all further reads come up empty.
func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
	d.at = len(d.data)
}

func (d *decoder) value(p *plan, base unsafe.Pointer) {
	for i := range p.steps {
		s := &p.steps[i]
		at := unsafe.Add(base, s.offset)
		switch s.kind {
		case kindEmpty:
			d.take(1)
		case kindBool:
			*(*bool)(at) = d.uvarint() != 0
		case kindByte:
			copy(unsafe.Slice((*byte)(at), 1), d.take(1))
		case kindInt16:
			*(*int16)(at) = int16(d.varint())
		case kindInt32:
			*(*int32)(at) = int32(d.varint())
		case kindInt64:
			*(*int64)(at) = d.varint()
		case kindUint16:
			*(*uint16)(at) = uint16(d.uvarint())
		case kindUint32:
			*(*uint32)(at) = uint32(d.uvarint())
		case kindUint64:
			*(*uint64)(at) = d.uvarint()
		case kindFloat32:
			if bits := d.take(4); d.err == nil {
				*(*uint32)(at) = binary.LittleEndian.Uint32(bits)
			}
		case kindFloat64:
			if bits := d.take(8); d.err == nil {
				*(*uint64)(at) = binary.LittleEndian.Uint64(bits)
			}
		case kindString:
			*(*string)(at) = d.string(d.take(d.uvarint()))
		case kindBytes:
			*(*[]byte)(at) = nil
			if length := d.uvarint(); length > 0 {
				*(*[]byte)(at) = bytes.Clone(d.take(length - 1))
			}
		case kindByteArray:
			copy(unsafe.Slice((*byte)(at), s.length), d.take(uint64(s.length)))
		case kindArray:
			d.elements(s.elem, at, s.length)
		case kindTime:
			*(*time.Time)(at) = d.time()
		case kindMarshaler:
			d.marshaled(s, at)
		default:
			d.nested(s, at)
		}
	}
}

func (d *decoder) take(n uint64) []byte {
	if n > uint64(len(d.data)-d.at) {
		d.fail(errCorrupt)
		return nil
	}
	d.at += int(n)
	return d.data[d.at-int(n) : d.at]
}

func (d *decoder) uvarint() uint64 {
	value, n := binary.Uvarint(d.data[d.at:])
	if n <= 0 {
		d.fail(errCorrupt)
		return 0
	}
	d.at += n
	return value
}

func (d *decoder) varint() int64 {
	zigzag := d.uvarint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

func (d *decoder) string(text []byte) string {
	if len(text) == 0 || len(text) > shortString || !d.pack {
		return string(text)
	}
	if len(text) > len(d.block)-d.used {
		d.block, d.used = make([]byte, blockSize), 0
	}
	start := &d.block[d.used]
	d.used += copy(d.block[d.used:], text)
	return unsafe.String(start, len(text))
}

func (d *decoder) marshaled(s *step, at unsafe.Pointer) {
	// A copy, since a careless method may keep what it is given.
	if data := bytes.Clone(d.take(d.uvarint())); d.err == nil {
		if err := s.unmarshal(at, data); err != nil {
			d.refusal = err
		}
	}
}

// claim reports whether the data can hold count more values of at least the given size.
func (d *decoder) claim(count uint64, least int) bool {
	if count > uint64(d.unclaimed/least) {
		d.fail(errCorrupt)
		return false
	}
	d.unclaimed -= int(count) * least
	return true
}

// nested decodes a pointer, slice or map.
func (d *decoder) nested(s *step, at unsafe.Pointer) {
	if d.depth == MaxDepth {
		d.fail(errTooDeep)
	}
	into := reflect.NewAt(s.typ, at).Elem()
	into.SetZero()
	length := d.uvarint()
	if length == 0 {
		return
	}
	length--
	d.depth++
	switch {
	case s.kind == kindPointer && d.claim(1, s.elem.least):
		target := reflect.New(s.typ.Elem()).UnsafePointer()
		*(*unsafe.Pointer)(at) = target
		d.value(s.elem, target)
	case s.kind == kindSlice && d.claim(length, s.elem.least):
		into.Set(reflect.MakeSlice(s.typ, int(length), int(length)))
		d.elements(s.elem, into.UnsafePointer(), int(length))
	case s.kind == kindMap && d.claim(length, s.key.least+s.elem.least):
		into.Set(reflect.MakeMapWithSize(s.typ, int(length)))
		d.entries(s, into, int(length))
	}
	d.depth--
}

func (d *decoder) elements(p *plan, first unsafe.Pointer, count int) {
	for i := 0; i < count && d.err == nil; i++ {
		d.value(p, unsafe.Add(first, uintptr(i)*p.size))
	}
}

func (d *decoder) entries(s *step, m reflect.Value, count int) {
	if count == 0 {
		return
	}
	key, elem := reflect.New(s.typ.Key()), reflect.New(s.typ.Elem())
	for i := 0; i < count && d.err == nil; i++ {
		d.value(s.key, key.UnsafePointer())
		d.value(s.elem, elem.UnsafePointer())
		m.SetMapIndex(key.Elem(), elem.Elem())
	}
}
