package workload

import (
	"errors"
	"math/rand/v2"
	"strings"
	"time"
)

// Shape is a source, layers of bolts that pass each tuple on, and a counting sink.
type Shape[T any] struct {
	Name   string
	Tuple  func(int) T
	Layers []Layer[T]
}

// Layer is one bolt of a shape.
type Layer[T any] struct {
	Width int                             // executors; 0 is 1
	Key   func(T) int64                   // nil shuffles
	All   bool                            // each executor gets every tuple
	Hold  int                             // inputs that are held, and then passed on together
	Work  func(in T, retrying bool) error // nil does nothing
}

// Copies is how many tuples reach the sink for each of the source's.
func (s Shape[T]) Copies() int {
	n := 1
	for _, l := range s.Layers {
		if l.All {
			n *= l.Width
		}
	}
	return n
}

// Records returns a shape whose tuples are those of [NewRecord].
func Records(name string, layers ...Layer[Record]) Shape[Record] {
	return Shape[Record]{name, NewRecord, layers}
}

// Chain has 10 bolts in a row.
func Chain() Shape[Record] { return Records("a chain of 10 bolts", make([]Layer[Record], 10)...) }

// FanOut sends each record to 8 tasks.
func FanOut() Shape[Record] { return Records("a fan-out to 8", Layer[Record]{Width: 8, All: true}) }

// Keyed has layers that each group by another key.
func Keyed(name string, width, depth int) Shape[Record] {
	s := Records(name)
	for i := range int64(depth) {
		s.Layers = append(s.Layers, Layer[Record]{Width: width, Key: func(r Record) int64 { return r.ID>>(10*i) ^ r.ID*i*7919 }})
	}
	return s
}

// Skewed groups over 8 tasks by keys that follow Zipf's law, with an exponent of 1.5.
func Skewed() Shape[Record] {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(3, 4)), 1.5, 1, 10_000)
	keys := make([]int64, 1<<16)
	for i := range keys {
		keys[i] = int64(zipf.Uint64())
	}
	return Records("skewed keys", Layer[Record]{Width: 8, Key: func(r Record) int64 { return keys[r.ID%int64(len(keys))] }})
}

// Sleeping has 32 tasks that sleep for each record.
func Sleeping() Shape[Record] {
	return Records("a bolt that sleeps 1 ms", Layer[Record]{Width: 32, Work: func(Record, bool) error {
		time.Sleep(time.Millisecond)
		return nil
	}})
}

// HeldTogether is how many inputs the bolt of [Holding] gathers.
const HeldTogether = 1000

// Holding has a bolt that holds its inputs.
func Holding() Shape[Record] { return Records("held inputs", Layer[Record]{Hold: HeldTogether}) }

// Failing has a bolt whose first attempt fails on one record in 100.
func Failing() Shape[Record] {
	return Records("1% failures", Layer[Record]{Work: func(r Record, retrying bool) error {
		if r.ID%100 == 0 && !retrying {
			return errors.New("failed")
		}
		return nil
	}})
}

// Document is a tuple of about 1 KB, with strings, slices and a map.
type Document struct {
	Title  string
	Tags   []string
	Scores []float64
	Labels map[string]string
}

// Documents passes a newly allocated [Document] through one bolt.
func Documents() Shape[Document] {
	text := []byte(strings.Repeat("0123456789", 64))
	return Shape[Document]{"1 KB records", func(i int) Document {
		return Document{string(text), []string{"a", "b", "c", "d"}, make([]float64, 16+i%2), map[string]string{"kind": "x", "region": "y"}}
	}, []Layer[Document]{{}}}
}
