//go:build peers

package peers

import (
	"context"
	"hash/maphash"
	"sync"

	"github.com/upspout/upspout/bench/engine"
	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/bench/workload"
)

const partitions = 2

var (
	sentences = sync.OnceValue(workload.Sentences)
	seed      = maphash.MakeSeed()
)

func sentence(i int) string { return sentences()[i%len(sentences())] }

func partitionOf(word string) int { return int(maphash.String(seed, word) % partitions) }

// tally is the word counts of one partition.
type tally struct {
	sync.Mutex
	counts map[string]int
}

type tallies [partitions]tally

func newTallies() *tallies {
	var t tallies
	for i := range t {
		t[i].counts = map[string]int{}
	}
	return &t
}

func (t *tallies) check(sentences int) error {
	total := 0
	for i := range t {
		for _, n := range t[i].counts {
			total += n
		}
	}
	return harness.Expect("words counted", total, sentences*workload.WordsPerSentence)
}

func run(ctx context.Context, r *harness.Report) error {
	pipeline := harness.Rate(40_000_000, func() error { return engine.Pipeline(ctx, 40_000_000) })
	wordCount := harness.Rate(3_000_000, func() error { return engine.WordCount(ctx, 3_000_000) })
	for _, match := range []struct {
		name, unit string
		ours       harness.Side
		sweep      []harness.Side
		target     float64
	}{
		{"pipeline, against Benthos with batches", "records/s", pipeline, benthosSweep(ctx, 1<<20, benthosPipeline), 15},
		{"wordcount, against Benthos partitioned by hand", "sentences/s", wordCount, benthosSweep(ctx, 1<<17, benthosWordCount), 5},
		{"pipeline, against Watermill", "records/s", pipeline, watermillSweep(ctx, 1<<16, watermillPipeline), 2},
		{"wordcount, against Watermill", "sentences/s", wordCount, watermillSweep(ctx, 1<<13, watermillWordCount), 2},
	} {
		if !r.Wants(match.name) {
			continue
		}
		theirs, err := best(match.sweep)
		if err != nil {
			return err
		}
		rates, err := harness.Medians(match.ours, theirs)
		if err != nil {
			return err
		}
		r.Ratio(match.name, match.unit, rates[0], rates[1], harness.AtLeast(match.target))
	}
	return nil
}

// best tries each setting twice.
func best(sweep []harness.Side) (winner harness.Side, _ error) {
	top := 0.0
	for _, side := range append(sweep, sweep...) {
		rate, err := side()
		if err != nil {
			return nil, err
		}
		if rate > top {
			winner, top = side, rate
		}
	}
	return winner, nil
}
