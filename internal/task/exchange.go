package task

import (
	"runtime"
	"sync"
	"sync/atomic"
)

const (
	// sendersPerExchange is the fewest tasks that are worth an exchange.
	sendersPerExchange = 4
	// manyTargets are worth one even for a single task.
	manyTargets = 128
)

// An exchange is a route that several senders share. Where there are many more senders than cores, each has only a
// tuple or two for each target, and handing those over costs more than all else. An exchange gathers what its senders
// emit while the cores are busy, and routes that as one batch.
//
// An edge has up to one exchange for each core, so that grouping can still use them all.
type exchange[T any] struct {
	link   *link
	next   route[T]
	wanted atomic.Int64 // what next.size was at the last flush

	mu sync.Mutex
	gathering[T]
	bytes int
	due   bool // a goroutine is on its way to flush
}

// A flusher is an exchange with its type erased.
type flusher interface{ flush() }

// exchangeKey names one of an edge's exchanges.
type exchangeKey struct {
	edge  *Edge
	index int
}

func wantsExchange(l *link) bool {
	_, shared := l.ports[0].(*Task) // any other port belongs to one sender
	crowd := l.task.node.Tasks >= sendersPerExchange*l.task.run.runtime.cores
	// A spout fills its outlet, but a bolt sends at the end of each input batch.
	return shared && (crowd || l.task.node.Kind == KindBolt && len(l.ports) >= manyTargets)
}

// joinExchange returns l's way into an exchange.
func joinExchange[T any](l *link, newRoute func(*link) route[T]) route[T] {
	t, cores := l.task, l.task.run.runtime.cores
	t.run.exchangesMu.Lock()
	defer t.run.exchangesMu.Unlock()
	key := exchangeKey{l.edge, t.index % cores}
	x, ok := t.run.exchanges[key].(*exchange[T])
	if !ok {
		x = &exchange[T]{link: &link{task: t, edge: l.edge, to: l.to, ports: l.ports}}
		x.next = newRoute(x.link)
		x.wanted.Store(int64(x.next.size()))
		t.run.exchanges[key] = x
	}
	l.exchange = x
	return entrance[T]{l, x}
}

// entrance is one sender's end of an exchange.
type entrance[T any] struct {
	link *link
	to   *exchange[T]
}

func (e entrance[T]) size() int { return int(e.to.wanted.Load()) }

func (e entrance[T]) send(items []T, tags []uint32, from *origin) {
	e.link.sent.Add(int64(len(items)))
	x := e.to
	x.mu.Lock()
	defer x.mu.Unlock()
	x.bundle().add(from, tags[:len(items)]...)
	x.items = append(x.items, items...)
	x.bytes += len(items) * e.link.weight
	if len(x.items) >= min(e.size(), maxStaged) || x.bytes >= maxStagedBytes {
		x.route()
	} else if !x.due {
		x.due = true
		go x.flushSoon()
	}
}

// flushSoon flushes at once on an idle machine, and on a busy one after the senders that are ready to run.
func (x *exchange[T]) flushSoon() {
	runtime.Gosched()
	x.mu.Lock()
	defer x.mu.Unlock()
	x.due = false
	x.route()
}

func (x *exchange[T]) flush() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.route()
}

func (x *exchange[T]) route() {
	n := len(x.items)
	if n == 0 {
		return
	}
	x.link.weight, x.bytes = x.bytes/n, 0
	x.sendTo(x.next.send)
	x.wanted.Store(int64(x.next.size()))
}

// flushExchanges sends on what the task has left in exchanges.
func (t *Task) flushExchanges() {
	for _, l := range t.links {
		if l.exchange != nil {
			l.exchange.flush()
		}
	}
}
