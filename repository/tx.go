package repository

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"

	"github.com/jmoiron/sqlx"

	"github.com/upspout/upspout/repository/internal/sqlconn"
)

// txKey finds one database's transaction in a context, which may carry another's too.
type txKey struct{ db *DB }

type transaction struct {
	*sqlx.Tx
	savepoints int
	committed  []func() // to call after the commit
	failed     error    // a nested call whose writes could not be undone
}

func (db *DB) transaction(ctx context.Context) *transaction {
	tx, _ := ctx.Value(txKey{db}).(*transaction)
	return tx
}

// Conn returns the transaction that ctx is in, or else the pool, for SQL written by hand.
// Its errors are classed as a repository's are.
func (db *DB) Conn(ctx context.Context) sqlx.ExtContext {
	if tx := db.transaction(ctx); tx != nil {
		return tx.Tx
	}
	return db.pool
}

// InTx calls f in a transaction, which repositories and [DB.Conn] join through f's context. It commits if f returns
// nil, and rolls back if f fails or panics. That context serves one goroutine at a time, and only until f returns.
//
// Within another InTx it is a savepoint: a failure undoes only f's writes, and the rest commits with the outer call.
func (db *DB) InTx(ctx context.Context, f func(context.Context) error) error {
	if tx := db.transaction(ctx); tx != nil {
		return tx.nest(ctx, f)
	}
	inner, err := db.pool.BeginTxx(ctx, nil)
	if err != nil {
		return sqlconn.Late(fmt.Errorf("begin a transaction: %w", err))
	}
	defer func() { _ = inner.Rollback() }() // if even that fails, the connection is dropped, to the same effect
	tx := &transaction{Tx: inner}
	if err := f(context.WithValue(ctx, txKey{db}, tx)); err != nil {
		return err
	}
	if tx.failed != nil {
		return tx.failed
	}
	if err := inner.Commit(); err != nil {
		if errors.Is(err, sql.ErrTxDone) && ctx.Err() != nil {
			err = ctx.Err()
		}
		return sqlconn.Late(fmt.Errorf("commit: %w", err))
	}
	for _, call := range tx.committed {
		call()
	}
	return nil
}

func (tx *transaction) nest(ctx context.Context, f func(context.Context) error) error {
	tx.savepoints++
	name := "upspout_" + strconv.Itoa(tx.savepoints)
	if _, err := tx.ExecContext(ctx, "SAVEPOINT "+name); err != nil {
		return sqlconn.Late(fmt.Errorf("begin a nested transaction: %w", err))
	}
	released := false
	defer func() {
		if released {
			return
		}
		// The outer transaction may go on after ctx has ended.
		if _, err := tx.ExecContext(context.WithoutCancel(ctx), "ROLLBACK TO "+name+"; RELEASE "+name); err != nil {
			tx.failed = fmt.Errorf("undo a nested transaction: %w", err)
		}
	}()
	if err := f(ctx); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, "RELEASE "+name); err != nil {
		return sqlconn.Late(fmt.Errorf("end a nested transaction: %w", err))
	}
	released = true
	return nil
}
