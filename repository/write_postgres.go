package repository

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/upspout/upspout/fault"
	"github.com/upspout/upspout/repository/internal/entity"
	"github.com/upspout/upspout/repository/internal/pgarray"
)

const (
	// statementBytes is the size of arguments at which a statement is sent, and the next one begun.
	statementBytes = 1 << 20
	// copyRows is the number of rows from which COPY's speed pays for its three more round trips.
	copyRows = 200
)

// postgresWriter sends an array for each column, so that one statement takes any number of rows.
type postgresWriter struct {
	*table
	plan    atomic.Pointer[writePlan]
	buffers sync.Pool // of *writeBuffers
}

// writePlan is what follows from the types that the table's columns have in the database.
type writePlan struct {
	columns              []plannedColumn
	insertSQL, upsertSQL string
}

type plannedColumn struct {
	*entity.Column
	element pgarray.Type
	date    bool
}

type writeBuffers struct {
	arrays []pgarray.Array
	text   []byte
}

func (w *postgresWriter) upsert(ctx context.Context, entities reflect.Value, order []int) error {
	return w.planned(ctx, func(plan *writePlan) error { return w.unnest(ctx, plan, plan.upsertSQL, entities, order) })
}

func (w *postgresWriter) insert(ctx context.Context, entities reflect.Value, order []int) error {
	return w.planned(ctx, func(plan *writePlan) error {
		if len(order) >= copyRows {
			return w.copyIn(ctx, plan, entities, order)
		}
		return w.unnest(ctx, plan, plan.insertSQL, entities, order)
	})
}

// planned forgets the plan after a failure, in case the table has changed.
func (w *postgresWriter) planned(ctx context.Context, write func(*writePlan) error) (err error) {
	plan := w.plan.Load()
	if plan == nil {
		if plan, err = w.makePlan(ctx); err != nil {
			return err
		}
		w.plan.Store(plan)
	}
	if err = write(plan); err != nil {
		w.plan.Store(nil)
	}
	return err
}

// columnTypesSQL gives each column's type with no domain and no length, since a cast to those cuts a long value short
// where the assignment to the column refuses it.
const columnTypesSQL = `WITH RECURSIVE typed(name, type) AS (
	SELECT attname, atttypid FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped
	UNION ALL
	SELECT name, typbasetype FROM typed JOIN pg_type ON oid = type WHERE typtype = 'd'
) SELECT name, format_type(type, -1) FROM typed JOIN pg_type ON oid = type WHERE typtype <> 'd'`

func (w *postgresWriter) columnTypes(ctx context.Context) (map[string]string, error) {
	rows, err := w.db.Conn(ctx).QueryContext(ctx, columnTypesSQL, w.quoted)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	types := make(map[string]string)
	for rows.Next() {
		var name, columnType string
		if err := rows.Scan(&name, &columnType); err != nil {
			return nil, err
		}
		types[name] = columnType
	}
	return types, rows.Err()
}

func (w *postgresWriter) makePlan(ctx context.Context) (*writePlan, error) {
	types, err := w.columnTypes(ctx)
	if err != nil {
		return nil, err
	}
	plan := new(writePlan)
	var values []string
	for i, column := range w.Written {
		columnType, ok := types[column.Name]
		if !ok {
			return nil, fault.Transient(fmt.Errorf(
				"column %q does not exist (SQLSTATE 42703): add it in a migration, or correct the field's db tag", column.Name))
		}
		element := pgarray.Text
		switch {
		case columnType == "bytea":
			element = pgarray.Bytea
		case column.IsInt() && (columnType == "bigint" || columnType == "integer" || columnType == "smallint"):
			element = pgarray.Bigint
		}
		plan.columns = append(plan.columns, plannedColumn{column, element, columnType == "date"})
		// In the select list, the calls advance together and store nothing; in FROM, each would store its rows first.
		values = append(values, fmt.Sprintf("unnest($%d::%s[])::%s", i+1, element, columnType))
	}
	plan.insertSQL = w.insertInto() + "SELECT " + strings.Join(values, ", ")
	plan.upsertSQL = plan.insertSQL + w.onConflict()
	return plan, nil
}

// unnest needs a transaction only for more than one statement.
func (w *postgresWriter) unnest(ctx context.Context, plan *writePlan, statement string, entities reflect.Value, order []int) error {
	buffers, ok := w.buffers.Get().(*writeBuffers)
	if !ok {
		buffers = &writeBuffers{arrays: make([]pgarray.Array, len(plan.columns))}
	}
	defer w.buffers.Put(buffers)

	rest, err := buffers.fill(plan, entities, order)
	if err != nil {
		return err
	}
	send := func(ctx context.Context) error {
		for {
			if _, err := w.db.Conn(ctx).ExecContext(ctx, statement, buffers.arguments()...); err != nil || len(rest) == 0 {
				return err
			}
			if rest, err = buffers.fill(plan, entities, rest); err != nil {
				return err
			}
		}
	}
	if len(rest) == 0 {
		return send(ctx)
	}
	return w.db.InTx(ctx, send)
}

// fill encodes the rows of one statement, and returns the positions that are left.
func (b *writeBuffers) fill(plan *writePlan, entities reflect.Value, order []int) ([]int, error) {
	for i, column := range plan.columns {
		b.arrays[i].Reset(column.element)
	}
	for n, position := range order {
		row, size := entities.Index(position), 0
		for i, column := range plan.columns {
			if err := b.add(&b.arrays[i], column, row); err != nil {
				return nil, unwritable(column.Column, err)
			}
			size += b.arrays[i].Size()
		}
		if size >= statementBytes {
			return order[n+1:], nil
		}
	}
	return nil, nil
}

func (b *writeBuffers) add(array *pgarray.Array, column plannedColumn, row reflect.Value) (err error) {
	var present bool
	if column.element == pgarray.Bigint {
		var number int64
		if number, present = column.Int(row); present {
			array.AddInt(number)
		}
	} else if b.text, present, err = column.AppendText(b.text[:0], row, column.date); present {
		array.AddBytes(b.text)
	}
	if !present {
		array.AddNull()
	}
	return err
}

func (b *writeBuffers) arguments() []any {
	args := make([]any, len(b.arrays))
	for i := range b.arrays {
		args[i] = b.arrays[i].Argument()
	}
	return args
}
