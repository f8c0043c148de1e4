package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"sync/atomic"

	"go.uber.org/zap"
	"golang.org/x/text/encoding"

	"github.com/upspout/upspout/components/file/internal/rows"
)

// A batch leaves when it has this many rows or took this much text, and always before its reader waits.
const (
	batchRows  = 4096
	batchBytes = 256 << 10
	batches    = 4
)

// batch is consecutive rows of one file.
type batch[T any] struct {
	values []T
	bad    *badRow // follows the values
	end    mark
}

type badRow struct {
	text string
	err  error
}

// mark is a position in a file. One without a key is not stored.
type mark struct {
	key string
	rows.Position
}

// feed decodes files ahead of the spout, on a goroutine of its own. So the code that reads may simply block,
// and Next can still return at any moment.
type feed[T any] struct {
	opts      rows.Options
	encoding  encoding.Encoding
	log       *zap.Logger
	positions map[string]rows.Position // by key; nil without resume

	full, free chan *batch[T]
	bytesRead  atomic.Int64
}

func newFeed[T any](name string, config SpoutConfig, log *zap.Logger) (*feed[T], error) {
	opts, badOptions := config.options(name)
	named, badEncoding := config.encoding()
	f := &feed[T]{opts: opts, encoding: named, log: log, full: make(chan *batch[T], batches), free: make(chan *batch[T], batches)}
	for range batches {
		f.free <- new(batch[T])
	}
	return f, errors.Join(badOptions, badEncoding)
}

// optionsFor completes the options for one file.
func (f *feed[T]) optionsFor(name string, after rows.Position) rows.Options {
	opts := f.opts
	if opts.Format == "" && reflect.TypeFor[T]().Kind() == reflect.String {
		opts.Format = rows.Lines
	}
	opts.Format = cmp.Or(opts.Format, formatOf(name), rows.CSV)
	if f.positions != nil {
		opts.After = &after
	}
	return opts
}

// explain names the file in an error.
func (f *feed[T]) explain(name string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, rows.ErrChanged):
		return fmt.Errorf("%s was replaced, truncated or edited since its position was stored, so resuming could skip rows: "+
			"run once with --%s.start-over to read from the start", name, f.opts.Prefix)
	}
	return fmt.Errorf("%s: %w", name, err)
}

// check finds what would stop the run at this input, before any row of any input is read.
func (f *feed[T]) check(ctx context.Context, in input) error {
	if in.isStream() {
		_, err := rows.NewReader(nil, new(T), f.optionsFor(in.name, rows.Position{}))
		return err
	}
	inspect := func(text func(io.Reader) error) error {
		raw, err := in.open(ctx)
		if err != nil {
			return errors.Unwrap(err)
		}
		defer raw.Close()
		decoded, err := textOf(readerFunc(func(p []byte) (int, error) {
			if ctx.Err() != nil {
				return 0, ctx.Err()
			}
			return raw.Read(p)
		}), f.encoding)
		if err != nil {
			return err
		}
		return text(decoded)
	}
	if position := f.positions[in.key]; position.Offset > 0 {
		if err := inspect(position.Verify); err != nil {
			return err
		}
	}
	return inspect(func(text io.Reader) error {
		reader, err := rows.NewReader(text, new(T), f.optionsFor(in.name, rows.Position{}))
		if err == nil {
			_, err = reader.ReadHeader()
		}
		return err
	})
}

// readAll reads each input once.
func (f *feed[T]) readAll(ctx context.Context, inputs []input) error {
	for _, in := range inputs {
		if err := f.readOne(ctx, in); err != nil {
			return f.explain(in.name, err)
		}
	}
	return nil
}

func (f *feed[T]) readOne(ctx context.Context, in input) error {
	raw, err := in.open(ctx)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer raw.Close()
	d := &decoding[T]{feed: f, ctx: ctx, input: in, after: f.positions[in.key]}
	return d.run(readerFunc(func(p []byte) (int, error) {
		if in.isStream() {
			d.flush()
		}
		if ctx.Err() != nil {
			return 0, ctx.Err()
		}
		n, err := raw.Read(p)
		f.bytesRead.Add(int64(n))
		return n, err
	}))
}

// decoding is one input on its way into batches.
type decoding[T any] struct {
	*feed[T]
	input
	ctx   context.Context
	after rows.Position

	reader *rows.Reader
	inRows bool      // past the header
	batch  *batch[T] // nil while there is nothing to send
	sent   mark
	sentAt int64 // the reader's offset then
}

func (d *decoding[T]) run(raw io.Reader) error {
	text, err := textOf(raw, d.encoding)
	if err != nil {
		return err
	}
	var row T
	if d.reader, err = rows.NewReader(text, &row, d.optionsFor(d.name, d.after)); err != nil {
		return err
	}
	skipped, err := d.reader.ReadHeader()
	if err != nil {
		return err
	}
	if d.inRows = true; skipped > 0 {
		d.log.Info("skipped the lines above the header", zap.String("file", d.name), zap.Int("lines", skipped))
	}
	defer d.flush()
	for {
		if err = d.reader.Read(); err == nil {
			if !d.add(row) {
				return d.ctx.Err()
			}
			continue
		}
		bad, isBad := errors.AsType[*rows.BadRow](err)
		switch {
		case isBad:
			d.reject(bad)
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, errTruncated):
			if bad := d.reader.Unfinished(err); bad != nil {
				d.reject(bad)
			}
			return err
		default:
			return err
		}
	}
}

// add takes a row, and those after it that the reader has at hand. It reports false once the context has ended.
func (d *decoding[T]) add(row T) bool {
	if !d.begin() {
		return false
	}
	b := d.batch
	b.values = append(b.values, row)
	n := len(b.values)
	n += d.reader.ReadAhead(b.values[n:min(cap(b.values), batchRows)])
	if b.values = b.values[:n]; n == batchRows || d.reader.Offset()-d.sentAt >= batchBytes {
		d.flush()
	}
	return true
}

func (d *decoding[T]) reject(bad *rows.BadRow) {
	if d.begin() {
		d.batch.bad = &badRow{bad.Text, fmt.Errorf("%s, %w", d.name, bad)}
		d.flush()
	}
}

// begin makes sure that there is a batch to fill. It reports false once the context has ended.
func (d *decoding[T]) begin() bool {
	if d.batch == nil {
		select {
		case d.batch = <-d.free:
		case <-d.ctx.Done():
		}
	}
	return d.batch != nil
}

// flush sends the rows so far, or a batch without rows if only the position has moved.
func (d *decoding[T]) flush() {
	end := mark{d.key, d.after}
	if d.reader != nil {
		end.Position, d.sentAt = d.reader.Position(), d.reader.Offset()
	}
	// After the context's end a row may have been dropped, which no position may pass.
	if d.batch == nil && end == d.sent || d.ctx.Err() != nil || !d.begin() {
		return
	}
	d.batch.end, d.sent = end, end
	d.full <- d.batch // has room for every batch
	d.batch = nil
}
