// Package workload is the data and the services that all sides of the stream benchmarks share.
package workload

import (
	"math/rand/v2"
	"strings"
)

// Record is the tuple of the pipeline workload.
type Record struct {
	ID   int64
	Name string
}

// NewRecord returns the record with that id. Its name has 9 bytes.
func NewRecord(id int) Record { return Record{int64(id), "user-name"} }

// Filter is the service that the pipeline's bolt calls.
type Filter interface{ Keeps(Record) bool }

type evenIDs struct{}

func (evenIDs) Keeps(r Record) bool { return r.ID%2 == 0 }

// NewFilter returns a filter that keeps even ids. The compiler can't see through it, on any side.
//
//go:noinline
func NewFilter() Filter { return evenIDs{} }

// WordsPerSentence is the length of each of the [Sentences].
const WordsPerSentence = 10

// Sentences returns 65,536 sentences, with words drawn evenly from 10,000. They are the same each time.
func Sentences() []string {
	random := rand.New(rand.NewPCG(1, 2))
	words := make([]string, 10_000)
	for i := range words {
		word := make([]byte, 4+random.IntN(5))
		for j := range word {
			word[j] = byte('a' + random.IntN(26))
		}
		words[i] = string(word)
	}
	sentences := make([]string, 1<<16)
	for i := range sentences {
		var sentence [WordsPerSentence]string
		for j := range sentence {
			sentence[j] = words[random.IntN(len(words))]
		}
		sentences[i] = strings.Join(sentence[:], " ")
	}
	return sentences
}
