package rows

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// headerWithin is how many lines may pass before the header.
const headerWithin = 100

// ErrEmpty says that a text which needs a header has nothing in it.
var ErrEmpty = errors.New("the file is empty: it has not even a header")

// candidate is a line read as the header, with one separator.
type candidate struct {
	line      int
	text      string
	after     cursor
	separator byte
	cells     []string
	columns   []column
	missing   []string
	twice     error
}

// readHeader takes the first line that names every required field. What stands above it is a title.
func (t *table) readHeader() (skipped int, err error) {
	separators := []byte(",;\t|")
	if t.opts.Format == TSV {
		separators = []byte("\t,;|")
	}
	if t.opts.Separator != 0 {
		separators = []byte{t.opts.Separator}
	}
	if len(t.opts.Columns) > 0 {
		given := t.match(t.opts.Columns)
		given.separator = separators[0]
		if len(given.missing) > 0 {
			return 0, fmt.Errorf("%s.columns lacks %s", t.opts.Prefix, strings.Join(given.missing, ", "))
		}
		return 0, t.adopt(given)
	}

	var best *candidate
	for t.line < headerWithin {
		line, err := t.record()
		if errors.Is(err, io.EOF) {
			break
		}
		if errors.Is(err, errTooLong) {
			return 0, fmt.Errorf("line %d, where the header should be, is %s", t.line, t.overLimit())
		}
		if err != nil {
			return 0, err
		}
		if separator, ok := declaredSeparator(line); ok {
			separators = []byte{cmp.Or(t.opts.Separator, separator)}
			continue
		}
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		found := t.tryHeader(string(line), separators)
		if len(found.missing) == 0 && len(found.columns) > 0 {
			t.cursor = found.after
			t.finish()
			return skipped, t.adopt(found)
		}
		if best == nil || len(found.columns) > len(best.columns) {
			best = found
		}
		if len(found.columns) > max(1, len(found.missing)) {
			break // this is the header; one further down would belong to another table
		}
		skipped++
	}
	return 0, t.noHeader(best)
}

// declaredSeparator reads the line "sep=;" that tells Excel the separator.
func declaredSeparator(line []byte) (byte, bool) {
	text := strings.Trim(string(line), `" `)
	if len(text) < 5 || !strings.EqualFold(text[:4], "sep=") || strings.Trim(text[5:], ",;\t") != "" {
		return 0, false
	}
	return text[4], text[4] < 0x80 && !strings.ContainsAny(text[4:5], "\" \x00")
}

// tryHeader splits the current record by each separator, and returns the result that names the most fields.
func (t *table) tryHeader(line string, separators []byte) *candidate {
	var best *candidate
	afterFirst := t.cursor
	for _, separator := range separators {
		t.splitter.separator = separator
		if t.splitter.split(line) != nil {
			t.splitter.cells = nil
		}
		found := t.match(t.splitter.cells)
		found.line, found.text, found.after, found.separator = t.firstLine, line, t.cursor, separator
		t.cursor = afterFirst
		if best == nil || len(found.columns) > len(best.columns) {
			best = found
		}
	}
	return best
}

func (t *table) match(cells []string) *candidate {
	found := &candidate{cells: slices.Clone(cells)}
	names := make([]string, len(cells))
	for i, cell := range cells {
		names[i] = fold(cell)
	}
	for _, f := range t.fields {
		alias := slices.IndexFunc(f.aliases, func(alias string) bool { return slices.Contains(names, alias) })
		if alias < 0 {
			if !f.optional {
				found.missing = append(found.missing, quote(f.name))
			}
			continue
		}
		index := slices.Index(names, f.aliases[alias])
		if again := slices.Index(names[index+1:], names[index]); again >= 0 {
			found.twice = fmt.Errorf("columns %d and %d are both named %q: rename or remove one", index+1, index+again+2, f.name)
		}
		found.columns = append(found.columns, column{field: f, index: index})
	}
	return found
}

func (t *table) adopt(header *candidate) error {
	t.header, t.headerLine, t.columns = header.cells, header.text, header.columns
	for t.named = len(t.header); t.named > 0 && t.header[t.named-1] == ""; {
		t.named--
	}
	t.splitter.separator, t.splitter.most = header.separator, len(t.header)+1
	t.spelling.pointInDoubt = header.separator == ';'
	for i, c := range t.columns {
		t.columns[i].setter = t.spelling.setterFor(c.value.Type())
	}
	return header.twice
}

// noHeader explains why best, the line that came nearest, is not the header.
func (t *table) noHeader(best *candidate) error {
	if best == nil {
		return ErrEmpty
	}
	for _, magic := range []string{"PK\x03\x04", "\xD0\xCF\x11\xE0"} {
		if strings.HasPrefix(best.text, magic) {
			return errors.New("this is a workbook or a zip archive, not text: save or unpack it as CSV")
		}
	}
	if err := t.checkText([]byte(best.text)); err != nil {
		return fmt.Errorf("line %d: %w", best.line, err)
	}
	if len(best.columns) > 0 {
		return fmt.Errorf("the header in line %d has no column named %s: it reads %s",
			best.line, strings.Join(best.missing, " or "), quote(best.text))
	}
	if strings.HasPrefix(best.text, "{") {
		return fmt.Errorf("line %d looks like JSON, not like a header: set %s.format to jsonl", best.line, t.opts.Prefix)
	}
	names := make([]string, len(t.fields))
	for i, f := range t.fields {
		names[i] = f.name
	}
	return fmt.Errorf("no header with the columns %s: line %d reads %s. Add a header, or list the columns in %[4]s.columns; "+
		"name an unusual separator in %[4]s.separator", strings.Join(names, ", "), best.line, quote(best.text), t.opts.Prefix)
}
