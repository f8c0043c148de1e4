package rows

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// table decodes CSV and TSV.
type table struct {
	*Reader
	splitter splitter
	spelling spelling
	fields   []*field

	header     []string
	headerLine string
	named      int // the header's cells, but for empty ones at its end
	firstWidth int // the cells of the first row
	columns    []column

	// Of the current run of plain rows:
	bounds  []int     // see findRows
	doubled bool      // a cell may hold a doubled quote
	others  []*column // those left to their setters
}

// column is a cell of each row that fills a field.
type column struct {
	*field
	index  int
	setter setter
}

func newTable(r *Reader) (*table, error) {
	t := &table{Reader: r, spelling: spelling{Options: &r.opts}}
	t.splitter = splitter{quotes: r.opts.Quotes != "none", trim: !r.opts.Verbatim, more: r.more}
	if r.target.Kind() != reflect.Struct {
		return t, fmt.Errorf("%s rows are read into a struct, not into %v", r.opts.Format, r.target.Type())
	}
	var err error
	t.fields, err = fieldsOf(r.target, "csv", "json", "db")
	return t, err
}

func (t *table) decode(ascii bool) error {
	text, afterFirst := t.keep(t.start, t.end), t.cursor
	err := t.splitter.split(text)
	cells := t.splitter.cells
	if t.line != afterFirst.line || err != nil {
		if err := t.checkQuotes(err, afterFirst); err != nil {
			return err
		}
		ascii = false
	}
	if !ascii {
		if err := t.checkCells(cells); err != nil {
			return t.bad(err)
		}
	}
	// Files that were joined repeat their header.
	if isBlank(cells) || t.named > 1 && strings.TrimPrefix(text, "\uFEFF") == t.headerLine {
		return errNoRow
	}
	if t.firstWidth == 0 {
		t.firstWidth = len(cells)
	}
	if !t.fits(cells) {
		err := fmt.Errorf("the row has %s, and the header has %d", count(len(cells), "cell"), t.named)
		if len(cells) > t.named {
			err = fmt.Errorf("%w: a cell that holds %q needs quotes around it", err, string(t.splitter.separator))
		}
		return t.bad(err)
	}
	if err := t.fill(cells); err != nil {
		return t.bad(err)
	}
	return nil
}

func (t *table) fill(cells []string) error {
	for i := range t.columns {
		c := &t.columns[i]
		if err := c.set(c.value, c.setter, cells[c.index]); err != nil {
			return t.inColumn(c.index, err)
		}
	}
	return nil
}

// fits reports whether cells line up with the header. Empty cells past its end pass only if the first row had as many,
// since in a single row they are the sign of a separator within a cell.
func (t *table) fits(cells []string) bool {
	if len(cells) <= len(t.header) {
		return len(cells) >= t.named
	}
	return len(cells) == t.firstWidth && isBlank(cells[len(t.header):])
}

// checkCells refuses cells that are not text, and tidies the others.
func (t *table) checkCells(cells []string) error {
	if err := t.checkText(t.raw()); err != nil {
		return t.inColumn(slices.IndexFunc(cells, func(cell string) bool { return t.checkText([]byte(cell)) != nil }), err)
	}
	if !t.opts.Verbatim {
		for i, cell := range cells {
			cells[i] = tidy(cell)
		}
	}
	return nil
}

// checkQuotes judges a record that could not be split, or that has several lines. A quote that leads to a malformed
// record costs only the line that it is in: the scanner goes back to afterFirst.
func (t *table) checkQuotes(err error, afterFirst cursor) error {
	cells := t.splitter.cells
	at := len(cells)
	if broken := slices.IndexFunc(cells, func(cell string) bool { return strings.Contains(cell, "\n") }); broken >= 0 {
		at = broken
	}
	switch {
	case err == nil && t.fits(cells):
		if t.opts.Quotes == "strict" || !t.looksLikeRows(afterFirst) {
			return nil
		}
		return t.bad(t.inColumn(at, fmt.Errorf("a quote opens here and closes in line %d, but these lines look like rows of their own: "+
			"remove the stray quotes, or set %s.quotes to strict if they are meant", t.line, t.opts.Prefix)))
	case errors.Is(err, errTooLong):
		err = fmt.Errorf("a quote opens here and is not closed before the record is %s", t.overLimit())
	case err == nil:
		err = fmt.Errorf("a quote opens here and closes in line %d, which gives a row of %s where the header has %d",
			t.line, count(len(cells), "cell"), t.named)
	case !errors.Is(err, errUnclosed) && !errors.Is(err, errAfterQuote):
		return err
	}
	t.cursor = afterFirst
	return t.bad(t.inColumn(at, err))
}

// looksLikeRows reports whether the first and the last line of the current record are whole rows if quotes are
// ignored, as they are when two stray quotes pair up.
func (t *table) looksLikeRows(afterFirst cursor) bool {
	typed := slices.ContainsFunc(t.columns, func(c column) bool { return innermost(c.value.Type()).Kind() != reflect.String })
	if t.named < 2 || t.named == 2 && !typed {
		return false // too little to go by: "Main Street\nSpringfield, IL" would match
	}
	defer t.target.SetZero()
	record := string(t.raw())
	lines := []string{record[:afterFirst.end-t.start], record[strings.LastIndexAny(record, "\r\n")+1:]}
	bare := splitter{separator: t.splitter.separator, trim: true}
	return !slices.ContainsFunc(lines, func(line string) bool {
		return bare.split(strings.ReplaceAll(line, `"`, "")) != nil || !t.fits(bare.cells) || t.fill(bare.cells) != nil
	})
}

func (t *table) inColumn(index int, err error) error {
	where := fmt.Sprintf("column %d", index+1)
	if index >= 0 && index < len(t.header) && t.header[index] != "" {
		where += " (" + t.header[index] + ")"
	}
	return &cellError{where, err}
}

func isBlank(cells []string) bool {
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			return false
		}
	}
	return true
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
