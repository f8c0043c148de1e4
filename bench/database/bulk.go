package database

import (
	"context"
	"os"
	"slices"

	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/repository"
)

const (
	bulkRows   = 300_000
	singleRows = 2000
	sinkBatch  = 4096 // what the engine gives a busy sink
	copyBatch  = 10_000
)

type writeFunc func(context.Context, []repository.User) error

// inBatches writes rows on one connection, size at a time.
func (s *server) inBatches(ctx context.Context, rows []repository.User, size int, write writeFunc) harness.Side {
	return postgresStore(s).storing(ctx, len(rows), func() error {
		for batch := range slices.Chunk(rows, size) {
			if err := write(ctx, batch); err != nil {
				return err
			}
		}
		return nil
	})
}

func upserts(ctx context.Context, s *server, r *harness.Report) error {
	stored, err := repository.NewUserRepository(s.db)
	if err != nil {
		return err
	}
	path, err := writeCSV(bulkRows)
	if err != nil {
		return err
	}
	defer os.Remove(path)
	single, err := s.bare.PrepareContext(ctx, "INSERT INTO example_users VALUES ($1, $2, $3, $4)"+onConflict)
	if err != nil {
		return err
	}
	defer single.Close()

	rows, users := someUsers(bulkRows), postgresStore(s)
	byUnnest := func(ctx context.Context, batch []repository.User) error { return unnest(ctx, s.bare, batch) }
	rates, err := harness.Medians(
		s.inBatches(ctx, rows, sinkBatch, stored.SaveAll),
		users.storing(ctx, bulkRows, func() error { return users.runUpsert(ctx, path) }),
		s.inBatches(ctx, rows[:singleRows], 1, func(ctx context.Context, one []repository.User) error {
			_, err := single.ExecContext(ctx, one[0].ID, one[0].Name, one[0].Email, one[0].Age)
			return err
		}),
		s.inBatches(ctx, rows, 1000, byUnnest),
		s.inBatches(ctx, rows, sinkBatch, byUnnest),
		s.inBatches(ctx, rows, 10_000, byUnnest),
	)
	if err != nil {
		return err
	}
	best := slices.Max(rates[3:])
	r.Ratio("bulk upsert, against `unnest` by hand at its best batch size", "rows/s", rates[0], best, harness.AtLeast(0.9))
	r.Ratio("bulk upsert, against a prepared statement per row", "rows/s", rates[0], rates[2], harness.AtLeast(30))
	r.Ratio("`upsert` from CSV, boot included, against the bare `unnest` loop", "rows/s", rates[1], best, harness.AtLeast(0.9))
	return nil
}

func inserts(ctx context.Context, s *server, r *harness.Report) error {
	stored, err := repository.New[repository.User](s.db, "example_users")
	if err != nil {
		return err
	}
	rows := someUsers(bulkRows)
	rates, err := harness.Medians(s.inBatches(ctx, rows, copyBatch, stored.InsertAll), s.inBatches(ctx, rows, copyBatch, s.copyIn))
	if err == nil {
		r.Ratio("bulk insert, against bare `COPY`", "rows/s", rates[0], rates[1], harness.AtLeast(0.9))
	}
	return err
}

func (s *server) copyIn(ctx context.Context, batch []repository.User) error {
	tx, err := s.bare.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	stream, err := tx.Prepare("COPY example_users (id, name, email, age) FROM STDIN")
	if err != nil {
		return err
	}
	for _, u := range batch {
		if _, err := stream.Exec(u.ID, u.Name, u.Email, u.Age); err != nil { // with a context, each row costs a goroutine
			return err
		}
	}
	if _, err := stream.Exec(); err != nil {
		return err
	}
	return tx.Commit()
}
