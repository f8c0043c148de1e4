package database

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/components/table"
	"github.com/upspout/upspout/repository/queue"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/local"
)

const queueItems = 100_000

type job struct{}

func queues(ctx context.Context, s *server, r *harness.Report) error {
	rates, err := harness.Medians(s.draining(ctx, 0), s.draining(ctx, 1000), River(ctx, s.url, queueItems))
	if err != nil {
		return err
	}
	r.Ratio("queue of empty jobs, against tuned River, which keeps finished rows", "jobs/s", rates[0], rates[2], harness.AtLeast(4))
	r.Ratio("the same in order over 1,000 keys, against River with no order", "jobs/s", rates[1], rates[2], harness.AtLeast(2))
	return nil
}

// fill leaves n items in the queue "jobs", spread over that many keys or none.
func (s *server) fill(ctx context.Context, n, keys int) error {
	jobs, err := queue.New[job](s.db, "jobs")
	if err != nil {
		return err
	}
	if err := s.empty(ctx, "upspout_queue"); err != nil {
		return err
	}
	count := 0
	key := func(job) string {
		if count++; keys == 0 {
			return ""
		}
		return strconv.Itoa(count % keys)
	}
	for batch := range slices.Chunk(make([]job, n), copyBatch) {
		if err := jobs.EnqueueKeyed(ctx, key, batch...); err != nil {
			return err
		}
	}
	return nil
}

// draining times a topology from its boot until it has deleted the last item.
func (s *server) draining(ctx context.Context, keys int) harness.Side {
	return func() (float64, error) {
		if err := s.fill(ctx, queueItems, keys); err != nil {
			return 0, err
		}
		worked := 0
		t := topology.New("drain")
		topology.AddBoltFunc(t, "work", func(context.Context, job, *topology.Emitter[job]) error {
			worked++
			return nil
		}).From(topology.Shuffle(table.AddSpout[job](t, "jobs")))
		rate, err := harness.Rate(queueItems, func() error {
			return local.Run(ctx, t, local.Config(map[string]string{"database.url": s.url, "jobs.until-empty": "true"}))
		})()
		return rate, errors.Join(err, harness.Expect("jobs worked", worked, queueItems),
			expect(ctx, s.bare, "SELECT count(*) FROM upspout_queue", 0))
	}
}
