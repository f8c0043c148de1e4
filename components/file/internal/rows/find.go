package rows

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

// Masks for treating the eight bytes of a word at once.
const (
	ones  = 0x0101010101010101
	highs = 0x80 * ones
	lows  = 0x7F * ones
)

// stride is how many bytes are searched at once: one for each bit of a word.
const stride = 64

// findRows finds up to most plain rows at the start of text, and stops once they about fill a block. A plain row is one
// whole line, as wide as the header, with quotes only as RFC 4180 has them and no character that needs care.
//
// Each row gets one entry of t.bounds for each cell and one more, so that its cell i is text[row[i]:row[i+1]-1].
func (t *table) findRows(text []byte, most int) (rows int) {
	separator, width := t.splitter.separator, len(t.header)
	t.bounds = append(t.bounds[:0], 0)
	bounds, first := t.bounds, 0 // first is the current row's first entry
	quoted := false
	t.doubled = false
search:
	for base := 0; base < len(text); {
		next := base + stride
		for stops := stopsIn(text[base:], separator); stops != 0; stops &= stops - 1 {
			at := base + bits.TrailingZeros64(stops)
			switch c := text[at]; {
			case c == separator:
				if !quoted {
					bounds = append(bounds, at+1)
				}
			case c == '\n' || c == '\r':
				if quoted || len(bounds)-first != width || !t.isRow(text[bounds[first]:at]) {
					break search
				}
				bounds = append(bounds, at+1, at+1)
				first = len(bounds) - 1
				if rows++; rows == most || at >= blockSize-stride {
					break search
				}
				if c == '\r' && at+1 < len(text) && text[at+1] == '\n' {
					bounds[first]++
					stops &= stops - 1
					next = max(next, at+2)
				}
			case c >= utf8.RuneSelf:
				r, size := utf8.DecodeRune(text[at:])
				if needsCare(r) {
					break search
				}
				stops &^= (stops & -stops) * (1<<size - 2) // the character's other bytes
				next = max(next, at+size)
			case c != '"':
				break search
			case !t.splitter.quotes:
			case quoted:
				if at+1 == len(text) || !endsQuotes(text[at+1], separator) {
					break search
				}
				quoted = false
			case at == bounds[len(bounds)-1]:
				quoted = true
			case text[at-1] == '"':
				quoted, t.doubled = true, true
			default:
				break search
			}
		}
		base = next
	}
	t.bounds = bounds
	return rows
}

// endsQuotes reports whether c may follow a closing quote.
func endsQuotes(c, separator byte) bool { return c == separator || c == '"' || c == '\n' || c == '\r' }

// isRow reports false for a line that is too long, repeats the header, or may have only empty cells.
func (t *table) isRow(line []byte) bool {
	for _, c := range line {
		if c != t.splitter.separator && c > '"' {
			return len(line) <= t.opts.Limit && string(line) != t.headerLine
		}
	}
	return false
}

// stopsIn sets bit i if text[i] is the separator, a quote, a control character or beyond ASCII.
func stopsIn(text []byte, separator byte) (stops uint64) {
	if len(text) < stride {
		var padded [stride]byte
		n := copy(padded[:], text)
		return stopsIn(padded[:], separator) & (1<<n - 1)
	}
	separators := uint64(separator) * ones
	in := func(i int) uint64 {
		word := binary.LittleEndian.Uint64(text[i:])
		// Each sum carries into a byte's high bit unless the byte is of that kind.
		low := word & lows
		others := (low ^ separators + lows) & (low ^ '"'*ones + lows) & (low + (0x80-' ')*ones) &^ word
		const gather = 0x0002040810204081 // multiplying brings the high bits together in the top byte
		return (highs &^ others) * gather >> 56 << i
	}
	return in(0) | in(8) | in(16) | in(24) | in(32) | in(40) | in(48) | in(56)
}
