package task

import (
	"context"
	"sync"
)

// A pump hands queued items to drain, as many at a time as have gathered, on a goroutine that lives only while there
// are some. Adding never blocks; who wants a bound calls wait.
type pump[T any] struct {
	drain func([]T)

	mu      sync.Mutex
	queue   []T
	spare   []T
	backlog int           // queued, or being drained
	changed chan struct{} // closed when backlog falls; nil while nobody waits
}

// add returns the backlog.
func (p *pump[T]) add(items ...T) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.backlog == 0 && len(items) > 0 {
		go p.run()
	}
	p.queue = append(p.queue, items...)
	p.backlog += len(items)
	return p.backlog
}

func (p *pump[T]) run() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.backlog > 0 {
		p.turn()
	}
}

// turn drains what has gathered. It returns with mu held, even if drain ends the goroutine.
func (p *pump[T]) turn() {
	items := p.queue
	p.queue = p.spare
	p.mu.Unlock()
	defer func() {
		clear(items)
		p.mu.Lock()
		p.spare = items[:0]
		p.backlog -= len(items)
		if p.changed != nil {
			close(p.changed)
			p.changed = nil
		}
	}()
	p.drain(items)
}

// wait blocks until the backlog is at most limit. It reports false if ctx ended first.
func (p *pump[T]) wait(ctx context.Context, limit int) bool {
	for {
		p.mu.Lock()
		if p.backlog <= limit {
			p.mu.Unlock()
			return true
		}
		if p.changed == nil {
			p.changed = make(chan struct{})
		}
		changed := p.changed
		p.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}
