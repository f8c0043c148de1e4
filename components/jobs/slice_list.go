package jobs

import "context"

// sliceList stores a slicer's items, and queues none before it has them all. Two calls of a slicer may well disagree,
// so a run that is taken over earlier must be able to start afresh.
func sliceList(ctx context.Context, c *claim, slice sliceFunc) error {
	j := c.job
	if c.Number > 1 {
		if err := c.commit(ctx, func(ctx context.Context) error { return j.dropChunks(ctx, c.Run, itemChunk) }); err != nil {
			return outage(err)
		}
	}
	var (
		first [][]byte // goes straight to the queue
		rest  chunk
		count int64
	)
	storeRest := func(ctx context.Context) error { return j.putChunk(ctx, c.Run, itemChunk, rest.take()) }
	err := slice(ctx, func(item []byte) error {
		count++
		switch full := rest.add(item); {
		case full && first == nil:
			first = rest.take()
		case full:
			return outage(c.commit(ctx, storeRest))
		}
		return nil
	})
	if err != nil {
		return err
	}
	if first == nil {
		first = rest.take()
	}
	c.Stage, c.Slices = stageExecuting, count
	return outage(c.commit(ctx, func(ctx context.Context) error {
		if err := storeRest(ctx); err != nil {
			return err
		}
		return c.enqueue(ctx, first)
	}))
}

// queueStored moves the stored items to the queue, as it has room.
func queueStored(ctx context.Context, c *claim) error {
	return c.job.eachChunk(ctx, c.Run, itemChunk, func(id int64, items [][]byte) error {
		if err := awaitRoom(ctx, c); err != nil {
			return err
		}
		return c.commit(ctx, func(ctx context.Context) error {
			if err := c.enqueue(ctx, items); err != nil {
				return err
			}
			return c.job.exec(ctx, "DELETE FROM upspout_job_chunks WHERE run = $1 AND kind = $2 AND id = $3", c.Run, itemChunk, id)
		})
	})
}
