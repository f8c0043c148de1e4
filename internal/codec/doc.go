// Package codec turns tuples into bytes and back, for the way between two processes of one program.
//
// A value comes back as it went: nil stays apart from empty, a float keeps its bits, and a time keeps its nanoseconds
// and its zone. Two things do not travel: a time's monotonic reading, and the fact that two pointers were equal.
//
// The format names no field and no type, so both ends must be the same build. Nothing stores it.
//
//	bool, 8-bit integer   one byte
//	other integers        a varint, zigzag if signed
//	float, complex        the bits, little-endian
//	string                length, bytes
//	slice, map            0 for nil, or length+1 and the elements
//	pointer               0 for nil, or 1 and the value
//	array, struct         the parts in order; one zero byte if there are none
//	time.Time             seconds, nanoseconds, zone
//	a marshaler           length, its bytes
package codec
