package rows

import (
	"encoding/binary"
	"reflect"
	"strconv"
	"strings"
	"unsafe"
)

// readPlain decodes the plain rows that lie in the buffer before the offset end into a slice, and returns their number.
// It stops before any other row and before any fault, which leaves the judgement to decode.
func (t *table) readPlain(slice reflect.Value, end int64) (total int) {
	if slice.Type().Elem() != t.target.Type() {
		panic("rows: the slice is not of the target's type")
	}
	for total < slice.Len() && t.firstWidth > 0 && !t.overlong {
		t.skipLF()
		text := t.slice(t.next, max(t.next, end))
		found := t.findRows(text, slice.Len()-total)
		if found == 0 {
			break
		}
		r := run{table: t, text: text, slice: slice, first: total, rows: found, step: len(t.header) + 1}
		r.block = t.keep(t.next, t.next+r.size(found))
		filled := r.fill()
		if filled > 0 {
			t.end = t.next + r.size(filled)
			t.next = t.end + 1
			t.line += filled
			t.finish()
		}
		if total += filled; filled < found {
			break
		}
	}
	return total
}

// run is the rows that one call of findRows has found, on their way into a slice.
type run struct {
	*table
	text  []byte // begins with the rows
	block string // a copy of them
	step  int    // a row's entries in bounds

	slice       reflect.Value
	first, rows int // their place in the slice
}

// size returns how many bytes the first n rows take, without the last line end.
func (r *run) size(n int) int64 { return int64(r.bounds[n*r.step-1] - 1) }

// fill returns the number of rows before the first fault. Strings and plain integers are stored a column at a time,
// in short loops. All else goes a row at a time, since a cell's spelling bears on those after it.
func (r *run) fill() int {
	if len(r.columns) < len(r.fields) {
		r.slice.Slice(r.first, r.first+r.rows).Clear()
	}
	r.others = r.others[:0]
	for i := range r.columns {
		switch c := &r.columns[i]; {
		case c.text != nil:
			r.fillStrings(c)
		case c.int != nil && fillInts[int](r, c), c.int64 != nil && fillInts[int64](r, c):
		default:
			r.others = append(r.others, c)
		}
	}
	if len(r.others) == 0 {
		return r.rows
	}
	for i := range r.rows {
		row, bounds := r.slice.Index(r.first+i), r.bounds[i*r.step:]
		for _, c := range r.others {
			into := row.FieldByIndex(c.path)
			if into.SetZero(); c.set(into, c.setter, r.bare(r.block[bounds[c.index]:bounds[c.index+1]-1])) != nil {
				return i
			}
		}
	}
	return r.rows
}

// place returns the address of a field in the run's first row, and the distance from one row to the next.
func (r *run) place(f *field) (first unsafe.Pointer, apart int) {
	apart = int(r.target.Type().Size())
	return unsafe.Add(r.slice.UnsafePointer(), r.first*apart+int(f.offset)), apart
}

func (r *run) fillStrings(c *column) {
	first, apart := r.place(c.field)
	block, bounds, step := r.block, r.bounds[c.index:], r.step
	for i := range r.rows {
		cell := block[bounds[i*step] : bounds[i*step+1]-1]
		if cell != "" && (cell[0] <= '"' || cell[len(cell)-1] == ' ') {
			cell = r.bare(cell)
		}
		*(*string)(unsafe.Add(first, i*apart)) = cell
	}
}

// fillInts reports false if a cell needs its setter.
func fillInts[Int int | int64](r *run, c *column) bool {
	first, apart := r.place(c.field)
	text, bounds, step := r.text, r.bounds[c.index:], r.step
	for i := range r.rows {
		from, to := bounds[i*step], bounds[i*step+1]-1
		n, ok := fewDigits(text[from:], to-from)
		if !ok {
			var err error
			if n, err = strconv.Atoi(r.bare(r.block[from:to])); err != nil {
				return false
			}
		}
		*(*Int)(unsafe.Add(first, i*apart)) = Int(n)
	}
	return true
}

// fewDigits reads the first n bytes of text at once, if they are one to eight digits.
func fewDigits(text []byte, n int) (int, bool) {
	if uint(n-1) >= 8 || len(text) < 8 {
		return 0, false
	}
	digits := (binary.LittleEndian.Uint64(text) ^ '0'*ones) << (-8 * n & 63)
	// Each step joins neighbours: digits into pairs, those into fours, and those into one number.
	pairs := digits * (10<<8 + 1) >> 8 & 0x00FF00FF00FF00FF
	fours := pairs * (100<<16 + 1) >> 16 & 0x0000FFFF0000FFFF
	return int(fours * (10000<<32 + 1) >> 32), (digits|(digits+(0x80-10)*ones))&highs == 0
}

// bare returns a cell of a plain row without its quotes or its padding.
func (r *run) bare(cell string) string {
	if !r.splitter.quotes || cell == "" || cell[0] != '"' {
		return r.splitter.trimmed(cell)
	}
	if cell = cell[1 : len(cell)-1]; r.doubled {
		return strings.ReplaceAll(cell, `""`, `"`)
	}
	return cell
}
