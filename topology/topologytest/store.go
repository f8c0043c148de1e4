package topologytest

import (
	"context"
	"slices"
	"sync"

	"github.com/upspout/upspout/deadletter"
)

// MemoryStore is a deadletter.Store for tests. The zero value is empty and ready.
type MemoryStore struct {
	mu      sync.Mutex
	letters []deadletter.Letter
	lastID  int64
}

// Letters returns all that the store holds.
func (s *MemoryStore) Letters() []deadletter.Letter {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.letters)
}

// Put implements deadletter.Store.
func (s *MemoryStore) Put(_ context.Context, letters []deadletter.Letter) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, letter := range letters {
		s.lastID++
		letter.ID = s.lastID
		s.letters = append(s.letters, letter)
	}
	return nil
}

// List implements deadletter.Store.
func (s *MemoryStore) List(_ context.Context, filter deadletter.Filter) ([]deadletter.Letter, error) {
	matches := matcher(filter)
	return slices.DeleteFunc(s.Letters(), func(l deadletter.Letter) bool { return !matches(l) }), nil
}

// Delete implements deadletter.Store.
func (s *MemoryStore) Delete(_ context.Context, filter deadletter.Filter) (int64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := len(s.letters)
	s.letters = slices.DeleteFunc(s.letters, matcher(filter))
	return int64(before - len(s.letters)), nil
}

// matcher returns a predicate that is to be asked about each letter once, in order.
func matcher(f deadletter.Filter) func(deadletter.Letter) bool {
	matched := 0
	return func(l deadletter.Letter) bool {
		ok := (len(f.IDs) == 0 || slices.Contains(f.IDs, l.ID)) &&
			(f.Topology == "" || f.Topology == l.Topology) &&
			(f.Component == "" || f.Component == l.Component) &&
			(f.Before.IsZero() || l.Time.Before(f.Before)) &&
			(f.Limit == 0 || matched < f.Limit) &&
			l.ID > f.AfterID
		if ok {
			matched++
		}
		return ok
	}
}
