package sqlconn

import (
	"context"
	"database/sql/driver"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"

	"github.com/upspout/upspout/fault"
)

// SQLite is a [driver.Connector] for one file. Its writers take turns in the order in which they came, whereas
// SQLite's own lock is polled for, and can starve one.
type SQLite struct {
	driver.Connector
	turn     chan struct{}
	patience time.Duration
}

// NewSQLite opens nothing. Path is absolute, and patience bounds the wait for another writer.
func NewSQLite(path string, patience time.Duration) (*SQLite, error) {
	settings := url.Values{
		"_pragma":      {fmt.Sprintf("busy_timeout(%d)", patience.Milliseconds()), "foreign_keys(1)", "synchronous(FULL)"},
		"_txlock":      {"immediate"}, // a transaction that reads and then writes can't fail halfway for the lock
		"_time_format": {"sqlite"},
		"_timezone":    {"UTC"},   // so that times compare as their text does
		"_dqs":         {"false"}, // a quoted column that is missing is an error, not a string
	}
	address := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: settings.Encode(),
	}
	inner, err := sqlite.NewConnector(address.String())
	if err != nil {
		return nil, err
	}
	return &SQLite{Connector: inner, turn: make(chan struct{}, 1), patience: patience}, nil
}

// Connect opens a connection, and creates the file if there is none.
func (s *SQLite) Connect(ctx context.Context) (driver.Conn, error) {
	inner, err := s.Connector.Connect(ctx)
	if err != nil {
		return nil, classSQLite(err)
	}
	return &sqliteConn{inner: inner.(driverConn), file: s}, nil
}

func (s *SQLite) awaitTurn(ctx context.Context) error {
	select {
	case s.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return interrupted(ctx)
	case <-time.After(s.patience):
		return fault.Transient(fmt.Errorf(
			"SQLite is busy: waited %s for another transaction; within InTx, use the context that it gives", s.patience))
	}
}

func (s *SQLite) endTurn() { <-s.turn }

type sqliteConn struct {
	unprepared
	inner driverConn
	file  *SQLite
	inTx  bool
}

func (c *sqliteConn) CheckNamedValue(arg *driver.NamedValue) error {
	if _, ok := arg.Value.(Batch); ok {
		return nil
	}
	return driver.ErrSkip
}

func (c *sqliteConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	if !c.inTx {
		if err := c.file.awaitTurn(ctx); err != nil {
			return nil, err
		}
		defer c.file.endTurn()
	}
	if batch, ok := asBatch(args); ok {
		return driver.ResultNoRows, classSQLite(c.execEach(ctx, query, batch))
	}
	result, err := c.inner.ExecContext(ctx, query, args)
	return result, classSQLite(err)
}

func (c *sqliteConn) execEach(ctx context.Context, query string, batch Batch) error {
	statement, err := c.inner.PrepareContext(ctx, query)
	if err != nil {
		return err
	}
	defer statement.Close()
	execer := statement.(driver.StmtExecContext)
	unwatched := context.WithoutCancel(ctx) // the driver would watch ctx anew for each row
	for row, err := range batch {
		if err == nil {
			err = ctx.Err()
		}
		if err == nil {
			_, err = execer.ExecContext(unwatched, row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *sqliteConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	result, err := c.inner.QueryContext(ctx, query, args)
	if err != nil {
		return nil, classSQLite(err)
	}
	return &rows{result.(driverRows), classSQLite, func() {}}, nil
}

func (c *sqliteConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	if err := c.file.awaitTurn(ctx); err != nil {
		return nil, err
	}
	inner, err := c.inner.BeginTx(ctx, options)
	if err != nil {
		c.file.endTurn()
		return nil, classSQLite(err)
	}
	c.inTx = true
	return tx{inner, func(end func() error) error {
		defer c.file.endTurn()
		c.inTx = false
		return classSQLite(end())
	}}, nil
}

func (c *sqliteConn) Ping(ctx context.Context) error { return classSQLite(c.inner.Ping(ctx)) }

func (c *sqliteConn) ResetSession(ctx context.Context) error { return c.inner.ResetSession(ctx) }

func (c *sqliteConn) IsValid() bool { return c.inner.IsValid() }

func (c *sqliteConn) Close() error { return c.inner.Close() }
