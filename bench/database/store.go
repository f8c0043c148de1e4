package database

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite" // the driver "sqlite"

	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/repository"
)

// store is a database of either dialect that has the table example_users.
type store struct {
	name         string
	key, address string // the configuration key that names it, and its value
	open         func() (*sql.DB, error)
	bare         *sql.DB
	clear        func(context.Context) error
	tunings      []tuning // the best first
}

func postgresStore(s *server) *store {
	return &store{
		name: "Postgres", key: "database.url", address: s.url, bare: s.bare,
		open:    func() (*sql.DB, error) { return sql.Open("postgres", s.url) },
		clear:   func(ctx context.Context) error { return s.empty(ctx, "example_users") },
		tunings: []tuning{{10_000, unnest}, {sinkBatch, unnest}, {1000, unnest}},
	}
}

type storeMeasurement func(context.Context, *store, *harness.Report) error

func onPostgres(run storeMeasurement) func(context.Context, *server, *harness.Report) error {
	return func(ctx context.Context, s *server, r *harness.Report) error { return run(ctx, postgresStore(s), r) }
}

// onSQLite gives the loop by hand the same driver and durability: a write-ahead log that is synced at each commit.
func onSQLite(run storeMeasurement) func(context.Context, *server, *harness.Report) error {
	return func(ctx context.Context, _ *server, r *harness.Report) error {
		dir, err := os.MkdirTemp("", "upspout-bench-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		s := &store{name: "SQLite", key: "database.file", address: filepath.Join(dir, "users.db")}
		s.tunings = []tuning{{10_000, valuesOf(64)}, {10_000, valuesOf(16)}, {sinkBatch, valuesOf(64)}, {10_000, valuesOf(1)}}
		s.open = func() (*sql.DB, error) { return sql.Open("sqlite", s.address+"?_pragma=synchronous(FULL)") }
		s.clear = func(ctx context.Context) error {
			_, err := s.bare.ExecContext(ctx, "DELETE FROM example_users; VACUUM")
			return err
		}
		db, err := repository.Open(repository.Config{File: s.address}, nil, repository.UserSchema())
		if err != nil {
			return err
		}
		if err := errors.Join(db.Start(ctx), db.Close()); err != nil {
			return err
		}
		if s.bare, err = s.open(); err != nil {
			return err
		}
		defer s.bare.Close()
		s.bare.SetMaxIdleConns(0) // so that each side is the last to close, and pays for its checkpoint
		return run(ctx, s, r)
	}
}

func (s *store) expectUsers(ctx context.Context, n int) error {
	return expect(ctx, s.bare, `SELECT count(*) FROM example_users
		WHERE name = 'User ' || id AND email = 'user' || id || '@example.com' AND age = 18 + id % 60`, n)
}

// storing times work, which must put the first n users into the empty table.
func (s *store) storing(ctx context.Context, n int, work func() error) harness.Side {
	return func() (float64, error) {
		if err := s.clear(ctx); err != nil {
			return 0, err
		}
		rate, err := harness.Rate(n, work)()
		return rate, errors.Join(err, s.expectUsers(ctx, n))
	}
}
