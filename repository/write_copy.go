package repository

import (
	"context"
	"database/sql/driver"
	"encoding/hex"
	"reflect"

	"github.com/upspout/upspout/repository/internal/pgarray"
	"github.com/upspout/upspout/repository/internal/sqlconn"
)

// copyChunkBytes is what the driver sends at once. The server works on one chunk while the next is encoded.
const copyChunkBytes = 64 << 10

func (w *postgresWriter) copyIn(ctx context.Context, plan *writePlan, entities reflect.Value, order []int) error {
	chunks := sqlconn.Batch(func(yield func([]driver.NamedValue, error) bool) {
		var encoder copyEncoder
		for n, position := range order {
			if err := encoder.addRow(plan, entities.Index(position)); err != nil {
				yield(nil, err)
				return
			}
			if len(encoder.lines) < copyChunkBytes && n < len(order)-1 {
				continue
			}
			if !yield([]driver.NamedValue{{Value: encoder.take()}}, nil) {
				return
			}
		}
	})
	return w.db.InTx(ctx, func(ctx context.Context) error {
		_, err := w.db.Conn(ctx).ExecContext(ctx, "COPY "+w.quoted+" ("+columnList(w.Written)+") FROM STDIN", chunks)
		return err
	})
}

// copyEncoder writes rows in COPY's text format.
type copyEncoder struct{ lines, cell []byte }

func (e *copyEncoder) addRow(plan *writePlan, row reflect.Value) (err error) {
	for _, column := range plan.columns {
		var present bool
		e.cell, present, err = column.AppendText(e.cell[:0], row, column.date)
		switch {
		case err != nil:
			return unwritable(column.Column, err)
		case !present:
			e.lines = append(e.lines, `\N`...)
		case column.element == pgarray.Bytea:
			e.lines = hex.AppendEncode(append(e.lines, `\\x`...), e.cell)
		default:
			e.lines = appendEscaped(e.lines, e.cell)
		}
		e.lines = append(e.lines, '\t')
	}
	e.lines[len(e.lines)-1] = '\n'
	return nil
}

// take returns the lines so far, without the last line break.
func (e *copyEncoder) take() string {
	chunk := string(e.lines[:len(e.lines)-1])
	e.lines = e.lines[:0]
	return chunk
}

func appendEscaped(lines, text []byte) []byte {
	for _, b := range text {
		switch b {
		case '\\':
			lines = append(lines, `\\`...)
		case '\t':
			lines = append(lines, `\t`...)
		case '\n':
			lines = append(lines, `\n`...)
		case '\r':
			lines = append(lines, `\r`...)
		default:
			lines = append(lines, b)
		}
	}
	return lines
}
