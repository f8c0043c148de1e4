package jobs

import "context"

// chunksPerCommit is for chunks of small items. Nothing executes while a list is being stored, so commits are dear.
const chunksPerCommit = 16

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
		next  chunk
		full  [][][]byte // chunks that wait to share a commit
		bytes int        // of those
		count int64
	)
	storeFull := func(ctx context.Context) error {
		for _, lines := range full {
			if err := j.putChunk(ctx, c.Run, itemChunk, lines); err != nil {
				return err
			}
		}
		full, bytes = nil, 0
		return nil
	}
	seal := func() {
		if first == nil {
			first = next.take()
		} else {
			bytes += next.bytes
			full = append(full, next.take())
		}
	}
	err := slice(ctx, func(item []byte) error {
		if count++; next.add(item) {
			seal()
		}
		if len(full) < chunksPerCommit && bytes < chunkBytes {
			return nil
		}
		return outage(c.commit(ctx, storeFull))
	})
	if err != nil {
		return err
	}
	seal()
	c.Stage, c.Slices = stageExecuting, count
	return outage(c.commit(ctx, func(ctx context.Context) error {
		if err := storeFull(ctx); err != nil {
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
