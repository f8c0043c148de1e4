package jobs

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"
)

// State is how a run stands.
type State string

// The states.
const (
	Waiting   State = "waiting" // for a node, or for an earlier run to end
	Running   State = "running"
	Succeeded State = "succeeded"
	Failed    State = "failed"
)

// Run is one firing of a job. Its times are the database's, in UTC.
type Run struct {
	ID       int64      `json:"id" db:"id"`
	Job      string     `json:"job" db:"job"`
	FireTime time.Time  `json:"fireTime" db:"fire_time"`
	Manual   bool       `json:"manual" db:"manual"` // it was asked for
	State    State      `json:"state" db:"state"`
	Node     string     `json:"node" db:"node"` // host:pid of the last to drive it
	Started  *time.Time `json:"started" db:"started_at"`
	Finished *time.Time `json:"finished" db:"finished_at"`
	Slices   int64      `json:"slices" db:"slices"` // found so far
	Done     int64      `json:"done" db:"done"`
	Failed   int64      `json:"failed" db:"failed"`
	Error    string     `json:"error" db:"error"`
}

// history returns up to limit runs from the one with the id newest, going back.
func (j *job) history(ctx context.Context, newest int64, limit int) ([]Run, error) {
	runs := []Run{}
	err := sqlx.SelectContext(ctx, j.db.Conn(ctx), &runs, `SELECT id, job, fire_time, manual, node, started_at, finished_at, slices,
			CASE WHEN finished_at IS NOT NULL THEN stage WHEN started_at IS NULL THEN 'waiting' ELSE 'running' END AS state,
			done + (SELECT coalesce(sum(t.done), 0) FROM upspout_job_tallies t WHERE t.run = r.id) AS done,
			failed + (SELECT coalesce(sum(t.failed), 0) FROM upspout_job_tallies t WHERE t.run = r.id) AS failed,
			coalesce(nullif(error, ''), (SELECT max(t.error) FROM upspout_job_tallies t WHERE t.run = r.id), '') AS error
		FROM upspout_job_runs r WHERE job = $1 AND id <= $2 ORDER BY id DESC LIMIT $3`, j.id, newest, limit)
	for i := range runs {
		for _, t := range []*time.Time{&runs[i].FireTime, runs[i].Started, runs[i].Finished} {
			if t != nil {
				*t = t.UTC()
			}
		}
	}
	return runs, j.failure(err)
}

// hasEnded is false if the database can't tell.
func (j *job) hasEnded(ctx context.Context, run int64) bool {
	open, err := j.get(ctx, new(int64), "SELECT id FROM upspout_job_runs WHERE id = $1 AND finished_at IS NULL", run)
	return err == nil && !open
}
