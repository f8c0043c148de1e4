package repository

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/upspout/upspout/repository/internal/sqlconn"
)

// lockPoll is the pause between tries for the lock on migrations.
const lockPoll = 50 * time.Millisecond

// holdLock calls try until it gets a transaction that holds the lock. Such a lock ends with its process, and unlike
// a session's lock it works through PgBouncer. Nothing stays open between tries, which CREATE INDEX CONCURRENTLY in
// the holder's migration would wait for.
func holdLock(ctx context.Context, try func() (*sql.Tx, error)) (unlock func(), err error) {
	for {
		tx, err := try()
		if err != nil {
			return nil, err
		}
		if tx != nil {
			return func() { _ = tx.Rollback() }, nil
		}
		select {
		case <-time.After(lockPoll):
		case <-ctx.Done():
			return nil, sqlconn.Late(fmt.Errorf("waiting for another process to finish its migrations: %w", ctx.Err()))
		}
	}
}

type postgresBackend struct{ *sqlconn.Postgres }

func newPostgresBackend(url string, timeout time.Duration) (backend, error) {
	connector, err := sqlconn.NewPostgres(url, timeout)
	return postgresBackend{connector}, err
}

func (postgresBackend) dialect() Dialect { return Postgres }

func (b postgresBackend) announce(log *zap.Logger, prefix string) {
	log.Info("using Postgres", zap.Stringer(prefix, b))
}

func (b postgresBackend) peek(ctx context.Context) (driver.Conn, string, error) {
	conn, err := b.Connect(ctx)
	if err != nil {
		return nil, "", err
	}
	names := sqlconn.Column[string](ctx, conn, "SELECT quote_ident(current_schema())")
	if len(names) == 0 {
		return nil, "", conn.Close()
	}
	return conn, names[0], nil
}

func (postgresBackend) lock(ctx context.Context, pool *sql.DB) (func(), error) {
	return holdLock(ctx, func() (*sql.Tx, error) {
		tx, err := pool.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted, ReadOnly: true}) // a standby allows no more
		if err != nil {
			return nil, err
		}
		var locked bool
		err = tx.QueryRowContext(ctx, `SET LOCAL idle_in_transaction_session_timeout = 0;
			SELECT pg_try_advisory_xact_lock(hashtext('upspout_migrations'), hashtext(coalesce(current_schema(), '')))`,
		).Scan(&locked)
		if err != nil || !locked {
			_ = tx.Rollback()
			return nil, err
		}
		return tx, nil
	})
}

type sqliteBackend struct {
	*sqlconn.SQLite
	path string
}

func newSQLiteBackend(path string, timeout time.Duration) (backend, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	connector, err := sqlconn.NewSQLite(path, timeout)
	return sqliteBackend{connector, path}, err
}

func (sqliteBackend) dialect() Dialect { return SQLite }

func (b sqliteBackend) announce(log *zap.Logger, prefix string) {
	log.Info("using SQLite, since "+prefix+".url is not set", zap.String("file", b.path))
}

// peek leaves it to lock to explain a file that can't be opened.
func (b sqliteBackend) peek(ctx context.Context) (driver.Conn, string, error) {
	conn, err := b.Connect(ctx)
	if err != nil {
		return nil, "", nil //nolint:nilerr // see above
	}
	if !slices.Contains(sqlconn.Column[string](ctx, conn, "PRAGMA journal_mode"), "wal") {
		return nil, "", conn.Close()
	}
	return conn, "main", nil
}

// lock also creates the database. The lock is a transaction on a second, empty file, as SQLite has one writer a file.
func (b sqliteBackend) lock(ctx context.Context, pool *sql.DB) (func(), error) {
	unlock, err := b.lockAndCreate(ctx, pool)
	if err != nil && ctx.Err() == nil && !sqlconn.IsBusy(err) {
		return nil, fmt.Errorf("cannot open the SQLite file %s: %s: set database.file or database.url", b.path, err.Error())
	}
	return unlock, err
}

func (b sqliteBackend) lockAndCreate(ctx context.Context, pool *sql.DB) (func(), error) {
	if err := os.MkdirAll(filepath.Dir(b.path), 0o700); err != nil {
		return nil, err
	}
	connector, err := sqlconn.NewSQLite(b.path+"-lock", lockPoll)
	if err != nil {
		return nil, err
	}
	locks := sql.OpenDB(connector)
	release, err := holdLock(ctx, func() (*sql.Tx, error) {
		tx, err := locks.BeginTx(ctx, nil)
		if sqlconn.IsBusy(err) {
			return nil, nil
		}
		return tx, err
	})
	if err != nil {
		return nil, errors.Join(err, locks.Close())
	}
	unlock := func() {
		release()
		_ = locks.Close()
	}
	if _, err := pool.ExecContext(ctx, "PRAGMA journal_mode = WAL"); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}
