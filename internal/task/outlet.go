package task

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/upspout/upspout/internal/weigh"
)

const (
	// maxStaged bounds an outlet, and so any batch.
	maxStaged = 1 << 16
	// maxStagedBytes bounds it too, by the size of the tuples that it has lately sent.
	maxStagedBytes = 4 << 20
	// sparse is the pause after which a spout's tuple is sent at once, since no other is likely to join it.
	sparse = 100 * time.Microsecond
)

// Outlet collects what one task emits, and sends it along the task's routes a batch at a time.
//
// The task's goroutine appends without a lock and publishes how far it has got. Whoever holds mu sends what has been
// published: the task when the outlet is full or its input is used up, and the pacer when the task is held up.
type Outlet[T any] struct {
	items []T
	tags  []uint32
	ids   []uint64 // only of a spout
	n     int32    // of items, those in use: only the task's goroutine stores it, and only it may load it plainly
	tag   uint32   // of the input that is being executed
	laps  int      // how often n has gone back to 0

	limit word // the n at which the task must call attend; 0 while the pacer isn't watching

	task  *Task
	acker *acker      // only of a spout
	hold  func() Hold // only of a bolt

	mu     sync.Mutex
	routes []route[T]
	origin *origin // of the input that is being executed
	sent   int
	sentAt time.Duration
	armed  bool
	weight int // about how many bytes the tuples that it last sent take, each

	joined joined[T] // emitted before any of items[sent:]
}

func (o *Outlet[T]) init(t *Task) {
	o.task, o.routes = t, routesOf[T](t)
	o.resize()
}

// Emit adds a tuple that descends from the input that is being executed.
func (o *Outlet[T]) Emit(value T) {
	n := o.n
	o.items[n], o.tags[n] = value, o.tag
	if storeRelease(&o.n, n+1); n+1 >= o.limit.Load() {
		o.attend()
	}
}

// EmitMessage adds a spout's tuple.
func (o *Outlet[T]) EmitMessage(value T, id uint64) {
	n := o.n
	o.items[n], o.ids[n] = value, id
	if storeRelease(&o.n, n+1); n+1 >= o.limit.Load() {
		o.attend()
	}
}

func (o *Outlet[T]) published() int { return int(atomic.LoadInt32(&o.n)) }

// Hold keeps the input that is being executed open. It returns the zero Hold where there is no input.
func (o *Outlet[T]) Hold() Hold { return o.hold() }

// Reject makes a dead letter of a spout's undecodable input, and acks id once it is stored.
func (o *Outlet[T]) Reject(input string, id uint64, err error) {
	t := o.task
	o.laps++ // a call that only rejects is not idle
	t.counts.rejected.Add(1)
	t.bury(payload{text: input}, newPin(id, fate{acker: o.acker, born: t.now()}), err, 1)
}

func (o *Outlet[T]) attend() {
	o.mu.Lock()
	defer o.mu.Unlock()
	eager := !o.armed && o.acker != nil && o.task.now()-o.sentAt > sparse
	if full := int(o.n) == len(o.items) || o.overweight(); full || eager {
		o.send()
		o.rewind()
		if full {
			o.resize()
		}
	}
	if !eager {
		o.arm()
	}
}

func (o *Outlet[T]) arm() {
	if limit := int32(len(o.items)); o.limit.Load() != limit {
		o.limit.Store(limit)
	}
	if !o.armed {
		o.armed = true
		o.task.run.runtime.pacer.arm(o)
	}
}

// flush sends all that waits, and makes next the origin of what follows. Only the task's goroutine calls it.
func (o *Outlet[T]) flush(next *origin) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.waiting() {
		o.send()
	}
	o.rewind()
	o.origin = next
}

// nudge sends all that has been published. Any goroutine may call it.
func (o *Outlet[T]) nudge() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.send()
	o.task.flushExchanges()
}

func (o *Outlet[T]) waiting() bool { return o.published() > o.sent || len(o.joined.items) > 0 }

func (o *Outlet[T]) rewind() {
	if o.n > 0 {
		clear(o.items[:o.n])
		o.n, o.sent = 0, 0
		o.laps++
	}
}

// resize fits the empty outlet to what its slowest route wants at a time. It grows by steps, so that a task which
// emits little takes little memory.
func (o *Outlet[T]) resize() {
	size := min(max(4*len(o.items), 16), o.wanted())
	if len(o.routes) == 0 {
		size = min(size, 1024)
	}
	o.items = slices.Grow(o.items[:0], size)[:size]
	o.tags = countUp(o.tags, size)
	if o.acker != nil {
		o.ids = slices.Grow(o.ids[:0], size)[:size]
	}
}

// wanted is how many tuples the slowest route wants at a time.
func (o *Outlet[T]) wanted() int {
	size := min(maxStaged, o.fitting())
	for _, r := range o.routes {
		size = min(size, max(r.size(), 1))
	}
	return size
}

// weigh takes one tuple as a sample of those that are about to be sent.
func (o *Outlet[T]) weigh(sample *T) {
	o.weight = weigh.Value(sample)
	for _, l := range o.task.links {
		l.weight = o.weight
	}
	if o.overweight() {
		o.limit.Store(0) // or the task would fill the outlet while this waits for room
	}
}

// fitting is how many tuples make maxStagedBytes.
func (o *Outlet[T]) fitting() int { return maxStagedBytes/(o.weight+1) + 1 }

func (o *Outlet[T]) overweight() bool { return len(o.items) > 2*o.fitting() }

// room is about how many emitted tuples fill the queues of the slowest subscriber.
func (o *Outlet[T]) room() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.wanted() * batchesPerWindow
}

func (o *Outlet[T]) poll(now time.Duration) bool {
	if !o.mu.TryLock() {
		return true
	}
	quiet := now-o.sentAt > linger
	if quiet && o.waiting() {
		go func() {
			defer o.mu.Unlock()
			o.send()
		}()
		return true
	}
	defer o.mu.Unlock()
	// Watching ends in two polls. After the first, the task's next Emit calls attend; the second finds the tuple of
	// an Emit that was under way during the first.
	if quiet && o.limit.Swap(0) == 0 {
		o.armed = false
	}
	return o.armed
}

func (o *Outlet[T]) send() {
	t := o.task
	start := t.now()
	t.sendingSince.Store(int64(start))
	if len(o.joined.items) > 0 {
		o.joined.sendTo(o.route)
	}
	if first, end := o.sent, o.published(); first < end {
		o.sent = end
		if o.acker == nil {
			o.route(o.items[first:end], o.tags[first:end], o.origin)
		} else {
			from := newSpoutOrigin(o.acker, o.ids[first:end], start)
			o.route(o.items[first:end], o.tags[:end-first], from)
			from.release()
		}
	}
	o.sentAt = t.now()
	t.counts.blocked.Add(int64(o.sentAt - start))
	t.progress.Store(int64(o.sentAt))
	t.sendingSince.Store(0)
}

func (o *Outlet[T]) route(items []T, tags []uint32, from *origin) {
	o.task.counts.emitted.Add(int64(len(items)))
	o.weigh(&items[len(items)-1])
	for _, r := range o.routes {
		r.send(items, tags, from)
	}
}
