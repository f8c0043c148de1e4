package jobs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"sync"
	"time"

	"github.com/upspout/upspout/repository"
)

// linger is how long a streamed item waits for others to share its commit.
const linger = 20 * time.Millisecond

// sliceStream queues an iterator's items as they come.
//
// A stream that starts again can't be told to skip so many items: a query for unprocessed rows, say, no longer yields
// those that the run has processed. So the run keeps a digest of each item that it has queued, and skips by those.
func sliceStream(ctx context.Context, c *claim, slice sliceFunc) error {
	s := &stream{claim: c, unmatched: c.Queued}
	if s.unmatched > 0 {
		if err := s.recall(ctx); err != nil {
			return outage(err)
		}
	}
	// The iterator may block at any point, so a timer sends what it has yielded so far.
	s.timer = time.AfterFunc(linger, func() { _ = s.flush(ctx) }) // the next flush reports the error
	defer s.abandon()
	err := slice(ctx, func(item []byte) error {
		if s.add(item) {
			return s.flush(ctx)
		}
		return nil
	})
	// An iterator that stops because ctx has ended is not at its end, even if it yields no error.
	if err = cmp.Or(s.flush(ctx), err, ctx.Err()); err != nil {
		return err
	}
	s.abandon()
	c.Stage = stageExecuting
	return outage(c.job.write(ctx, c.save))
}

type stream struct {
	mu        sync.Mutex // guards the claim too
	claim     *claim
	unmatched int64 // items that earlier claims queued, and that have not come again
	pending   chunk
	timer     *time.Timer
	err       error // ends the stream
}

// add reports whether it is time to flush.
func (s *stream) add(item []byte) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.pending.lines) == 0 {
		s.timer.Reset(linger)
	}
	return s.pending.add(item) || s.err != nil
}

// abandon waits for a flush that is under way, and leaves nothing for a later one.
func (s *stream) abandon() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer.Stop()
	s.pending.take()
}

func (s *stream) flush(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if items := s.pending.take(); s.err == nil && len(items) > 0 {
		s.err = outage(s.queue(ctx, items))
	}
	return s.err
}

func (s *stream) queue(ctx context.Context, items [][]byte) (err error) {
	c := s.claim
	digests := digestsOf(items)
	if s.unmatched > 0 {
		if items, digests, err = s.dropSeen(ctx, items, digests); err != nil || len(items) == 0 {
			return err
		}
	}
	if err := awaitRoom(ctx, c); err != nil {
		return err
	}
	c.Slices += int64(len(items))
	return c.commit(ctx, func(ctx context.Context) error {
		if err := c.enqueue(ctx, items); err != nil {
			return err
		}
		return c.job.putChunk(ctx, c.Run, digestChunk, digests)
	})
}

// digestsOf returns the first 120 bits of each item's SHA-256, in base 64.
func digestsOf(items [][]byte) [][]byte {
	const kept, length = 15, 20
	digests, all := make([][]byte, len(items)), make([]byte, 0, length*len(items))
	for i, item := range items {
		sum := sha256.Sum256(item)
		all = base64.RawStdEncoding.AppendEncode(all, sum[:kept])
		digests[i] = all[i*length:]
	}
	return digests
}

// recall spreads the run's digests into rows that can be looked up. Only a stream that starts again pays for those.
func (s *stream) recall(ctx context.Context) error {
	c := s.claim
	if err := c.job.exec(ctx, "DELETE FROM upspout_job_seen WHERE run = $1 AND claim < $2", c.Run, c.Number); err != nil {
		return err
	}
	return c.job.eachChunk(ctx, c.Run, digestChunk, func(_ int64, digests [][]byte) error {
		_, err := s.count(ctx, digests, +1)
		return err
	})
}

// dropSeen matches items with those that the run has, one for one, and returns the others.
func (s *stream) dropSeen(ctx context.Context, items, digests [][]byte) (newItems, newDigests [][]byte, err error) {
	left, err := s.count(ctx, digests, -1)
	if err != nil {
		return nil, nil, err
	}
	for i, digest := range digests {
		if left[string(digest)] > 0 {
			left[string(digest)]--
			s.unmatched--
		} else {
			newItems, newDigests = append(newItems, items[i]), append(newDigests, digest)
		}
	}
	return newItems, newDigests, nil
}

// count adds step to the count of each digest, and returns the counts as they were before.
func (s *stream) count(ctx context.Context, digests [][]byte, step int64) (before map[string]int64, err error) {
	c := s.claim
	steps := make(map[string]int64, len(digests))
	for _, digest := range digests {
		steps[string(digest)] += step
	}
	object, err := json.Marshal(steps)
	if err != nil {
		return nil, err
	}
	each := "json_each($3)"
	if c.job.db.Dialect() == repository.Postgres {
		each = "json_each_text($3::json)"
	}
	before = make(map[string]int64, len(steps))
	return before, c.commit(ctx, func(ctx context.Context) error {
		rows, err := c.job.db.Conn(ctx).QueryContext(ctx, `INSERT INTO upspout_job_seen (run, claim, digest, times)
			SELECT $1, $2, key, CAST(value AS bigint) FROM `+each+` WHERE true
			ON CONFLICT (run, claim, digest) DO UPDATE SET times = upspout_job_seen.times + excluded.times
			RETURNING digest, times`, c.Run, c.Number, string(object))
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			var digest string
			var times int64
			if err := rows.Scan(&digest, &times); err != nil {
				return err
			}
			before[digest] = times - steps[digest]
		}
		return rows.Err()
	})
}
