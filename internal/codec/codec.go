package codec

import (
	"errors"
	"fmt"
	"reflect"
	"unsafe"
)

const (
	// MaxSize is the most bytes that one value may take.
	MaxSize = 64 << 20
	// MaxDepth is how deep a value's pointers, slices and maps may nest.
	MaxDepth = 10_000
)

var (
	errCorrupt  = errors.New("the data is cut short or corrupt")
	errTooLarge = fmt.Errorf("the value takes more than %d MiB", MaxSize>>20)
	errTooDeep  = fmt.Errorf("the value is cyclic, or nested more than %d deep", MaxDepth)
)

// Codec encodes and decodes values of type T. It is safe for concurrent use.
type Codec[T any] struct {
	plan  *plan
	zones zones
}

// For compiles a codec. It refuses a type that can't be encoded whole, and names the field that is to blame.
//
// A type with unexported fields is accepted if it has both methods of a binary, gob or text marshaler.
func For[T any]() (*Codec[T], error) {
	t := reflect.TypeFor[T]()
	c := compiler{plans: map[reflect.Type]*plan{}}
	p, err := c.plan(t, "")
	if err != nil {
		return nil, fmt.Errorf("%s can't be encoded: %w", t, err)
	}
	return &Codec[T]{plan: p}, nil
}

// Append adds value to buf. After an error, the result holds what buf held.
func (c *Codec[T]) Append(buf []byte, value *T) ([]byte, error) {
	buf, _, err := c.AppendAll(buf, unsafe.Slice(value, 1), 0)
	return buf, err
}

// AppendAll adds values to buf, and stops after the one that brings len(buf) to limit.
// It returns how many it added; after an error, values[n] is the one that failed.
func (c *Codec[T]) AppendAll(buf []byte, values []T, limit int) (out []byte, n int, err error) {
	var e encoder
	for n < len(values) {
		e.end = len(buf) + MaxSize
		longer := e.value(buf, c.plan, unsafe.Pointer(&values[n]))
		if !e.ok(longer) {
			return buf, n, fmt.Errorf("encoding %s: %w", reflect.TypeFor[T](), e.err)
		}
		buf = longer
		n++
		if len(buf) >= limit {
			break
		}
	}
	return buf, n, nil
}

// Decode overwrites into with the first value in data. The value shares no memory with data, nor with what into held.
func (c *Codec[T]) Decode(data []byte, into *T) (rest []byte, err error) {
	return c.DecodeAll(data, unsafe.Slice(into, 1))
}

// DecodeAll is like [Codec.Decode] for len(into) values. If the error is [Refusals], all other values are whole.
func (c *Codec[T]) DecodeAll(data []byte, into []T) (rest []byte, err error) {
	d := decoder{data: data, unclaimed: len(data), zones: &c.zones, pack: len(into) > 1}
	var refusals Refusals
	for i := range into {
		if d.value(c.plan, unsafe.Pointer(&into[i])); d.err != nil {
			return nil, fmt.Errorf("decoding %s: %w", reflect.TypeFor[T](), d.err)
		}
		if d.refusal != nil {
			refusals = append(refusals, Refusal{i, fmt.Errorf("decoding %s: %w", reflect.TypeFor[T](), d.refusal)})
			d.refusal = nil
		}
	}
	if refusals != nil {
		return data[d.at:], refusals
	}
	return data[d.at:], nil
}

// Refusal is a value with a part whose own unmarshal method failed.
type Refusal struct {
	Index int
	Err   error
}

// Refusals is the error of sound data that holds such values, in their order.
type Refusals []Refusal

func (r Refusals) Error() string { return r[0].Err.Error() }
