package jobs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/upspout/upspout/components/jobs/cron"
	"github.com/upspout/upspout/repository/queue"
)

// job is one job's part of the database. Whatever starts or ends one of its runs holds the lock on its row.
type job struct {
	definition
	store
	schedule *cron.Schedule // nil if it runs only when asked
	runs     *queue.Queue[int64]
	slices   *queue.Queue[slice]
}

func newJob(d definition, s store) (*job, error) {
	j := &job{definition: d, store: s}
	var errs [3]error
	j.schedule, errs[0] = d.parseSchedule()
	j.runs, errs[1] = queue.New[int64](s.db, "upspout.job.runs."+d.id)
	j.slices, errs[2] = queue.New[slice](s.db, j.slicesQueue())
	return j, errors.Join(errs[:]...)
}

func (j *job) slicesQueue() string { return "upspout.job.slices." + j.id }

// topic is signalled when a run ends or the job is resumed.
func (j *job) topic() string { return "job " + j.id }

// jobState is a job's row, with what else decides whether it fires.
type jobState struct {
	Token      string     `db:"token"`
	Paused     bool       `db:"paused"`
	Schedule   string     `db:"schedule"`
	FiredUntil *time.Time `db:"fired_until"`
	Busy       bool       `db:"busy"` // a run has not ended
	now        time.Time
}

// state is empty but for the time if no node and no command has made the row.
func (j *job) state(ctx context.Context) (s jobState, err error) {
	_, err = j.get(ctx, &s, `SELECT token, paused, schedule, fired_until,
		EXISTS (SELECT 1 FROM upspout_job_runs WHERE job = $1 AND finished_at IS NULL AND stage <> 'waiting') AS busy
		FROM upspout_jobs WHERE id = $1`, j.id)
	if err == nil {
		s.now, err = j.now(ctx)
	}
	return s, err
}

// locked calls f in a transaction that holds the job's row, which it makes if need be.
func (j *job) locked(ctx context.Context, f func(context.Context, jobState) error) error {
	return j.write(ctx, func(ctx context.Context) error {
		err := j.exec(ctx, `INSERT INTO upspout_jobs (id, token) VALUES ($1, $2)
			ON CONFLICT (id) DO UPDATE SET token = upspout_jobs.token`, j.id, rand.Text())
		if err != nil {
			return err
		}
		s, err := j.state(ctx)
		if err != nil {
			return err
		}
		return f(ctx, s)
	})
}

// register starts the schedule, and returns the job's token. A new schedule has missed nothing.
func (j *job) register(ctx context.Context) (token string, err error) {
	schedule := j.Cron + " in " + j.Zone
	err = j.locked(ctx, func(ctx context.Context, s jobState) error {
		if token = s.Token; s.Schedule == schedule {
			return nil
		}
		return j.exec(ctx, "UPDATE upspout_jobs SET schedule = $2, fired_until = $3 WHERE id = $1", j.id, schedule, s.now)
	})
	return token, err
}

// nextFire returns the first fire time after a moment, if there is one.
func (j *job) nextFire(after time.Time) (time.Time, bool) {
	if j.schedule == nil {
		return time.Time{}, false
	}
	return j.schedule.Next(after)
}

// owed returns the first fire time that has been neither fired nor dropped, if it has come and nothing holds it back.
func (j *job) owed(s jobState) (time.Time, bool) {
	if s.Paused || s.Busy || s.FiredUntil == nil {
		return time.Time{}, false
	}
	first, ok := j.nextFire(*s.FiredUntil)
	return first, ok && !first.After(s.now)
}

// fire starts the run that is owed, as the policy for missed fires has it. Any number of nodes may call it at once.
func (j *job) fire(ctx context.Context) error {
	return j.locked(ctx, func(ctx context.Context, s jobState) error {
		at, ok := j.owed(s)
		if !ok {
			return nil
		}
		if j.Missed != RunAll {
			at, _ = j.schedule.Last(*s.FiredUntil, s.now)
		}
		if err := j.exec(ctx, "UPDATE upspout_jobs SET fired_until = $2 WHERE id = $1", j.id, at); err != nil {
			return err
		}
		if j.Missed == Skip && s.now.Sub(at) > j.Grace {
			return nil
		}
		_, err := j.insertRun(ctx, at, false, stageQueued)
		return err
	})
}

// request starts a run now, or after the one that is under way. Requests share a run that has not yet started.
func (j *job) request(ctx context.Context) (run int64, err error) {
	err = j.locked(ctx, func(ctx context.Context, s jobState) error {
		found, err := j.get(ctx, &run, `SELECT id FROM upspout_job_runs
			WHERE job = $1 AND manual AND stage IN ('waiting', 'queued')`, j.id)
		if found || err != nil {
			return err
		}
		first := stageQueued
		if s.Busy {
			first = stageWaiting
		}
		run, err = j.insertRun(ctx, s.now, true, first)
		return err
	})
	return run, err
}

// insertRun returns 0 if the fire time has a run already.
func (j *job) insertRun(ctx context.Context, at time.Time, manual bool, first stage) (run int64, err error) {
	inserted, err := j.get(ctx, &run, `INSERT INTO upspout_job_runs (job, fire_time, manual, stage) VALUES ($1, $2, $3, $4)
		ON CONFLICT (job, fire_time) WHERE NOT manual DO NOTHING RETURNING id`, j.id, at, manual, first)
	if !inserted || first != stageQueued {
		return run, err
	}
	return run, j.runs.Enqueue(ctx, run)
}

// makeWay follows the end of a run: it starts the one that waits, and prunes the history.
func (j *job) makeWay(ctx context.Context) error {
	var next int64
	waiting, err := j.get(ctx, &next, "UPDATE upspout_job_runs SET stage = $2 WHERE job = $1 AND stage = $3 RETURNING id",
		j.id, stageQueued, stageWaiting)
	if waiting {
		err = j.runs.Enqueue(ctx, next)
	}
	if err != nil {
		return err
	}
	err = j.exec(ctx, `DELETE FROM upspout_job_runs WHERE job = $1 AND id <= (
		SELECT id FROM upspout_job_runs WHERE job = $1 AND finished_at IS NOT NULL ORDER BY id DESC LIMIT 1 OFFSET $2)`, j.id, j.History)
	if err != nil {
		return err
	}
	return j.db.Signal(ctx, j.topic())
}

// setPaused drops the fire times of a pause when it ends.
func (j *job) setPaused(ctx context.Context, paused bool) error {
	return j.locked(ctx, func(ctx context.Context, s jobState) error {
		if s.Paused == paused {
			return nil
		}
		if s.FiredUntil != nil && s.FiredUntil.Before(s.now) {
			s.FiredUntil = &s.now
		}
		if err := j.exec(ctx, "UPDATE upspout_jobs SET paused = $2, fired_until = $3 WHERE id = $1", j.id, paused, s.FiredUntil); err != nil {
			return err
		}
		return j.db.Signal(ctx, j.topic())
	})
}

func (j *job) failure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("job %q: %w", j.id, err)
}
