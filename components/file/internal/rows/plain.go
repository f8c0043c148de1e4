package rows

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode/utf8"
)

// Masks for treating the eight bytes of a word at once.
const (
	ones  = 0x0101010101010101
	highs = 0x80 * ones
	lows  = 0x7F * ones
)

// readPlain is a short cut for the usual row: a whole line in the buffer, as wide as the header, with no quote
// within a cell. It reports false, having consumed nothing, for any other row and for any fault, which leaves
// the judgement to decode.
func (t *table) readPlain() bool {
	if t.firstWidth == 0 || t.overlong {
		return false
	}
	t.skipLF()
	size, quotes, ascii := findCells(t.buf[t.next-t.base:], t.splitter.separator, t.splitter.quotes, t.bounds)
	if size <= 0 || size > t.opts.Limit {
		return false
	}
	line := t.keep(t.next, t.next+int64(size))
	if line == t.headerLine || ascii < size && !isPlainText(line[ascii:]) || quotes > 0 && !quotesEnclose(line, quotes, t.bounds) {
		return false
	}
	if !t.fillPlain(line, quotes > 0) {
		return false
	}
	t.end = t.next + int64(size)
	t.next = t.end + 1
	t.line++
	t.finish()
	return true
}

// findCells scans text up to its first line end, so that cell i is text[bounds[i]:bounds[i+1]-1], and returns the
// line's size. That is 0 unless the line has exactly that many cells, and no control character.
// At least the first ascii bytes of the line are ASCII.
func findCells(text []byte, separator byte, quoting bool, bounds []int) (size, quotes, ascii int) {
	separators, n := uint64(separator)*ones, 1
	i := 0
	// Most words are ASCII with no quote or control character, which takes few steps to see.
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i:])
		if (word|(word-' '*ones)|((word^('"'*ones))-ones))&highs != 0 {
			break
		}
		for found := ^((word ^ separators) + lows) & highs; found != 0 && n < len(bounds); found &= found - 1 {
			bounds[n] = i + bits.TrailingZeros64(found)/8 + 1
			n++
		}
	}
	for ascii = i; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i:])
		found := zeroBytes(word ^ separators)
		controls := zeroBytes(word&(0xE0*ones)) &^ found
		inLine := (controls - 1) &^ controls // the bits below the first control character
		if word&inLine&highs == 0 && ascii == i {
			ascii += 8
		}
		if marks := zeroBytes(word^('"'*ones)) & inLine; quoting && marks|uint64(quotes&1) != 0 {
			// Multiplying sums the quotes up to each byte. Where that is odd, the byte lies within quotes.
			found &^= ((marks>>7 + uint64(quotes&1)) * ones) << 7
			quotes += bits.OnesCount64(marks)
		}
		for found &= inLine; found != 0 && n < len(bounds); found &= found - 1 {
			bounds[n] = i + bits.TrailingZeros64(found)/8 + 1
			n++
		}
		if controls != 0 {
			size = i + bits.TrailingZeros64(controls)/8
			if n != len(bounds)-1 || text[size] != '\n' && text[size] != '\r' {
				break
			}
			bounds[n] = size + 1
			return size, quotes, ascii
		}
	}
	return 0, 0, 0
}

// zeroBytes sets the high bit of each byte that is zero, and no other.
func zeroBytes(word uint64) uint64 { return ^((word&lows + lows) | word) & highs }

// isPlainText reports whether line is valid, and has neither a byte-order mark nor anything to tidy.
func isPlainText(line string) bool {
	for _, r := range line {
		if r >= noBreakSpace && (r == noBreakSpace || r == utf8.RuneError || r == '\uFEFF' || isMark(r)) {
			return false
		}
	}
	return true
}

// quotesEnclose reports whether each of the line's quotes is one of a pair around a cell.
func quotesEnclose(line string, quotes int, bounds []int) bool {
	for i, next := range bounds[1:] {
		if cell := line[bounds[i] : next-1]; len(cell) > 1 && cell[0] == '"' && cell[len(cell)-1] == '"' {
			quotes -= 2
		}
	}
	return quotes == 0
}

func (t *table) fillPlain(line string, quoted bool) (ok bool) {
	columns, bounds := t.columns, t.bounds
	for i := range columns {
		c := &columns[i]
		cell := line[bounds[c.index] : bounds[c.index+1]-1]
		if cell != "" && cell[0] != '"' && !mayBePadded(cell) {
			ok = true
		} else {
			switch {
			case quoted && cell != "" && cell[0] == '"':
				cell = cell[1 : len(cell)-1]
			case t.splitter.trim:
				cell = strings.TrimSpace(cell)
			}
			ok = ok || strings.TrimSpace(cell) != "" // an empty row is no row
		}
		if f := c.field; f.text != nil {
			*f.text = cell
		} else if !f.setDigits(cell) {
			if f.value.SetZero(); f.set(c.setter, cell) != nil {
				return false
			}
		}
	}
	return ok
}

// setDigits stores plain digits in an int or an int64, and reports false for all else.
func (f *field) setDigits(text string) bool {
	const alwaysFit = 18
	if f.int == nil && f.int64 == nil || text == "" || len(text) > alwaysFit {
		return false
	}
	var n int64
	for i := range len(text) {
		if !isDigit(text[i]) {
			return false
		}
		n = n*10 + int64(text[i]-'0')
	}
	if f.int64 != nil {
		*f.int64 = n
		return true
	}
	*f.int = int(n)
	return int64(*f.int) == n
}
