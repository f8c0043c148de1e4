package file

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/upspout/upspout/components/file/internal/rows"
)

// standardStream is the path of standard input, and of standard output.
const standardStream = "-"

// SpoutConfig is the keys under a spout's name.
type SpoutConfig struct {
	Path     string `help:"a file, a glob such as data/*.csv.gz, or - for standard input"`
	Format   string `help:"without it, the file's extension decides" validate:"omitempty,oneof=csv tsv jsonl lines"`
	Encoding string `help:"of files without a byte-order mark, such as windows-1252, shift_jis or utf-16le"`

	Follow    bool          `help:"wait for more rows and more files, also through rotation"`
	Resume    bool          `help:"go on where the last run stopped; positions are kept in the database"`
	StartOver bool          `help:"with resume: forget the positions, and read from the start"`
	Lease     time.Duration `help:"with resume: how long after a crash the next reader may take over" validate:"min=50ms"`

	Separator string   `help:"one character, or tab; without it, whichever of comma, semicolon, tab and bar fits the header"`
	Columns   []string `help:"the names of the columns, for files without a header"`
	Quotes    string   `help:"strict accepts quoted lines that look like rows; none makes quotes ordinary text" validate:"oneof=auto strict none"`
	Decimal   string   `help:"the decimal mark, for numbers such as 1,234" validate:"omitempty,oneof=point comma"`
	DateOrder string   `help:"for dates such as 01/02/2024" validate:"omitempty,oneof=dmy mdy"`
	TimeZone  string   `help:"of times without an offset, such as Europe/Berlin"`
	Verbatim  bool     `help:"keep the padding, no-break spaces and separate accents of cells"`

	MaxRecordBytes int `help:"a longer record becomes a dead letter" validate:"min=1,max=1073741824"`

	sample *sample
}

// sample is the input of a spout that is given no path.
type sample struct {
	name string
	data []byte
}

// SpoutOption sets a program's own defaults for a spout's keys. Any function of this type will do.
type SpoutOption func(*SpoutConfig)

// Default makes a spout read data, usually an embedded file, when it is given no path.
// The name shows in messages, and its extension tells the format.
func Default(name string, data []byte) SpoutOption {
	return func(c *SpoutConfig) { c.sample = &sample{name, data} }
}

func defaultSpoutConfig() SpoutConfig {
	return SpoutConfig{Encoding: "utf-8", Lease: 5 * time.Second, Quotes: "auto", TimeZone: "UTC", MaxRecordBytes: 1 << 20}
}

// Validate checks the keys against each other. It opens no file.
func (c SpoutConfig) Validate() error {
	switch {
	case c.Path == "" && c.sample == nil:
		return errors.New("path is required: name a file, a glob, or - for standard input")
	case c.Path == "" && (c.Follow || c.Resume):
		return errors.New("follow and resume need a path")
	case c.Path == standardStream && c.Resume:
		return errors.New("standard input can't be resumed: name a file in path")
	case c.StartOver && !c.Resume:
		return errors.New("start-over has no effect without resume")
	}
	_, badEncoding := c.encoding()
	_, badOptions := c.options("")
	return errors.Join(badEncoding, badOptions)
}

func (c SpoutConfig) encoding() (encoding.Encoding, error) {
	named, err := htmlindex.Get(c.Encoding)
	switch {
	case err != nil || named == encoding.Replacement:
		return nil, fmt.Errorf("encoding %q is unknown: use a name such as utf-8, utf-16le, windows-1252, latin2, shift_jis, gbk or euc-kr", c.Encoding)
	case named == unicode.UTF8:
		return encoding.Nop, nil // each record is checked, and a bad one keeps its bytes for the dead letter
	}
	return named, nil
}

// options returns all that is the same for each file.
func (c SpoutConfig) options(prefix string) (rows.Options, error) {
	opts := rows.Options{
		Prefix: prefix, Format: rows.Format(c.Format), Limit: c.MaxRecordBytes, Columns: c.Columns,
		Quotes: c.Quotes, Decimal: c.Decimal, DateOrder: c.DateOrder, Verbatim: c.Verbatim,
	}
	switch {
	case c.Separator == "tab" || c.Separator == `\t`:
		opts.Separator = '\t'
	case len(c.Separator) == 1 && !strings.ContainsAny(c.Separator, "\"\r\n \x00"):
		opts.Separator = c.Separator[0]
	case c.Separator != "":
		return opts, fmt.Errorf("separator %q must be tab, or one ASCII character other than a quote or a space", c.Separator)
	}
	var err error
	if opts.Zone, err = time.LoadLocation(c.TimeZone); err != nil {
		return opts, fmt.Errorf("time-zone: %w: use a name such as Europe/Berlin", err)
	}
	return opts, nil
}

// formatOf returns the format that a file's extension stands for, or "".
func formatOf(name string) rows.Format {
	switch filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz")) {
	case ".csv":
		return rows.CSV
	case ".tsv", ".tab":
		return rows.TSV
	case ".jsonl", ".ndjson", ".json":
		return rows.JSONLines
	}
	return ""
}
