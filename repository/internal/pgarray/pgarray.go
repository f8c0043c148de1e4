// Package pgarray writes one-dimensional arrays in Postgres's binary format, which needs neither quoting nor parsing.
package pgarray

import (
	"encoding/binary"

	"github.com/upspout/upspout/repository/internal/sqlconn"
)

// Type is the type of an array's elements, by its OID.
type Type uint32

// The types whose binary form is plain.
const (
	Bytea  Type = 17
	Bigint Type = 20
	Text   Type = 25
)

// String returns the type's name in SQL.
func (t Type) String() string {
	switch t {
	case Bytea:
		return "bytea"
	case Bigint:
		return "bigint"
	default:
		return "text"
	}
}

// lengthAt is where the header holds the number of elements.
const lengthAt = 12

// Array is an array that is being written. It is ready after Reset.
type Array struct {
	data   []byte
	length uint32
}

// Reset empties the array, and keeps its memory.
func (a *Array) Reset(element Type) {
	a.data, a.length = a.data[:0], 0
	// Dimensions, a flag that the server ignores, the type, the length, the first index.
	for _, word := range [...]uint32{1, 0, uint32(element), 0, 1} {
		a.data = binary.BigEndian.AppendUint32(a.data, word)
	}
}

// AddNull adds NULL.
func (a *Array) AddNull() { a.begin(-1) }

// AddInt adds an element to an array of [Bigint].
func (a *Array) AddInt(value int64) {
	a.begin(8)
	a.data = binary.BigEndian.AppendUint64(a.data, uint64(value))
}

// AddBytes adds an element to an array of [Text] or [Bytea].
func (a *Array) AddBytes(value []byte) {
	a.begin(len(value))
	a.data = append(a.data, value...)
}

// AddString adds an element to an array of [Text] or [Bytea].
func (a *Array) AddString(value string) {
	a.begin(len(value))
	a.data = append(a.data, value...)
}

func (a *Array) begin(size int) {
	a.length++
	a.data = binary.BigEndian.AppendUint32(a.data, uint32(size))
}

// Size returns the number of bytes so far.
func (a *Array) Size() int { return len(a.data) }

// Argument returns the array as a statement's argument, which is valid until the array changes.
func (a *Array) Argument() sqlconn.Binary {
	binary.BigEndian.PutUint32(a.data[lengthAt:], a.length)
	return a.data
}

// Ints returns values as an argument of type bigint[].
func Ints(values []int64) sqlconn.Binary {
	array := Array{data: make([]byte, 0, 20+12*len(values))}
	array.Reset(Bigint)
	for _, value := range values {
		array.AddInt(value)
	}
	return array.Argument()
}
