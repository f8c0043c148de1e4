package repository

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jmoiron/sqlx"
	"go.uber.org/zap"

	"github.com/upspout/upspout/fault"
	"github.com/upspout/upspout/repository/internal/sqlconn"
)

// Dialect is a kind of database. It also names the directory of that kind's own migrations.
type Dialect string

// The dialects.
const (
	Postgres Dialect = "postgres"
	SQLite   Dialect = "sqlite"
)

// maxIdleTime lets a quiet process give its connections back to the server.
const maxIdleTime = 5 * time.Minute

// DB is a pool of connections to one database. It is safe for concurrent use.
type DB struct {
	pool     *sqlx.DB
	reserved *sqlx.DB
	backend  backend
	schemas  []Schema
	log      *zap.Logger
	prefix   string // of its configuration keys
	signals  signals

	wanted    atomic.Bool // something has tried to use it
	ready     atomic.Bool // its migrations have run
	preparing chan struct{}
}

// backend is what differs between the dialects in opening a database.
type backend interface {
	driver.Connector
	dialect() Dialect
	// peek connects before the lock is taken, and names in SQL the namespace in which migrations create their tables.
	// It gives no connection if the database has yet to be set up.
	peek(ctx context.Context) (conn driver.Conn, namespace string, err error)
	// lock keeps other processes from migrating until unlock is called. Pool is the one that will migrate.
	lock(ctx context.Context, pool *sql.DB) (unlock func(), err error)
	// announce says where the data lands.
	announce(log *zap.Logger, prefix string)
}

// Open returns a database without the container. It connects, and applies the schemas' migrations, in [DB.Start] or
// else when first used. Log may be nil. The caller closes it.
func Open(config Config, log *zap.Logger, schemas ...Schema) (*DB, error) {
	return open(mainPrefix, config, log, schemas)
}

func open(prefix string, config Config, log *zap.Logger, schemas []Schema) (*DB, error) {
	if err := checkSchemas(schemas); err != nil {
		return nil, err
	}
	db := &DB{schemas: schemas, log: cmp.Or(log, zap.NewNop()), prefix: prefix, preparing: make(chan struct{}, 1)}
	defaults := defaultConfig()
	timeout := cmp.Or(config.Timeout, defaults.Timeout)
	var err error
	if config.Embedded() {
		if db.backend, err = newSQLiteBackend(cmp.Or(config.File, defaults.File), timeout); err != nil {
			return nil, fmt.Errorf("%s.file: %w", prefix, err)
		}
	} else if db.backend, err = newPostgresBackend(config.URL, timeout); err != nil {
		return nil, fmt.Errorf("%s.url: %w", prefix, err)
	}
	db.pool, db.reserved = db.newPool(cmp.Or(config.PoolSize, defaults.PoolSize)), db.newPool(1)
	return db, nil
}

func (db *DB) newPool(size int) *sqlx.DB {
	pool := sqlx.NewDb(sql.OpenDB(preparedConnector{db.backend, db}), string(db.Dialect()))
	pool.SetMaxOpenConns(size)
	pool.SetMaxIdleConns(size)
	pool.SetConnMaxIdleTime(maxIdleTime)
	return pool
}

// Reserved returns one connection outside the pool and outside any transaction. It is for brief statements that
// must not wait while long transactions fill the pool, such as a heartbeat.
func (db *DB) Reserved() sqlx.ExtContext { return db.reserved }

// Dialect returns the kind of database, for the few statements that differ. Both take arguments as $1, $2 and so on.
func (db *DB) Dialect() Dialect { return db.backend.dialect() }

// Start connects and migrates. Its error is transient only if waiting can help: a wrong password or an unknown
// database is final.
func (db *DB) Start(ctx context.Context) error {
	if db.ready.Load() {
		return nil
	}
	conn, err := db.pool.Conn(ctx) // the pool prepares the database, and keeps the connection
	if err == nil {
		return conn.Close()
	}
	if failure, ok := errors.AsType[unprepared](err); ok {
		return db.final(failure.error)
	}
	return db.final(sqlconn.Late(err))
}

// final makes a server's refusal an error that is not retried, and that says what to correct.
func (db *DB) final(err error) error {
	if refusal, ok := errors.AsType[*sqlconn.Refusal](err); ok {
		return fmt.Errorf("%s: %s in %s.url", err.Error(), refusal.Fix, db.prefix)
	}
	return err
}

// Check returns an error while the database is out of reach. It leaves alone one that nothing has tried to use.
func (db *DB) Check(ctx context.Context) error {
	if !db.wanted.Load() {
		return nil
	}
	return sqlconn.Late(db.reserved.PingContext(ctx)) // a busy pool is not a sick database
}

// Close closes the connections.
func (db *DB) Close() error {
	db.signals.close()
	return errors.Join(db.pool.Close(), db.reserved.Close())
}

// prepare migrates, once. After a failure the next call tries again. If there was nothing to migrate,
// it may return the connection on which it found that out.
func (db *DB) prepare(ctx context.Context) (driver.Conn, error) {
	if db.ready.Load() {
		return nil, nil
	}
	db.wanted.Store(true)
	select {
	case db.preparing <- struct{}{}:
		defer func() { <-db.preparing }()
	case <-ctx.Done():
		return nil, sqlconn.Late(ctx.Err())
	}
	if db.ready.Load() {
		return nil, nil
	}
	conn, err := db.connectIfMigrated(ctx)
	if conn == nil && err == nil {
		err = db.migrate(ctx, db.schemas)
	}
	if err != nil {
		return nil, err
	}
	db.backend.announce(db.log, db.prefix)
	db.ready.Store(true)
	return conn, nil
}

// unprepared carries the error of prepare through a pool.
type unprepared struct{ error }

func (u unprepared) Unwrap() error { return u.error }

// preparedConnector gives out no connection before the migrations have run.
type preparedConnector struct {
	driver.Connector
	db *DB
}

func (c preparedConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.db.prepare(ctx)
	switch {
	case err != nil:
		return nil, fault.Transient(unprepared{err}) // whatever went wrong, the caller's data is not at fault
	case conn != nil:
		return conn, nil
	}
	return c.Connector.Connect(ctx)
}
