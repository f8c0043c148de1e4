// Package database measures the repositories, the queue and the job "upsert" on a Postgres with its own default
// settings, on loopback, and that job on SQLite too.
package database

import (
	"context"
	"database/sql"
	"errors"

	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/internal/testenv/postgres"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/repository/queue"
)

// Suite measures speed.
var Suite = harness.Suite{
	Name:  "database",
	About: "bulk upsert and insert, a CSV file into Postgres and SQLite, and the queue against River",
	Run: onServer(
		measurement{"upsert", upserts},
		measurement{"file into SQLite", onSQLite(sweptFile)},
		measurement{"100 rows into Postgres", onPostgres(smallFile)},
		measurement{"100 rows into SQLite", onSQLite(smallFile)},
		measurement{"insert", inserts},
		measurement{"queue", queues},
	),
}

// LargeSuite measures speed at a size where the table no longer fits the database's cache.
var LargeSuite = harness.Suite{
	Name:  "large",
	About: "10 million rows of CSV into Postgres and SQLite",
	Long:  true,
	Run:   onServer(measurement{"Postgres", onPostgres(largeFile)}, measurement{"SQLite", onSQLite(largeFile)}),
}

// MemorySuite measures the peak memory of whole programs, on Linux.
var MemorySuite = harness.Suite{
	Name:  "memory",
	About: "peak memory of the job upsert and of a queue's consumer, at ten times the input",
	Long:  true,
	Run:   onServer(measurement{"upsert", upsertMemory}, measurement{"queue", queueMemory}),
}

type measurement struct {
	name string
	run  func(context.Context, *server, *harness.Report) error
}

// server is one database, as Upspout reaches it and through the bare driver.
type server struct {
	url  string
	db   *repository.DB
	bare *sql.DB
}

func onServer(measurements ...measurement) func(context.Context, *harness.Report) error {
	return func(ctx context.Context, r *harness.Report) (err error) {
		process, err := postgres.Launch()
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, process.Close()) }()
		s := &server{url: process.URL()}
		if s.db, err = repository.Open(repository.Config{URL: s.url}, nil, repository.UserSchema(), queue.Schema()); err != nil {
			return err
		}
		defer s.db.Close()
		if s.bare, err = sql.Open("postgres", s.url); err != nil {
			return err
		}
		defer s.bare.Close()
		if err := s.db.Start(ctx); err != nil {
			return err
		}
		bound := make([]harness.Measurement, len(measurements))
		for i, m := range measurements {
			bound[i] = harness.Measurement{Name: m.name, Run: func(ctx context.Context, r *harness.Report) error { return m.run(ctx, s, r) }}
		}
		return r.Measure(ctx, bound)
	}
}

// empty also takes a checkpoint, so that no side pays for the writes of the one before it.
func (s *server) empty(ctx context.Context, table string) error {
	if _, err := s.bare.ExecContext(ctx, "TRUNCATE "+table); err != nil {
		return err
	}
	_, err := s.bare.ExecContext(ctx, "CHECKPOINT")
	return err
}

// expect checks the one number that query gives.
func expect(ctx context.Context, db *sql.DB, query string, want int) error {
	var got int
	if err := db.QueryRowContext(ctx, query).Scan(&got); err != nil {
		return err
	}
	return harness.Expect(query, got, want)
}
