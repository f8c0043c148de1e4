package task

import (
	"slices"
	"sync"
	"time"
)

// linger is how long an outlet may go without sending before the pacer sends for it.
const linger = 300 * time.Microsecond

// A pacer sends what waits in outlets whose tasks are blocked or slow. It runs only while some outlet is in use.
type pacer struct {
	clock clock

	mu      sync.Mutex
	armed   []paced
	running bool
}

type paced interface {
	// poll must not block. It reports whether the outlet is to be polled again.
	poll(now time.Duration) bool
}

func (p *pacer) arm(o paced) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.armed = append(p.armed, o)
	if !p.running {
		p.running = true
		go p.run()
	}
}

func (p *pacer) run() {
	var watched []paced
	for {
		time.Sleep(linger)
		p.mu.Lock()
		watched = append(watched, p.armed...)
		clear(p.armed)
		p.armed = p.armed[:0]
		p.running = len(watched) > 0
		p.mu.Unlock()
		if len(watched) == 0 {
			return
		}
		now := p.clock.now()
		watched = slices.DeleteFunc(watched, func(o paced) bool { return !o.poll(now) })
	}
}
