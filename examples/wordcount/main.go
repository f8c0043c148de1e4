// Command wordcount splits a few sentences into words, drops the ignored ones, and counts the rest.
//
//	go run ./examples/wordcount --ignore.words A,K
package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/upspout/upspout/app"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/topology"
)

// SentenceSpout emits the sentences that it was built with.
type SentenceSpout struct {
	sentences []string
	next      int
}

// NewSentenceSpout returns a constructor, since the sentences are no service.
func NewSentenceSpout(sentences ...string) func() *SentenceSpout {
	return func() *SentenceSpout { return &SentenceSpout{sentences: sentences} }
}

// Next emits one sentence.
func (s *SentenceSpout) Next(_ context.Context, out *topology.Source[string]) error {
	if s.next == len(s.sentences) {
		return io.EOF
	}
	out.Emit(s.sentences[s.next], uint64(s.next))
	s.next++
	return nil
}

func split(_ context.Context, sentence string, out *topology.Emitter[string]) error {
	for word := range strings.FieldsSeq(sentence) {
		out.Emit(word)
	}
	return nil
}

// IgnoreConfig is the keys under "ignore".
type IgnoreConfig struct {
	Words []string `help:"words that are not counted"`
}

// IgnoreBolt drops the ignored words.
type IgnoreBolt struct{ ignored []string }

// NewIgnoreBolt is given its configuration by the container.
func NewIgnoreBolt(config IgnoreConfig) *IgnoreBolt { return &IgnoreBolt{config.Words} }

// Execute passes a word on, unless it is ignored.
func (b *IgnoreBolt) Execute(_ context.Context, word string, out *topology.Emitter[string]) error {
	if !slices.Contains(b.ignored, word) {
		out.Emit(word)
	}
	return nil
}

// Count is how often a word occurred.
type Count struct {
	Word  string
	Times int
}

// CountBolt counts the words that belong to its task.
type CountBolt struct{ counts map[string]int }

// NewCountBolt is called for each task, so no two share a map.
func NewCountBolt() *CountBolt { return &CountBolt{map[string]int{}} }

// Execute counts a word.
func (b *CountBolt) Execute(_ context.Context, word string, _ *topology.Emitter[Count]) error {
	b.counts[word]++
	return nil
}

// Flush emits the counts, once the sentences have ended.
func (b *CountBolt) Flush(_ context.Context, out *topology.Emitter[Count]) error {
	for _, word := range slices.Sorted(maps.Keys(b.counts)) {
		out.Emit(Count{word, b.counts[word]})
	}
	return nil
}

func show(_ context.Context, counts []Count) error {
	for _, c := range counts {
		if _, err := fmt.Println(c.Word, c.Times); err != nil {
			return err
		}
	}
	return nil
}

func main() {
	t := topology.New("wordcount")
	sentences := topology.AddSpout[*SentenceSpout](t, "sentences", NewSentenceSpout("A B C", "A D E", "B F G", "H I J K", "B K A"))
	words := topology.AddBoltFunc(t, "split", split).From(topology.Shuffle(sentences))
	kept := topology.AddBolt[*IgnoreBolt](t, "ignore", NewIgnoreBolt).
		With(di.Config("ignore", IgnoreConfig{Words: []string{"C", "J"}})).
		Executors(2).From(topology.Shuffle(words))
	counts := topology.AddBolt[*CountBolt](t, "count", NewCountBolt).
		Executors(2).From(topology.Fields(kept, func(word string) string { return word }))
	topology.AddSinkFunc(t, "show", show).From(topology.Global(counts))
	app.Main(t)
}
