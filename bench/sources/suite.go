// Package sources measures the file and Kafka spouts against the loops that one would write by hand.
package sources

import (
	"context"
	"errors"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"time"

	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/local"
)

// Suite is the spouts' rates, and their memory at ten times the input.
var Suite = harness.Suite{
	Name:  "sources",
	About: "the CSV, JSON Lines and Kafka spouts against hand-written loops",
	Run: func(ctx context.Context, r *harness.Report) error {
		dir, err := os.MkdirTemp("", "upspout-bench-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		return errors.Join(measureFiles(ctx, r, dir), measureKafka(ctx, r))
	},
}

type user struct {
	ID    int64  `json:"id"`
	Name  string `json:"name"`
	Email string `json:"email"`
	Age   int    `json:"age"`
}

func userNumber(n int) user {
	id := strconv.Itoa(n)
	return user{int64(n), "User " + id, "user" + id + "@example.org", 10 + n%70}
}

// tally is what each side makes of its users, so that all of them decode every field.
type tally struct{ count, sum int64 }

func (t *tally) add(u user) {
	t.count++
	t.sum += u.ID + int64(len(u.Name)+len(u.Email)+u.Age)
}

func tallyOf(n int) (t tally) {
	for i := range n {
		t.add(userNumber(i))
	}
	return t
}

// sinkFunc is a function as a sink.
type sinkFunc[T any] func([]T)

func (f sinkFunc[T]) Write(_ context.Context, batch []T) error {
	f(batch)
	return nil
}

// drain runs a spout into write.
func drain[T any](ctx context.Context, t *topology.Topology, spout topology.Stream[T], keys map[string]string, write sinkFunc[T]) error {
	topology.AddSink[sinkFunc[T]](t, "tally", func() sinkFunc[T] { return write }).From(topology.Shuffle(spout))
	return local.Run(ctx, t, local.Config(keys))
}

// flatMemory reports the peak memory of a run on a large input against that on one a tenth its size.
func flatMemory(r *harness.Report, name string, large, small func() error) error {
	peaks, err := harness.Medians(peakMemory(large), peakMemory(small))
	if err == nil {
		r.Ratio(name+", at ten times the input", "MiB", peaks[0], peaks[1], harness.AtMost(1.2))
	}
	return err
}

// peakMemory samples what the Go runtime holds of the system's memory while work runs.
func peakMemory(work func() error) harness.Side {
	return func() (float64, error) {
		debug.FreeOSMemory()
		ended := make(chan error)
		go func() { ended <- work() }()
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		for peak := uint64(0); ; {
			metrics.Read(samples)
			peak = max(peak, samples[0].Value.Uint64()-samples[1].Value.Uint64())
			select {
			case err := <-ended:
				return float64(peak) / (1 << 20), err
			case <-time.After(2 * time.Millisecond):
			}
		}
	}
}
