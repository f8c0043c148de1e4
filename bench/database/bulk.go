package database

import (
	"context"
	"os"
	"slices"

	"github.com/lib/pq"

	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/components/file"
	"github.com/upspout/upspout/components/users"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/services"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/local"
)

const (
	bulkRows   = 300_000
	singleRows = 2000
	sinkBatch  = 4096 // what the engine gives a busy sink
	copyBatch  = 10_000

	onConflict = " ON CONFLICT (id) DO UPDATE SET name = excluded.name, email = excluded.email, age = excluded.age"
)

type writeFunc func(context.Context, []repository.User) error

// inBatches writes rows on one connection, size at a time.
func (s *server) inBatches(ctx context.Context, rows []repository.User, size int, write writeFunc) harness.Side {
	return s.storing(ctx, len(rows), func() error {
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

	rows := someUsers(bulkRows)
	rates, err := harness.Medians(
		s.inBatches(ctx, rows, sinkBatch, stored.SaveAll),
		s.storing(ctx, bulkRows, func() error { return s.runUpsert(ctx, path) }),
		s.inBatches(ctx, rows[:singleRows], 1, func(ctx context.Context, one []repository.User) error {
			_, err := single.ExecContext(ctx, one[0].ID, one[0].Name, one[0].Email, one[0].Age)
			return err
		}),
		s.inBatches(ctx, rows, 1000, s.unnest),
		s.inBatches(ctx, rows, sinkBatch, s.unnest),
		s.inBatches(ctx, rows, 10_000, s.unnest),
	)
	if err != nil {
		return err
	}
	unnest := slices.Max(rates[3:])
	r.Ratio("bulk upsert, against `unnest` by hand at its best batch size", "rows/s", rates[0], unnest, harness.AtLeast(0.9))
	r.Ratio("bulk upsert, against a prepared statement per row", "rows/s", rates[0], rates[2], harness.AtLeast(30))
	r.Ratio("`upsert` from CSV, boot included, against the bare `unnest` loop", "rows/s", rates[1], unnest, harness.AtLeast(0.9))
	return nil
}

func (s *server) unnest(ctx context.Context, batch []repository.User) error {
	ids, ages := make([]int64, len(batch)), make([]int64, len(batch))
	names, emails := make([]string, len(batch)), make([]string, len(batch))
	for i, u := range batch {
		ids[i], names[i], emails[i], ages[i] = u.ID, u.Name, u.Email, int64(u.Age)
	}
	_, err := s.bare.ExecContext(ctx,
		"INSERT INTO example_users SELECT * FROM unnest($1::bigint[], $2::text[], $3::text[], $4::int[])"+onConflict,
		pq.Int64Array(ids), pq.StringArray(names), pq.StringArray(emails), pq.Int64Array(ages))
	return err
}

// runUpsert has one task of each component, so it writes on one connection as the baseline does.
func (s *server) runUpsert(ctx context.Context, path string) error {
	t := topology.New("upsert", services.Module)
	rows := file.AddSpout[repository.User](t, "input")
	kept := topology.AddBolt[*users.FilterBolt](t, "filter", users.NewFilterBolt).From(topology.Fields(rows, users.ID))
	topology.AddSink[*users.StoreBolt](t, "store", users.NewStoreBolt).From(topology.Fields(kept, users.ID))
	return local.Run(ctx, t, local.Config(map[string]string{"database.url": s.url, "input.path": path}))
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
