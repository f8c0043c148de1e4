package task

import (
	"context"
	"sync"
	"sync/atomic"
)

// A gate lets a run's spouts read, pauses them, or stops them for good. It starts paused.
type gate struct {
	mu      sync.Mutex
	changed sync.Cond
	ctx     context.Context // of Next; nil while paused
	cancel  context.CancelFunc
	stopped bool
}

// pass waits while the gate is paused. It returns the context for Next, or nil once the gate is stopped.
func (g *gate) pass() context.Context {
	g.mu.Lock()
	defer g.mu.Unlock()
	for g.ctx == nil && !g.stopped {
		g.changed.Wait()
	}
	return g.ctx
}

func (g *gate) open(parent context.Context) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ctx == nil && !g.stopped {
		g.ctx, g.cancel = context.WithCancel(parent)
		g.changed.Broadcast()
	}
}

func (g *gate) isOpen() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.ctx != nil
}

func (g *gate) shut(forGood bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ctx != nil {
		g.cancel()
		g.ctx = nil
	}
	g.stopped = g.stopped || forGood
	g.changed.Broadcast()
}

// A latch opens when a known number of things have happened.
type latch struct {
	left atomic.Int64
	open chan struct{}
}

func newLatch(count int) *latch {
	l := &latch{open: make(chan struct{})}
	l.left.Store(int64(count) + 1)
	l.done()
	return l
}

func (l *latch) done() {
	if l.left.Add(-1) == 0 {
		close(l.open)
	}
}
