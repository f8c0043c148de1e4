package sqlconn

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"iter"
)

// Binary is an argument that is already in Postgres's binary format.
type Binary []byte

// Batch is the only argument of a statement that takes many rows within a transaction. SQLite runs the statement for
// each list of arguments. On Postgres the statement is a COPY, and a list is one string of whole lines without the last line break.
type Batch iter.Seq2[[]driver.NamedValue, error]

func asBatch(args []driver.NamedValue) (Batch, bool) {
	if len(args) != 1 {
		return nil, false
	}
	batch, ok := args[0].Value.(Batch)
	return batch, ok
}

// driverConn is what the connections of both drivers offer.
type driverConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.Pinger
	driver.SessionResetter
	driver.Validator
}

// unprepared refuses what would tie a statement to a session, which a pooler such as PgBouncer does not keep.
type unprepared struct{}

func (unprepared) Prepare(string) (driver.Stmt, error) {
	return nil, errors.New("prepared statements are not supported: pass the arguments with the query")
}

func (unprepared) Begin() (driver.Tx, error) { return nil, errors.ErrUnsupported } // database/sql calls BeginTx

type driverRows interface {
	driver.RowsColumnTypeDatabaseTypeName
	driver.RowsColumnTypeScanType
}

// rows classes the errors of a result, and calls release once it is closed.
type rows struct {
	driverRows
	class   func(error) error
	release func()
}

func (r *rows) Next(dest []driver.Value) error {
	err := r.driverRows.Next(dest)
	if err == nil || err == io.EOF { //nolint:errorlint // database/sql, too, takes only the bare value as the end
		return err
	}
	return r.class(err)
}

func (r *rows) Close() error {
	defer r.release()
	return r.class(r.driverRows.Close())
}

// tx passes the end of a transaction through finish.
type tx struct {
	inner  driver.Tx
	finish func(end func() error) error
}

func (t tx) Commit() error { return t.finish(t.inner.Commit) }

func (t tx) Rollback() error { return t.finish(t.inner.Rollback) }

// interrupted returns the error of a call that ctx cut short. A database that is too slow is not the data's fault.
func interrupted(ctx context.Context) error {
	return Late(ctx.Err())
}

// Column returns the values of a query's one column, up to any error or NULL. Conn is of this package, and in no pool.
func Column[T int64 | string](ctx context.Context, conn driver.Conn, query string) (values []T) {
	rows, err := conn.(driver.QueryerContext).QueryContext(ctx, query, nil)
	if err != nil {
		return nil
	}
	defer rows.Close()
	for row := make([]driver.Value, 1); rows.Next(row) == nil; {
		value, ok := row[0].(T)
		if !ok {
			break
		}
		values = append(values, value)
	}
	return values
}
