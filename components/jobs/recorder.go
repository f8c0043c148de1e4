package jobs

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/upspout/upspout/deadletter"
	"github.com/upspout/upspout/fault"
	"github.com/upspout/upspout/repository/queue"
)

// maxLetters is how many of a run's failed slices become dead letters, on each node.
const maxLetters = 100

// outcome is what came of a slice for good.
type outcome struct {
	Receipt    queue.Receipt
	Run, Index int64
	Reduce     bool
	Attempts   int
	Result     []byte // of a map-reduce job's slice
	Error      string
	Item       []byte // if it failed
}

// recorder is the sink that takes slices off the queue and counts them, in one transaction. So each counts once,
// however often it was executed.
type recorder struct {
	job     *job
	letters deadletter.Writer // may be nil
	lane    int64
}

func newRecorder(j *job, letters deadletter.Writer) recorder {
	return recorder{j, letters, rand.Int64()}
}

func (r recorder) Write(ctx context.Context, batch []outcome) error {
	return outage(r.job.write(ctx, func(ctx context.Context) error {
		_, err := r.record(ctx, batch)
		return err
	}))
}

// record is for use within a transaction. It leaves out the slices whose lease was lost, and counts the others.
func (r recorder) record(ctx context.Context, outcomes []outcome) (int, error) {
	receipts := make([]queue.Receipt, len(outcomes))
	for i := range outcomes {
		receipts[i] = outcomes[i].Receipt
	}
	held, err := queue.Complete(ctx, r.job.db, receipts...)
	if err != nil {
		return 0, err
	}
	byRun, recorded := map[int64][]*outcome{}, 0
	for i := range outcomes {
		if o := &outcomes[i]; held[i] {
			byRun[o.Run] = append(byRun[o.Run], o)
			recorded++
		}
	}
	for run, outcomes := range byRun {
		if err := r.storeResults(ctx, run, outcomes); err != nil {
			return 0, err
		}
		if err := r.count(ctx, run, outcomes); err != nil {
			return 0, err
		}
	}
	return recorded, nil
}

func (r recorder) storeResults(ctx context.Context, run int64, outcomes []*outcome) error {
	var results chunk
	for _, o := range outcomes {
		if o.Result != nil && results.add(fmt.Appendf(nil, "%d %s", o.Index, o.Result)) {
			if err := r.job.putChunk(ctx, run, resultChunk, results.take()); err != nil {
				return err
			}
		}
	}
	return r.job.putChunk(ctx, run, resultChunk, results.take())
}

func (r recorder) count(ctx context.Context, run int64, outcomes []*outcome) error {
	var t tally
	var failed []*outcome
	for _, o := range outcomes {
		t.Error = cmp.Or(t.Error, o.Error)
		switch {
		case o.Reduce:
			t.Reduced++
		case o.Error == "":
			t.Done++
		default:
			t.Failed++
			failed = append(failed, o)
		}
	}
	var allFailed int
	_, err := r.job.get(ctx, &allFailed, `INSERT INTO upspout_job_tallies AS t (run, lane, done, failed, reduced, error)
		VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (run, lane) DO UPDATE
		SET done = t.done + excluded.done, failed = t.failed + excluded.failed, reduced = t.reduced + excluded.reduced,
		    error = coalesce(nullif(t.error, ''), excluded.error)
		RETURNING failed`, run, r.lane, t.Done, t.Failed, t.Reduced, t.Error)
	if err != nil {
		return err
	}
	return r.bury(ctx, failed[:max(len(failed)-max(allFailed-maxLetters, 0), 0)])
}

// bury keeps the items that failed. They can't be replayed, since their run will have ended.
func (r recorder) bury(ctx context.Context, failed []*outcome) error {
	if r.letters == nil || len(failed) == 0 || r.job.kind == KindSimple {
		return nil
	}
	letters := make([]deadletter.Letter, len(failed))
	for i, o := range failed {
		letters[i] = deadletter.Letter{
			Topology: r.job.topology, Component: r.job.id, Payload: string(o.Item),
			Error: fmt.Sprintf("run %d: %s", o.Run, o.Error), Attempts: o.Attempts, Time: time.Now(),
		}
	}
	return r.letters.Put(ctx, letters)
}

// results returns those of all a run's slices, in order. A node that wakes with the reducer of a run that has ended
// finds too few.
func (j *job) results(ctx context.Context, run, count int64) ([][]byte, error) {
	results := make([][]byte, count)
	err := j.eachChunk(ctx, run, resultChunk, func(_ int64, lines [][]byte) error {
		for _, line := range lines {
			number, result, _ := bytes.Cut(line, []byte(" "))
			if index, err := strconv.ParseInt(string(number), 10, 64); err == nil && 0 <= index && index < count {
				results[index] = result
			}
		}
		return nil
	})
	if missing := slices.IndexFunc(results, func(result []byte) bool { return result == nil }); err == nil && missing >= 0 {
		return nil, fault.Reject(fmt.Errorf("the result of slice %d is missing", missing))
	}
	return results, err
}
