package jobs_test

import (
	"context"
	"os"
	"time"

	"github.com/upspout/upspout/app"
	"github.com/upspout/upspout/components/jobs"
	"github.com/upspout/upspout/components/jobs/election"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/topology"
)

const (
	nodeSlices = 40
	nodeTables = `CREATE TABLE example_effects (run bigint, item int, pid int); -- no key: a repeat would show
		CREATE TABLE example_sums (run bigint, sum int);
		CREATE TABLE example_gate AS SELECT 0::bigint AS run`
)

// runNode is the process that TestKillingAndPausingNodes starts.
func runNode() {
	t := topology.New("test", election.Module)
	addNodeJobs(t)
	app.Main(t)
}

// addNodeJobs adds a map-reduce job whose runs stop halfway until the test lets them pass, and a streaming job that
// is nearly always in the middle of its stream.
func addNodeJobs(t *topology.Topology) {
	config := jobs.Config{Cron: everySecond, Missed: jobs.RunAll, Concurrency: 2, History: 10_000, Transactional: true}
	jobs.AddMapReduce[mapReduce](t, "job", func(db *repository.DB) mapReduce {
		return mapReduce{
			items: nodeSlices,
			execute: func(ctx context.Context, item int) (int, error) {
				err := recordEffect(ctx, db, item)
				for open := item < nodeSlices/2; err == nil && !open; time.Sleep(10 * time.Millisecond) {
					err = db.Conn(ctx).QueryRowxContext(ctx, "SELECT run >= $1 FROM example_gate", jobs.FiringOf(ctx).Run).Scan(&open)
				}
				return item * item, err
			},
			reduce: func(ctx context.Context, squares []int) error {
				sum := 0
				for _, square := range squares {
					sum += square
				}
				_, err := db.Conn(ctx).ExecContext(ctx, "INSERT INTO example_sums VALUES ($1, $2)", jobs.FiringOf(ctx).Run, sum)
				return err
			},
		}
	}, config)

	config.Missed = jobs.RunLatest
	jobs.AddStreaming[streaming](t, "stream", func(db *repository.DB) streaming {
		return streaming{
			stream: func(_ context.Context, yield func(int, error) bool) {
				for item := 0; item < nodeSlices && yield(item, nil); item++ {
					time.Sleep(25 * time.Millisecond)
				}
			},
			execute: func(ctx context.Context, item int) error { return recordEffect(ctx, db, item) },
		}
	}, config)
}

func recordEffect(ctx context.Context, db *repository.DB, item int) error {
	_, err := db.Conn(ctx).ExecContext(ctx, "INSERT INTO example_effects VALUES ($1, $2, $3)", jobs.FiringOf(ctx).Run, item, os.Getpid())
	return err
}
