package rows

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"reflect"
	"time"
	"unicode/utf8"

	"github.com/zeebo/xxh3"
)

// Format is a way of writing rows as text.
type Format string

// The formats.
const (
	CSV       Format = "csv"
	TSV       Format = "tsv"
	JSONLines Format = "jsonl"
	Lines     Format = "lines"
)

// Options say how a text is read. Those with a configuration key of the same name are described there.
type Options struct {
	Prefix    string // of the configuration keys that messages name
	Format    Format
	Limit     int  // bytes in one record
	Separator byte // 0: the one that fits the header
	Columns   []string
	Quotes    string
	Decimal   string
	DateOrder string
	Zone      *time.Location
	Verbatim  bool
	// After, if not nil, turns positions on, and drops the rows up to this one.
	After *Position
}

// BadRow is a record that can't be decoded. Reading goes on after it.
type BadRow struct {
	Line int
	Text string // the record, or its start if it is over the limit
	Err  error
}

func (b *BadRow) Error() string {
	if _, ok := errors.AsType[*cellError](b.Err); ok {
		return fmt.Sprintf("line %d, %v", b.Line, b.Err)
	}
	return fmt.Sprintf("line %d: %v", b.Line, b.Err)
}

func (b *BadRow) Unwrap() error { return b.Err }

// cellError places a fault within its line.
type cellError struct {
	where string
	err   error
}

func (c *cellError) Error() string { return c.where + ": " + c.err.Error() }

// errNoRow is a decoder's answer to a record that holds no row, such as an empty one.
var errNoRow = errors.New("no row")

// Reader decodes one text into a value that it overwrites with each row.
type Reader struct {
	scanner
	opts    Options
	target  reflect.Value
	dropped reflect.Value // see skipKnown
	table   *table        // nil unless the format has columns
	// decode reads the record whose first line has been scanned. ascii says that this line is nothing but ASCII.
	decode func(ascii bool) error
}

// NewReader returns a reader that stores each row in *target. It fails if the format can't hold that type.
// It reads nothing yet.
func NewReader(text io.Reader, target any, opts Options) (*Reader, error) {
	r := &Reader{opts: opts, target: reflect.ValueOf(target).Elem()}
	r.scanner = scanner{text: text, limit: int64(opts.Limit), buf: make([]byte, 0, readSize)}
	if opts.After != nil {
		r.text, r.hash = opts.After.verifying(text), xxh3.New()
	}
	var err error
	switch opts.Format {
	case Lines:
		r.decode, err = r.lineDecoder()
	case JSONLines:
		r.decode, err = r.jsonDecoder()
	default:
		r.table, err = newTable(r)
		r.decode = r.table.decode
	}
	return r, err
}

// ReadHeader finds the header, if the format has one, and returns how many lines stood above it. It precedes Read.
func (r *Reader) ReadHeader() (skipped int, err error) {
	if r.table == nil {
		return 0, nil
	}
	return r.table.readHeader()
}

// Read decodes the next row. It returns a *[BadRow] for a bad one, and [io.EOF] at the end. Any other error is final.
func (r *Reader) Read() error {
	for {
		r.skipKnown()
		err := r.readRecord()
		if err != nil && !errors.Is(err, errNoRow) {
			if _, ok := errors.AsType[*BadRow](err); !ok {
				return err
			}
		}
		r.finish()
		known := r.opts.After != nil && r.opts.After.Offset > 0 && r.done <= r.opts.After.Offset
		if !known && (err == nil || !errors.Is(err, errNoRow)) {
			return err
		}
	}
}

// ReadAhead is a short cut, for use after Read has returned a row. It decodes the next rows into a slice of the
// target's type, and returns their number. It stops where Read would have to wait, or to look closer.
func (r *Reader) ReadAhead(slice any) int {
	if r.table == nil {
		return 0
	}
	return r.table.readPlain(reflect.ValueOf(slice), r.size())
}

// skipKnown takes the short cut through rows that are to be dropped. They are decoded all the same,
// since what they show of the text's spelling bears on later rows.
func (r *Reader) skipKnown() {
	if r.table == nil || r.opts.After == nil || r.next >= r.opts.After.Offset {
		return
	}
	if !r.dropped.IsValid() {
		const few = 64
		r.dropped = reflect.MakeSlice(reflect.SliceOf(r.target.Type()), few, few)
	}
	for r.table.readPlain(r.dropped, min(r.opts.After.Offset, r.size())) > 0 {
		continue
	}
}

func (r *Reader) readRecord() error {
	line, err := r.record()
	if err != nil {
		if errors.Is(err, errTooLong) {
			return &BadRow{r.firstLine, string(line), fmt.Errorf("the record is %s", r.overLimit())}
		}
		return err
	}
	ascii := isASCII(line)
	if !ascii && r.table == nil { // a table checks for itself, to name the column
		if err := r.checkText(line); err != nil {
			return r.bad(err)
		}
	}
	r.target.SetZero()
	return r.decode(ascii)
}

// Offset returns how many bytes of text the rows so far took.
func (r *Reader) Offset() int64 { return r.done }

// Position returns the end of the last record that Read has dealt with. It may be called from the text's Read method.
func (r *Reader) Position() Position {
	switch {
	case r.opts.After == nil:
		return Position{}
	case r.done <= r.opts.After.Offset:
		return *r.opts.After
	}
	r.hashDone()
	return Position{r.done, r.hash.Sum64()}
}

// Unfinished returns what has arrived of the record that Read is waiting for, as a row that is bad because of err.
// It returns nil if there is nothing.
func (r *Reader) Unfinished(err error) *BadRow {
	rest := bytes.TrimSpace(r.slice(r.done, r.size()))
	if len(rest) == 0 {
		return nil
	}
	return &BadRow{r.firstLine, string(rest), err}
}

// bad makes err the fault of the current record.
func (r *Reader) bad(err error) error { return &BadRow{r.firstLine, string(r.raw()), err} }

func (r *Reader) overLimit() string {
	return fmt.Sprintf("longer than %d bytes, the limit that %s.max-record-bytes sets", r.opts.Limit, r.opts.Prefix)
}

func (r *Reader) lineDecoder() (func(bool) error, error) {
	if r.target.Kind() != reflect.String {
		return nil, fmt.Errorf("plain lines are read as strings, not as %v: set %s.format to csv, tsv or jsonl", r.target.Type(), r.opts.Prefix)
	}
	return func(bool) error {
		r.target.SetString(string(r.raw()))
		return nil
	}, nil
}

// checkText refuses what is not text. A decoder writes U+FFFD for bytes that are invalid in its encoding.
func (r *Reader) checkText(text []byte) error {
	if bytes.IndexByte(text, 0) >= 0 {
		return fmt.Errorf("the text holds a NUL byte: if the file is UTF-16 without a byte-order mark, set %s.encoding to utf-16le or utf-16be", r.opts.Prefix)
	}
	if !utf8.Valid(text) || bytes.Contains(text, []byte("\uFFFD")) {
		return fmt.Errorf("the text is not valid in this encoding, or has lost characters (U+FFFD): save the file as UTF-8, or name its encoding in %s.encoding, such as windows-1252", r.opts.Prefix)
	}
	return nil
}

// isASCII reports whether all bytes of text are between 1 and 127.
func isASCII(text []byte) bool {
	var seen uint64
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		seen |= word | (word - ones) // a zero byte borrows, which sets its high bit
	}
	for _, c := range text {
		seen |= uint64(c | (c - 1))
	}
	return seen&highs == 0
}
