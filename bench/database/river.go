package database

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/upspout/upspout/bench/harness"
)

// River's best settings. By default it waits 100 ms between fetches.
const (
	riverWorkers  = 3000
	riverCooldown = 2 * time.Millisecond
)

type riverJob struct{}

func (riverJob) Kind() string { return "empty" }

// River returns a side that fills River's table in the database at url with empty jobs, and gives the jobs a second
// from its client's start until all are recorded as completed.
func River(ctx context.Context, url string, jobs int) harness.Side {
	return func() (float64, error) {
		pool, err := pgxpool.New(ctx, url)
		if err != nil {
			return 0, err
		}
		defer pool.Close()

		var worked atomic.Int64
		all := make(chan struct{})
		client, err := newRiver(ctx, pool, func() {
			if worked.Add(1) == int64(jobs) {
				close(all)
			}
		})
		if err != nil {
			return 0, err
		}
		if err := fillRiver(ctx, pool, client, jobs); err != nil {
			return 0, err
		}
		rate, err := harness.Rate(jobs, func() error {
			if err := client.Start(ctx); err != nil {
				return err
			}
			select {
			case <-all:
			case <-ctx.Done():
			}
			return client.Stop(ctx) // which records the last results
		})()
		if err != nil {
			return 0, err
		}
		var completed int
		err = pool.QueryRow(ctx, "SELECT count(*) FROM river_job WHERE state = 'completed'").Scan(&completed)
		_, emptyErr := pool.Exec(ctx, "TRUNCATE river_job") // or the next side would pay for its vacuum
		return rate, errors.Join(err, emptyErr, harness.Expect("River's completed jobs", completed, jobs))
	}
}

func newRiver(ctx context.Context, pool *pgxpool.Pool, work func()) (*river.Client[pgx.Tx], error) {
	quiet := slog.New(slog.DiscardHandler)
	migrator, err := rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Logger: quiet})
	if err != nil {
		return nil, err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return nil, err
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(context.Context, *river.Job[riverJob]) error {
		work()
		return nil
	}))
	return river.NewClient(riverpgxv5.New(pool), &river.Config{
		Logger: quiet, Workers: workers, FetchCooldown: riverCooldown, FetchPollInterval: riverCooldown,
		Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: riverWorkers}},
	})
}

// fillRiver analyses the table, so that River's queries are planned on true statistics.
func fillRiver(ctx context.Context, pool *pgxpool.Pool, client *river.Client[pgx.Tx], jobs int) error {
	for batch := range slices.Chunk(slices.Repeat([]river.InsertManyParams{{Args: riverJob{}}}, jobs), copyBatch) {
		if _, err := client.InsertManyFast(ctx, batch); err != nil {
			return err
		}
	}
	_, err := pool.Exec(ctx, "ANALYZE river_job")
	return err
}
