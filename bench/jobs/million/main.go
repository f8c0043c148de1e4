// Command million runs a streaming job of a million items once, on the database whose URL it is given.
package main

import (
	"context"
	"errors"
	"iter"
	"log"
	"os"
	"strings"
	"sync/atomic"

	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/bench/jobs/nodes"
	"github.com/upspout/upspout/components/jobs"
	"github.com/upspout/upspout/topology"
)

const items = 1_000_000

// item is large enough that keeping them all would break the limit.
type item struct {
	ID   int64
	Text string
}

type job struct{ sum atomic.Int64 }

func (*job) Stream(context.Context) iter.Seq2[item, error] {
	return func(yield func(item, error) bool) {
		for id := int64(1); id <= items && yield(item{id, strings.Repeat("x", 100)}, nil); id++ {
		}
	}
}

func (j *job) Execute(_ context.Context, i item) error {
	j.sum.Add(i.ID)
	return nil
}

func main() {
	j := new(job)
	add := func(t *topology.Topology) {
		jobs.AddStreaming[*job](t, "million", func() *job { return j }, jobs.Config{})
	}
	err := nodes.With(context.Background(), os.Args[1], 1, add, func(ctx context.Context, c *jobs.Control) error {
		return nodes.Run(ctx, c, "million", items)
	})
	if err = errors.Join(err, harness.Expect("the sum", j.sum.Load(), items*(items+1)/2)); err != nil {
		log.Fatal(err)
	}
}
