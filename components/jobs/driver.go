package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/upspout/upspout/fault"
	"github.com/upspout/upspout/repository/queue"
	"github.com/upspout/upspout/topology"
)

const (
	// maxAhead is how many of a run's slices may be in the queue before its driver waits.
	maxAhead = 20_000
	// A driver that waits for slices asks about them at intervals within these bounds.
	minAsk, maxAsk = 2 * time.Millisecond, 250 * time.Millisecond
)

// driver is the spout that leases a job's runs, and takes each from slicing to its end. It emits nothing: slices go
// through their queue. All that it knows of a run is in the database, so another can take over at any point.
type driver struct {
	job   *job
	slice sliceFunc
	log   *zap.Logger

	consumer *queue.Consumer[int64]
	item     *queue.Item[int64] // the run at hand, which it keeps through an outage
	sliced   *claim             // on that run, between its slicing and the rest
}

func (d *driver) Next(ctx context.Context, _ *topology.Source[struct{}]) error {
	err := d.next(ctx)
	if ctx.Err() != nil { // a stop or a deactivation: another node can go on at once
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		return errors.Join(err, d.Close(grace))
	}
	return err
}

func (d *driver) next(ctx context.Context) error {
	if d.consumer == nil {
		d.consumer = d.job.runs.Consume(queue.Options{Lease: d.job.Lease, Poll: d.job.Poll, MaxLeased: 1})
	}
	if d.item == nil {
		batch, err := d.consumer.Lease(ctx)
		switch {
		case err != nil:
			return outage(err)
		case len(batch.Unreadable) > 0:
			return fault.Reject(errors.Join(batch.Unreadable[0].Err, d.consumer.Finish(ctx, batch.Unreadable[0].Receipt)))
		case len(batch.Items) == 0:
			return nil
		}
		d.item = &batch.Items[0]
	}
	// Next returns between the two steps, so that the engine sees the end of an outage before the end of the run.
	c, err := d.sliced, error(nil)
	if d.sliced = nil; c != nil {
		err = d.finish(ctx, c)
	} else if c, err = d.claimAndSlice(ctx); err == nil {
		d.sliced = c
		return nil
	}
	if err != nil && !errors.Is(err, errDeposed) {
		return err
	}
	if err := d.consumer.Finish(ctx, d.item.Receipt); err != nil {
		return outage(err)
	}
	d.item = nil
	return nil
}

// Close gives back the run at hand.
func (d *driver) Close(ctx context.Context) error {
	consumer := d.consumer
	if d.consumer, d.item, d.sliced = nil, nil, nil; consumer == nil {
		return nil
	}
	return consumer.Close(ctx)
}

func (d *driver) finish(ctx context.Context, c *claim) error {
	if err := conclude(ctx, c); err != nil {
		return outage(err)
	}
	fields := []zap.Field{zap.String("job", d.job.id), zap.Int64("run", c.Run), zap.Time("fire", c.FireTime), zap.Int64("slices", c.Slices)}
	if c.Error != "" {
		d.log.Error("a run failed", append(fields, zap.String("error", c.Error))...)
	} else {
		d.log.Info("a run succeeded", fields...)
	}
	return nil
}

// claimAndSlice returns a claim on a run whose slicing is over, for better or worse.
func (d *driver) claimAndSlice(ctx context.Context) (*claim, error) {
	j := d.job
	var c *claim
	failure := attempt(ctx, j.Attempts, func() (err error) {
		if c, err = j.claim(ctx, *d.item); err != nil || c.Stage != stageSlicing {
			return outage(err)
		}
		ctx := withFiring(ctx, Firing{Job: j.id, Run: c.Run, Time: c.FireTime.UTC()})
		if j.kind == KindStreaming {
			return sliceStream(ctx, c, d.slice)
		}
		return sliceList(ctx, c, d.slice)
	})
	if failure == nil || fault.IsTransient(failure) || ctx.Err() != nil {
		return c, failure
	}
	c.Stage, c.Error = stageExecuting, errorText(fmt.Errorf("slicing: %w", failure))
	return c, outage(c.commit(ctx, func(ctx context.Context) error { return j.dropChunks(ctx, c.Run, itemChunk) }))
}

// conclude queues the rest of the slices and then the reducer, waits for them, and ends the run.
func conclude(ctx context.Context, c *claim) error {
	j := c.job
	if c.Queued < c.Slices {
		if err := queueStored(ctx, c); err != nil {
			return err
		}
	}
	t, err := await(ctx, c, func(t tally) int64 { return c.Slices - t.Done - t.Failed })
	if err != nil {
		return err
	}
	c.Error = cmp.Or(c.Error, verdict(t, c.Slices))
	if j.kind == KindMapReduce && c.Error == "" {
		if c.Stage == stageExecuting {
			c.Stage = stageReducing
			reducer := slice{Run: c.Run, Fire: c.FireTime.UnixMicro(), Index: c.Slices, Reduce: true}
			if err := c.commit(ctx, func(ctx context.Context) error { return j.slices.Enqueue(ctx, reducer) }); err != nil {
				return err
			}
		}
		if t, err = await(ctx, c, func(t tally) int64 { return 1 - t.Reduced }); err != nil {
			return err
		}
		if c.Error = t.Error; t.Reduced == 0 {
			c.Error = "the reducer's slice was removed from the queue"
		}
	}
	return c.end(ctx, t)
}

// verdict is why a run's slices have not all succeeded, if they have not.
func verdict(t tally, slices int64) string {
	switch lost := slices - t.Done - t.Failed; {
	case lost > 0:
		return fmt.Sprintf("%d of %d slices were removed from the queue", lost, slices)
	case t.Failed > 0 && slices > 1:
		return fmt.Sprintf("%d of %d slices failed; %s", t.Failed, slices, t.Error)
	}
	return t.Error
}

// awaitRoom keeps the queue short, and a slicer from running far ahead of the executors.
func awaitRoom(ctx context.Context, c *claim) error {
	if c.Queued <= maxAhead {
		return nil
	}
	_, err := await(ctx, c, func(t tally) int64 { return c.Queued - t.Done - t.Failed - maxAhead })
	return err
}

// await returns once no slices are left to wait for, or the queue is empty. It asks rather than being told, since on
// Postgres transactions that signal commit one at a time. It asks ever less often, but more as the end comes in sight.
func await(ctx context.Context, c *claim, leftOf func(tally) int64) (tally, error) {
	wait, before, empty := minAsk, int64(0), false
	for {
		t, err := c.tally(ctx)
		left := leftOf(t)
		if err != nil || empty || left <= 0 {
			return t, err
		}
		growth := 1.25
		if left < before {
			growth = min(growth, float64(left)/float64(before-left)/2) // half of what the rest should take
		}
		wait, before = min(max(time.Duration(float64(wait)*growth), minAsk), maxAsk), left
		if !sleep(ctx, wait, nil) {
			return t, ctx.Err()
		}
		if wait == maxAsk {
			if empty, err = c.job.slices.IsEmpty(ctx); err != nil {
				return t, err
			}
		}
	}
}
