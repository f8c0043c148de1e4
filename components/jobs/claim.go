package jobs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/upspout/upspout/repository/queue"
)

// stage is how far a run has got.
type stage string

const (
	stageWaiting   stage = "waiting" // for an earlier run to end
	stageQueued    stage = "queued"
	stageSlicing   stage = "slicing"
	stageExecuting stage = "executing"
	stageReducing  stage = "reducing"
	stageSucceeded stage = "succeeded"
	stageFailed    stage = "failed"
)

// errDeposed says that a run has ended, or is now another node's.
var errDeposed = errors.New("another node has taken the run over")

// progress is the part of a run's row that its driver changes.
type progress struct {
	Stage  stage  `db:"stage"`
	Slices int64  `db:"slices"`
	Queued int64  `db:"queued"`
	Error  string `db:"error"`
}

// claim is a node's right to drive a run. It lasts until the next claim, and every write checks that it does.
// After an error it may be out of date, and the run must be claimed anew.
type claim struct {
	job      *job
	Run      int64     `db:"id"`
	Number   int       `db:"claim"`
	FireTime time.Time `db:"fire_time"`
	progress
}

// claim takes a run, unless its queue item has since been delivered to another node.
func (j *job) claim(ctx context.Context, item queue.Item[int64]) (*claim, error) {
	c := &claim{job: j}
	host, _ := os.Hostname()
	return c, j.write(ctx, func(ctx context.Context) error {
		now, err := j.now(ctx)
		if err != nil {
			return err
		}
		found, err := j.get(ctx, c, `UPDATE upspout_job_runs
			SET delivery = $2, claim = claim + 1, node = $3, started_at = coalesce(started_at, $4),
			    stage = CASE stage WHEN 'queued' THEN 'slicing' ELSE stage END
			WHERE id = $1 AND delivery <= $2 AND finished_at IS NULL
			RETURNING id, claim, fire_time, stage, slices, queued, error`,
			item.Value, item.Deliveries, fmt.Sprintf("%s:%d", host, os.Getpid()), now)
		if err == nil && !found {
			return errDeposed
		}
		return err
	})
}

// commit stores what f writes together with the claim's progress, if the claim still holds. The run's row is locked
// last, so that a process that freezes within f does not keep others from claiming it.
func (c *claim) commit(ctx context.Context, f func(context.Context) error) error {
	return c.job.write(ctx, func(ctx context.Context) error {
		if err := f(ctx); err != nil {
			return err
		}
		return c.save(ctx)
	})
}

func (c *claim) save(ctx context.Context) error {
	holds, err := c.job.get(ctx, new(int64), `UPDATE upspout_job_runs SET stage = $3, slices = $4, queued = $5, error = $6
		WHERE id = $1 AND claim = $2 RETURNING id`, c.Run, c.Number, c.Stage, c.Slices, c.Queued, c.Error)
	if err == nil && !holds {
		return errDeposed
	}
	return err
}

// enqueue hands items to the executors. It is for use within commit.
func (c *claim) enqueue(ctx context.Context, items [][]byte) error {
	slices := make([]slice, len(items))
	for i, item := range items {
		slices[i] = slice{Run: c.Run, Fire: c.FireTime.UnixMicro(), Index: c.Queued, Item: item}
		c.Queued++
	}
	return c.job.slices.Enqueue(ctx, slices...)
}

// tally is what has come of a run's slices so far.
type tally struct {
	Done    int64  `db:"done"`
	Failed  int64  `db:"failed"`
	Reduced int64  `db:"reduced"` // 1 once Reduce has succeeded, or failed for good
	Error   string `db:"error"`   // one of the errors
}

// tally also notices the loss of the claim, for a driver that only waits.
func (c *claim) tally(ctx context.Context) (t tally, err error) {
	holds, err := c.job.get(ctx, &t, `SELECT coalesce(sum(t.done), 0) AS done, coalesce(sum(t.failed), 0) AS failed,
			coalesce(sum(t.reduced), 0) AS reduced, coalesce(max(t.error), '') AS error
		FROM upspout_job_runs r LEFT JOIN upspout_job_tallies t ON t.run = r.id
		WHERE r.id = $1 AND r.claim = $2 GROUP BY r.id`, c.Run, c.Number)
	if err == nil && !holds {
		return t, errDeposed
	}
	return t, err
}

// cancel takes the run that is under way from its driver, and ends it. It returns the run's id, or 0 if there is none.
func (j *job) cancel(ctx context.Context) (int64, error) {
	c := &claim{job: j}
	err := j.locked(ctx, func(ctx context.Context, _ jobState) error {
		found, err := j.get(ctx, c, `UPDATE upspout_job_runs SET claim = claim + 1
			WHERE job = $1 AND finished_at IS NULL AND stage <> 'waiting' RETURNING id, claim, slices, queued`, j.id)
		if !found {
			return err
		}
		if _, err := j.slices.Clear(ctx); err != nil {
			return err
		}
		t, err := c.tally(ctx)
		if err != nil {
			return err
		}
		c.Error = "cancelled"
		return c.end(ctx, t)
	})
	return c.Run, err
}

// end closes the run, none of whose slices is still in the queue.
func (c *claim) end(ctx context.Context, t tally) error {
	j := c.job
	if c.Stage = stageSucceeded; c.Error != "" {
		c.Stage = stageFailed
	}
	return j.locked(ctx, func(ctx context.Context, s jobState) error {
		if err := c.save(ctx); err != nil {
			return err
		}
		err := j.exec(ctx, "UPDATE upspout_job_runs SET done = $2, failed = $3, finished_at = $4 WHERE id = $1", c.Run, t.Done, t.Failed, s.now)
		if err != nil {
			return err
		}
		for _, table := range []string{"upspout_job_tallies", "upspout_job_chunks", "upspout_job_seen"} {
			if err := j.exec(ctx, "DELETE FROM "+table+" WHERE run = $1", c.Run); err != nil {
				return err
			}
		}
		return j.makeWay(ctx)
	})
}
