package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/suggest"
	"github.com/upspout/upspout/repository"
)

// ErrUnknownJob is the cause when the program has no job with an id.
var ErrUnknownJob = errors.New("unknown job")

// Control inspects and steers the program's jobs, for all nodes. It is safe for concurrent use.
type Control struct {
	jobs []*job // by id
	byID map[string]*job
}

func newControl(db *repository.DB, s settings, definitions di.Group[definition]) (*Control, error) {
	c := &Control{byID: map[string]*job{}}
	for _, d := range definitions {
		j, err := newJob(d, store{db, s})
		if err != nil {
			return nil, j.failure(err)
		}
		c.jobs, c.byID[d.id] = append(c.jobs, j), j
	}
	slices.SortFunc(c.jobs, func(a, b *job) int { return cmp.Compare(a.id, b.id) })
	return c, nil
}

func (c *Control) find(id string) (*job, error) {
	if j, ok := c.byID[id]; ok {
		return j, nil
	}
	if near, ok := suggest.Nearest(id, slices.Collect(maps.Keys(c.byID))); ok {
		return nil, fmt.Errorf("%w %.100q: did you mean %q?", ErrUnknownJob, id, near)
	}
	return nil, fmt.Errorf("%w %.100q: `jobs list` names those that the program has", ErrUnknownJob, id)
}

// Status is a job as this process is configured, and as it stands in the database.
type Status struct {
	ID          string     `json:"id"`
	Topology    string     `json:"topology"`
	Kind        Kind       `json:"kind"`
	Group       string     `json:"group"`
	Description string     `json:"description"`
	Cron        string     `json:"cron"`
	Zone        string     `json:"zone"`
	Concurrency int        `json:"concurrency"`
	Missed      Policy     `json:"missed"`
	Paused      bool       `json:"paused"`
	Running     bool       `json:"running"`  // a run has not ended
	NextFire    *time.Time `json:"nextFire"` // nil if it is paused or has no more fire times
	LastRun     *Run       `json:"lastRun"`
}

// List returns the jobs in the order of their ids.
func (c *Control) List(ctx context.Context) ([]Status, error) {
	all := make([]Status, len(c.jobs))
	for i, j := range c.jobs {
		var err error
		if all[i], err = j.status(ctx); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (j *job) status(ctx context.Context) (Status, error) {
	s, err := j.state(ctx)
	if err != nil {
		return Status{}, j.failure(err)
	}
	status := Status{
		ID: j.id, Topology: j.topology, Kind: j.kind, Group: j.Group, Description: j.Description, Cron: j.Cron, Zone: j.Zone,
		Concurrency: j.Concurrency, Missed: j.Missed, Paused: s.Paused, Running: s.Busy,
	}
	if next, ok := j.nextFire(s.now); ok && !s.Paused {
		status.NextFire = &next
	}
	last, err := j.history(ctx, math.MaxInt64, 1)
	if len(last) > 0 {
		status.LastRun = &last[0]
	}
	return status, err
}

// History returns up to limit of a job's runs, the newest first.
func (c *Control) History(ctx context.Context, id string, limit int) ([]Run, error) {
	j, err := c.find(id)
	if err != nil {
		return nil, err
	}
	return j.history(ctx, math.MaxInt64, max(limit, 0))
}

// Pause keeps a job from firing on any node, until it is resumed. A run that is under way goes on.
func (c *Control) Pause(ctx context.Context, id string) (Status, error) {
	return c.setPaused(ctx, id, true)
}

// Resume ends a pause. The fire times within it are dropped.
func (c *Control) Resume(ctx context.Context, id string) (Status, error) {
	return c.setPaused(ctx, id, false)
}

func (c *Control) setPaused(ctx context.Context, id string, paused bool) (Status, error) {
	j, err := c.find(id)
	if err != nil {
		return Status{}, err
	}
	if err := j.setPaused(ctx, paused); err != nil {
		return Status{}, j.failure(err)
	}
	return j.status(ctx)
}

// Start asks for a run of a job, paused or not, which begins once a node is up and no other run is under way.
// Calls before it begins all return that one run. Within a transaction, the request is part of it.
func (c *Control) Start(ctx context.Context, id string) (Run, error) {
	j, err := c.find(id)
	if err != nil {
		return Run{}, err
	}
	run, err := j.request(ctx)
	if err != nil {
		return Run{}, j.failure(err)
	}
	return j.findRun(ctx, run)
}

// Cancel ends the run that is under way as failed, and drops its remaining slices. Calls that have begun are not
// interrupted, but count for nothing. It reports false if there is no such run.
func (c *Control) Cancel(ctx context.Context, id string) (Run, bool, error) {
	j, err := c.find(id)
	if err != nil {
		return Run{}, false, err
	}
	cancelled, err := j.cancel(ctx)
	if err != nil || cancelled == 0 {
		return Run{}, false, j.failure(err)
	}
	run, err := j.findRun(ctx, cancelled)
	return run, true, err
}

// Wait returns a run once it has ended. That it failed is no error.
func (c *Control) Wait(ctx context.Context, run Run) (Run, error) {
	j, err := c.find(run.Job)
	if err != nil {
		return Run{}, err
	}
	woken, stop := j.db.Watch(j.topic())
	defer stop()
	for {
		if run, err = j.findRun(ctx, run.ID); err != nil || run.Finished != nil {
			return run, err
		}
		if !sleep(ctx, j.Poll, woken) {
			return run, ctx.Err()
		}
	}
}

func (j *job) findRun(ctx context.Context, id int64) (Run, error) {
	runs, err := j.history(ctx, id, 1)
	switch {
	case err != nil:
		return Run{}, err
	case len(runs) == 0 || runs[0].ID != id:
		return Run{}, j.failure(fmt.Errorf("run %d is not in its history: raise %s.history", id, j.id))
	}
	return runs[0], nil
}

// overdue is how long a fire time may go unanswered before health fails. A failover takes less.
const overdue = time.Minute

// check fails if nobody fires a job. A run that failed is no reason: restarting a node would not mend it.
func (c *Control) check(ctx context.Context) error {
	var errs []error
	for _, j := range c.jobs {
		s, err := j.state(ctx)
		if err != nil {
			return j.failure(err)
		}
		since, owed := j.owed(s)
		if !owed {
			continue
		}
		// A fire time that waited for a long run is owed only since the end of that.
		last, err := j.history(ctx, math.MaxInt64, 1)
		if err != nil {
			return err
		}
		idle := len(last) == 0 || last[0].Finished != nil && s.now.Sub(*last[0].Finished) > overdue
		if idle && s.now.Sub(since) > overdue {
			errs = append(errs, j.failure(fmt.Errorf("no node has fired it for %s: the leader is missing or can't reach the database",
				since.Format(time.RFC3339))))
		}
	}
	return errors.Join(errs...)
}
