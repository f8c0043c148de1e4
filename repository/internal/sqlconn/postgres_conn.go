package sqlconn

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/lib/pq"

	"github.com/upspout/upspout/fault"
)

// A connection that has rested for staleAfter must answer a ping within pingTimeout before it is used again.
const (
	staleAfter  = time.Second
	pingTimeout = time.Second
)

// postgresConn is used by one goroutine at a time.
type postgresConn struct {
	unprepared
	inner  driverConn
	socket *socket
	used   time.Time
	broken bool

	losses     *atomic.Int64 // of all connections to the server
	lossesSeen int64
}

// watch cuts the connection if ctx ends before release is called. The driver only asks the server to cancel,
// which a silent server never does.
func (c *postgresConn) watch(ctx context.Context) (release func()) {
	stop := context.AfterFunc(ctx, c.socket.abort)
	return func() {
		c.broken = !stop() || c.broken
		c.used = time.Now()
	}
}

// class never returns [driver.ErrBadConn]. On seeing that, database/sql would repeat a statement that may have run.
func (c *postgresConn) class(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	cause, fromServer := errors.AsType[*pq.Error](err)
	switch {
	case ctx.Err() != nil:
		c.broken = true
		return interrupted(ctx)
	case fromServer:
		return classState(cause)
	case c.socket.silent.Load():
		err = fmt.Errorf("no answer from Postgres for %s, and no sign that it is at work on the statement", c.socket.patience)
	case errors.Is(err, driver.ErrBadConn):
		err = errors.New("lost the connection to Postgres")
	case isNetwork(err):
		err = fmt.Errorf("lost the connection to Postgres: %w", err)
	default:
		return err
	}
	c.broken = true
	c.losses.Add(1)
	return fault.Transient(err)
}

func (c *postgresConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	defer c.watch(ctx)()
	if batch, ok := asBatch(args); ok {
		result, err := c.copyIn(ctx, query, batch)
		return result, c.class(ctx, err)
	}
	if err := c.encodeBytes(ctx, query, args); err != nil {
		return nil, c.class(ctx, err)
	}
	result, err := c.inner.ExecContext(ctx, query, args)
	return result, c.class(ctx, err)
}

func (c *postgresConn) copyIn(ctx context.Context, query string, batch Batch) (driver.Result, error) {
	statement, err := c.inner.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer statement.Close()
	stream, ok := statement.(interface {
		CopyData(ctx context.Context, line string) (driver.Result, error)
		Exec([]driver.Value) (driver.Result, error)
	})
	if !ok {
		return nil, errors.New("a batch on Postgres needs a COPY statement")
	}
	for row, err := range batch {
		if err == nil {
			_, err = stream.CopyData(ctx, row[0].Value.(string))
		}
		if err != nil {
			return nil, err
		}
	}
	return stream.Exec(nil)
}

func (c *postgresConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	release := c.watch(ctx)
	var result driver.Rows
	err := c.encodeBytes(ctx, query, args)
	if err == nil {
		result, err = c.inner.QueryContext(ctx, query, args)
	}
	if err != nil {
		release()
		return nil, c.class(ctx, err)
	}
	return &rows{result.(driverRows), func(err error) error { return c.class(ctx, err) }, release}, nil
}

func (c *postgresConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	defer c.watch(ctx)()
	inner, err := c.inner.BeginTx(context.WithoutCancel(ctx), options) // database/sql rolls back when ctx ends
	if err != nil {
		return nil, c.class(ctx, err)
	}
	return tx{inner, func(end func() error) error {
		defer c.watch(ctx)()
		return c.class(ctx, end())
	}}, nil
}

func (c *postgresConn) Ping(ctx context.Context) error {
	defer c.watch(ctx)()
	return c.class(ctx, c.inner.Ping(context.WithoutCancel(ctx)))
}

// ResetSession drops a connection that died in the pool, before a statement is lost on it. Once one has died, all
// are suspect, so that a restart of the server fails one call and not one for each connection.
func (c *postgresConn) ResetSession(ctx context.Context) error {
	if losses := c.losses.Load(); losses != c.lossesSeen || time.Since(c.used) > staleAfter {
		c.lossesSeen = losses
		ctx, cancel := context.WithTimeout(ctx, pingTimeout)
		defer cancel()
		c.broken = c.Ping(ctx) != nil || c.broken
	}
	if !c.IsValid() {
		return driver.ErrBadConn
	}
	return nil
}

func (c *postgresConn) IsValid() bool { return !c.broken && c.inner.IsValid() }

func (c *postgresConn) Close() error {
	_ = c.inner.Close() // the socket is closed even if the goodbye can't be sent
	return nil
}
