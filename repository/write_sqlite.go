package repository

import (
	"context"
	"database/sql/driver"
	"errors"
	"math"
	"reflect"
	"strings"

	"github.com/upspout/upspout/repository/internal/sqlconn"
)

// sqliteWriter runs one prepared statement for each row: with no network between, that is SQLite's fastest way.
type sqliteWriter struct {
	*table
	insertSQL, upsertSQL string
}

func newSQLiteWriter(t *table) *sqliteWriter {
	insert := t.insertInto() + "VALUES (?" + strings.Repeat(", ?", len(t.Written)-1) + ")"
	return &sqliteWriter{table: t, insertSQL: insert, upsertSQL: insert + t.onConflict()}
}

func (w *sqliteWriter) upsert(ctx context.Context, entities reflect.Value, order []int) error {
	return w.write(ctx, w.upsertSQL, entities, order)
}

func (w *sqliteWriter) insert(ctx context.Context, entities reflect.Value, order []int) error {
	return w.write(ctx, w.insertSQL, entities, order)
}

func (w *sqliteWriter) write(ctx context.Context, statement string, entities reflect.Value, order []int) error {
	rows := sqlconn.Batch(func(yield func([]driver.NamedValue, error) bool) {
		row := make([]driver.NamedValue, len(w.Written))
		for _, position := range order {
			if !yield(row, w.fill(row, entities.Index(position))) {
				return
			}
		}
	})
	return w.db.InTx(ctx, func(ctx context.Context) error {
		_, err := w.db.Conn(ctx).ExecContext(ctx, statement, rows)
		return err
	})
}

func (w *sqliteWriter) fill(row []driver.NamedValue, entity reflect.Value) error {
	for i, column := range w.Written {
		value, err := column.Value(entity)
		if number, ok := value.(float64); ok && math.IsNaN(number) {
			err = errors.New("SQLite would store NaN as NULL")
		}
		if err != nil {
			return unwritable(column, err)
		}
		row[i] = driver.NamedValue{Ordinal: i + 1, Value: value}
	}
	return nil
}
