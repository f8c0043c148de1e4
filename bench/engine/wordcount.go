package engine

import (
	"context"
	"hash/maphash"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/bench/workload"
	"github.com/upspout/upspout/topology"
)

const counters = 2

var sentences = sync.OnceValue(workload.Sentences)

func sentenceSource() func(int) string {
	all := sentences()
	return func(i int) string { return all[i%len(all)] }
}

type splitBolt struct{}

func (*splitBolt) Execute(_ context.Context, sentence string, out *topology.Emitter[string]) error {
	for word := range strings.SplitSeq(sentence, " ") {
		out.Emit(word)
	}
	return nil
}

type countBolt struct {
	counts map[string]int64
	total  *atomic.Int64
}

func (b *countBolt) Execute(_ context.Context, word string, _ *topology.Emitter[struct{}]) error {
	b.counts[word]++
	return nil
}

func (b *countBolt) Close(context.Context) error {
	addUp(b.total, b.counts)
	return nil
}

func addUp(total *atomic.Int64, counts map[string]int64) {
	for _, n := range counts {
		total.Add(n)
	}
}

// WordCount splits n sentences, and counts their words on two tasks.
func WordCount(ctx context.Context, n int) error {
	t, source := newTrial(n, sentenceSource())
	words := topology.AddBolt[*splitBolt](t.Topology, "split", func() *splitBolt { return new(splitBolt) }).From(topology.Shuffle(source))
	topology.AddBolt[*countBolt](t.Topology, "count", func() *countBolt { return &countBolt{map[string]int64{}, &t.counted} }).
		Executors(counters).From(topology.Fields(words, func(word string) string { return word }))
	return t.run(ctx, n*workload.WordsPerSentence)
}

func wordCountOnChannels(n int) error {
	var total atomic.Int64
	var stages sync.WaitGroup
	var words [counters]chan string
	for i := range words {
		words[i] = make(chan string, channelSize)
		stages.Go(func() {
			counts := map[string]int64{}
			for word := range words[i] {
				counts[word]++
			}
			addUp(&total, counts)
		})
	}
	seed := maphash.MakeSeed()
	for sentence := range produce(n, sentenceSource()) {
		for word := range strings.SplitSeq(sentence, " ") {
			words[maphash.String(seed, word)%counters] <- word
		}
	}
	for _, c := range words {
		close(c)
	}
	stages.Wait()
	return harness.Expect("words counted", total.Load(), int64(n*workload.WordsPerSentence))
}
