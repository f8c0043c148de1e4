package repository

import (
	"context"
	"database/sql/driver"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/upspout/upspout/repository/internal/sqlconn"
)

// sqliteArguments is about how many arguments a statement gets. Several rows share the cost of starting it, and more
// than this gain nothing.
const sqliteArguments = 64

// sqliteWriter runs a prepared statement for each group of rows.
type sqliteWriter struct {
	*table
	group                int // rows
	insertSQL, upsertSQL sqliteStatements
}

type sqliteStatements struct{ group, single string }

func newSQLiteWriter(t *table) *sqliteWriter {
	w := &sqliteWriter{table: t, group: max(sqliteArguments/len(t.Written), 1)}
	row := "(?" + strings.Repeat(", ?", len(t.Written)-1) + ")"
	single := t.insertInto() + "VALUES " + row
	group := single + strings.Repeat(", "+row, w.group-1)
	w.insertSQL, w.upsertSQL = sqliteStatements{group, single}, sqliteStatements{group + t.onConflict(), single + t.onConflict()}
	return w
}

func (w *sqliteWriter) upsert(ctx context.Context, entities reflect.Value, order []int) error {
	return w.write(ctx, w.upsertSQL, entities, order)
}

func (w *sqliteWriter) insert(ctx context.Context, entities reflect.Value, order []int) error {
	return w.write(ctx, w.insertSQL, entities, order)
}

func (w *sqliteWriter) write(ctx context.Context, statements sqliteStatements, entities reflect.Value, order []int) error {
	grouped := len(order) - len(order)%w.group
	return w.db.InTx(ctx, func(ctx context.Context) error {
		if err := w.repeat(ctx, statements.group, w.group, entities, order[:grouped]); err != nil {
			return err
		}
		return w.repeat(ctx, statements.single, 1, entities, order[grouped:])
	})
}

// repeat runs a statement that takes that many rows, until it has had all of order.
func (w *sqliteWriter) repeat(ctx context.Context, statement string, rows int, entities reflect.Value, order []int) error {
	if len(order) == 0 {
		return nil
	}
	_, err := w.db.Conn(ctx).ExecContext(ctx, statement, sqlconn.Batch(func(yield func([]driver.NamedValue, error) bool) {
		args := make([]driver.NamedValue, 0, rows*len(w.Written))
		for group := range slices.Chunk(order, rows) {
			if !yield(w.arguments(args, entities, group)) {
				return
			}
		}
	}))
	return err
}

func (w *sqliteWriter) arguments(args []driver.NamedValue, entities reflect.Value, group []int) ([]driver.NamedValue, error) {
	for _, position := range group {
		entity := entities.Index(position)
		for _, column := range w.Written {
			value, err := column.Value(entity)
			if number, ok := value.(float64); ok && math.IsNaN(number) {
				err = errors.New("SQLite would store NaN as NULL")
			}
			if err != nil {
				return nil, unwritable(column, err)
			}
			args = append(args, driver.NamedValue{Ordinal: len(args) + 1, Value: value})
		}
	}
	return args, nil
}
