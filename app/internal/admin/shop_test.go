package admin_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/topology"
)

// shop is the topology orders -> parse -> price -> store, with parse -> audit beside it. A word says what befalls it:
//
//	?...     orders can't decode it
//	skip...  parse drops it
//	bad...   price rejects it, until it is mended
//	flaky... price fails on it once
//	hold...  price holds it, once it is mended, until Flush
type shop struct {
	*topology.Topology
	orders chan []string

	flood   atomic.Bool // orders emits as fast as it can
	slow    atomic.Bool // price takes its time
	blocked atomic.Bool // price does not return
	mended  atomic.Bool
	down    atomic.Bool // store fails with a transient error

	prices atomic.Int64 // instances of price

	mu     sync.Mutex
	stored []string
}

func newShop(modules ...*di.Module) *shop {
	s := &shop{Topology: topology.New("shop", modules...), orders: make(chan []string, 16)}
	orders := topology.AddSpoutFunc(s.Topology, "orders", s.next)
	parsed := topology.AddBoltFunc(s.Topology, "parse", func(_ context.Context, word string, out *topology.Emitter[string]) error {
		if !strings.HasPrefix(word, "skip") {
			out.Emit(word)
		}
		return nil
	}).From(topology.Shuffle(orders))
	priced := topology.AddBolt[*priceBolt](s.Topology, "price", func() *priceBolt {
		s.prices.Add(1)
		return &priceBolt{shop: s, seen: map[string]bool{}}
	}).Executors(2).Tasks(4).From(topology.Fields(parsed, func(word string) string { return word }))
	topology.AddSinkFunc(s.Topology, "store", s.write).From(topology.Shuffle(priced))
	topology.AddSinkFunc(s.Topology, "audit", func(context.Context, []string) error { return nil }).From(topology.Shuffle(parsed))
	return s
}

func (s *shop) send(words ...string) { s.orders <- words }

func (s *shop) next(ctx context.Context, out *topology.Source[string]) error {
	select {
	case words := <-s.orders:
		for _, word := range words {
			if strings.HasPrefix(word, "?") {
				out.Reject(word, 0, errors.New("is no word"))
			} else {
				out.Emit(word, 0)
			}
		}
	case <-time.After(5 * time.Millisecond):
		for i := 0; i < 50 && s.flood.Load(); i++ {
			out.Emit("hot key", 0)
		}
	case <-ctx.Done():
	}
	return nil
}

func (s *shop) write(_ context.Context, words []string) error {
	if s.down.Load() {
		return topology.Transient(errors.New("the store is down"))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stored = append(s.stored, words...)
	return nil
}

func (s *shop) count(word string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.stored) - len(slices.DeleteFunc(slices.Clone(s.stored), func(w string) bool { return w == word }))
}

type priceBolt struct {
	*shop
	seen map[string]bool
	held []topology.Held
}

func (b *priceBolt) Execute(ctx context.Context, word string, out *topology.Emitter[string]) error {
	for b.blocked.Load() && ctx.Err() == nil {
		time.Sleep(5 * time.Millisecond)
	}
	if b.slow.Load() {
		time.Sleep(2 * time.Millisecond)
	}
	seen := b.seen[word]
	b.seen[word] = true
	switch kind, _, _ := strings.Cut(word, " "); {
	case (kind == "bad" || kind == "hold") && (!b.mended.Load() || !seen):
		return topology.Reject(fmt.Errorf("%s has no price", word))
	case kind == "flaky" && !seen:
		return errors.New("try again")
	case kind == "hold":
		b.held = append(b.held, out.Hold())
	default:
		out.Emit(word)
	}
	return nil
}

func (b *priceBolt) Flush(context.Context, *topology.Emitter[string]) error {
	for _, held := range b.held {
		held.Done()
	}
	return nil
}

func numbered(prefix string, n int) []string {
	words := make([]string, n)
	for i := range words {
		words[i] = fmt.Sprint(prefix, " ", i)
	}
	return words
}
