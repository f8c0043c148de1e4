package repository

import (
	"context"
	"sync"

	"github.com/upspout/upspout/repository/internal/sqlconn"
)

// signalChannel is the one Postgres channel that carries all topics, as its payloads.
const signalChannel = "upspout_signals"

// Signal wakes those who watch topic, in this process and on Postgres in others too. Within [DB.InTx] it does so at
// the commit. A topic has less than 8,000 bytes.
func (db *DB) Signal(ctx context.Context, topic string) error {
	if db.Dialect() == Postgres {
		if _, err := db.Conn(ctx).ExecContext(ctx, "SELECT pg_notify($1, $2)", signalChannel, topic); err != nil {
			return sqlconn.Late(err)
		}
	}
	if tx := db.transaction(ctx); tx != nil {
		tx.committed = append(tx.committed, func() { db.signals.wake(topic) })
	} else {
		db.signals.wake(topic)
	}
	return nil
}

// Watch returns a channel that receives after a [DB.Signal] of topic, until stop is called. A wake-up is a hint to
// look: several may arrive as one, one comes after each reconnection, and none from other processes passes through
// PgBouncer. So a watcher also polls. All watchers share one connection, outside the pool.
func (db *DB) Watch(topic string) (woken <-chan struct{}, stop func()) {
	s := &db.signals
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watchers == nil {
		s.watchers = make(map[chan struct{}]string)
		if server, ok := db.backend.(postgresBackend); ok {
			ctx, cancel := context.WithCancel(context.Background())
			s.cancel = cancel
			s.listener.Go(func() { server.Listen(ctx, signalChannel, s.wake, s.wakeAll) })
		}
	}
	watcher := make(chan struct{}, 1)
	s.watchers[watcher] = topic
	return watcher, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.watchers, watcher)
	}
}

type signals struct {
	mu       sync.Mutex
	watchers map[chan struct{}]string // each one's topic; nil before the first
	cancel   context.CancelFunc       // ends the listener, if there is one
	listener sync.WaitGroup
}

func (s *signals) wake(topic string) { s.wakeIf(func(watched string) bool { return watched == topic }) }

func (s *signals) wakeAll() { s.wakeIf(func(string) bool { return true }) }

func (s *signals) wakeIf(matches func(topic string) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for watcher, topic := range s.watchers {
		if matches(topic) {
			select {
			case watcher <- struct{}{}:
			default:
			}
		}
	}
}

func (s *signals) close() {
	s.mu.Lock()
	if s.watchers == nil {
		s.watchers = make(map[chan struct{}]string) // so that no listener starts later
	}
	if s.cancel != nil {
		s.cancel()
	}
	s.mu.Unlock()
	s.listener.Wait()
}
