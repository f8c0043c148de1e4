package jobs

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/fault"
	"github.com/upspout/upspout/topology"
)

// Elector chooses the one node that fires the triggers. The package election provides one. Without it every node
// tries, and the database lets one succeed.
type Elector interface {
	// Campaign calls lead each time that this node wins the election of that name, with a context that ends with its
	// term. It returns when ctx ends, or with lead's result if that returns within its term.
	Campaign(ctx context.Context, name string, lead func(context.Context) error) error
}

// maxNap bounds a wait for a fire time, since the database's clock may be set meanwhile.
const maxNap = 10 * time.Second

// trigger is the spout that fires the jobs of one topology. It emits nothing: a run goes through its job's queue.
type trigger struct {
	jobs     []*job
	elector  di.Optional[Elector]
	election string
	err      error // of the last call of Next
}

func newTrigger(c *Control, elector di.Optional[Elector], task *topology.Task) *trigger {
	foreign := func(j *job) bool { return j.topology != task.Topology() }
	return &trigger{jobs: slices.DeleteFunc(slices.Clone(c.jobs), foreign), elector: elector}
}

// Open names the election after the jobs' rows. So a leader has every job that its followers have, in their database.
func (t *trigger) Open(ctx context.Context, task *topology.Task) error {
	tokens := sha256.New()
	for _, j := range t.jobs {
		token, err := j.register(ctx)
		if err != nil {
			return outage(j.failure(err))
		}
		tokens.Write([]byte(token))
	}
	t.election = fmt.Sprintf("%s-%.8x", task.Topology(), tokens.Sum(nil))
	return nil
}

func (t *trigger) Next(ctx context.Context, _ *topology.Source[struct{}]) error {
	switch elector, elected := t.elector.Get(); {
	case t.err != nil: // only a call that returns tells the engine that an outage is over
		j := t.jobs[0]
		sleep(ctx, j.Poll, nil)
		_, t.err = j.state(ctx)
		return outage(t.err)
	case elected:
		t.err = elector.Campaign(ctx, t.election, t.lead)
	default:
		t.err = t.lead(ctx)
	}
	if ctx.Err() != nil {
		t.err = nil
	}
	return fault.Transient(t.err)
}

// lead returns when the database fails, which leaves the lead to a node that may still reach it.
func (t *trigger) lead(term context.Context) error {
	group, ctx := errgroup.WithContext(term)
	for _, j := range t.jobs {
		group.Go(func() error { return outage(j.failure(keepFiring(ctx, j))) })
	}
	return group.Wait()
}

func keepFiring(ctx context.Context, j *job) error {
	woken, stop := j.db.Watch(j.topic())
	defer stop()
	for {
		s, err := j.state(ctx)
		if err != nil {
			return err
		}
		if _, owed := j.owed(s); owed {
			if err := j.fire(ctx); err != nil {
				return err
			}
			continue
		}
		nap := maxNap
		if s.Busy { // the signal of its end may be lost
			nap = j.Poll
		}
		if next, ok := j.nextFire(s.now); ok {
			nap = min(nap, next.Sub(s.now))
		}
		if !sleep(ctx, nap, woken) {
			return ctx.Err()
		}
	}
}
