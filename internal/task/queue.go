package task

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// batchesPerWindow is how many batches of the preferred size fill a queue.
	batchesPerWindow = 8
	// crowdedQueue is how far a queue shrinks for being one of many.
	crowdedQueue = 256
	// smallBatch is the size up to which copying a batch costs less than handling it.
	smallBatch = 128
)

// work is a batch for a task, or a call to make in its turn.
type work struct {
	task  *Task
	batch Batch
	call  func()
}

// A queue is the input of one executor.
//
// Its bound follows the executor's speed, so that it holds about one horizon of work. A fast bolt thus gets large
// batches, and a slow one has little waiting, which keeps latency low and a drain short. A second bound counts bytes.
type queue struct {
	horizon        time.Duration
	floor, ceiling int
	maxBytes       int
	window         atomic.Int64 // the bound, in tuples
	tuples, took   float64      // recent work, by which the window is set
	proven         int          // caps the window by all work so far, since a few quick tuples prove little

	mu     sync.Mutex
	ready  sync.Cond
	room   sync.Cond
	items  []work
	head   int
	queued int // tuples
	bytes  int
	woken  bool
	closed bool
}

func (q *queue) init(node *Node, runtime *Runtime) {
	settings := &runtime.Settings
	size := settings.QueueSize
	if node.Kind == KindBolt && node.Executors > 2*runtime.cores {
		// Executors that have to take turns on the cores gain nothing from long queues, which only outgrow the caches.
		size = max(size/node.Executors*2*runtime.cores, min(size, crowdedQueue))
	}
	q.maxBytes = max(settings.QueueMegabytes<<20/node.Executors, 1)
	q.ready.L, q.room.L = &q.mu, &q.mu
	first := 2 * batchesPerWindow
	q.horizon, q.floor, q.proven = 100*time.Millisecond, batchesPerWindow, first
	if node.Kind == KindSink {
		first, q.horizon, q.proven = firstWrite, time.Second, 1024
	}
	if node.BatchSize > 0 {
		q.floor = max(node.BatchSize, batchesPerWindow)
		first = 2 * min(q.floor, size)
		q.proven = first
	}
	q.ceiling = size
	q.setWindow(first)
}

func (q *queue) setWindow(tuples int) {
	if window := int64(min(max(tuples, q.floor), q.ceiling)); window != q.window.Load() {
		q.window.Store(window)
	}
}

// measure is called by the executor, after it has done some tuples. The window becomes at most limit.
func (q *queue) measure(tuples, bytes int, took time.Duration, limit int) {
	limit = min(limit, q.maxBytes/(bytes/tuples+1))
	q.tuples += float64(tuples)
	q.took += float64(took + 1)
	perHorizon := q.tuples * float64(q.horizon) / q.took
	q.proven = min(q.proven+2*tuples, q.ceiling)
	q.setWindow(int(min(perHorizon, float64(min(q.proven, limit)))))
	if q.took > float64(q.horizon) {
		q.tuples, q.took = perHorizon/2, float64(q.horizon)/2
	}
}

// filled reports whether what is queued, that many times over, reaches a bound.
func (q *queue) filled(times int) bool {
	return q.queued*times >= int(q.window.Load()) || q.bytes*times >= q.maxBytes
}

// push adds work, with wait only once there is room.
func (q *queue) push(w work, wait bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for wait && !q.closed && q.filled(1) {
		q.room.Wait()
	}
	if q.closed {
		return
	}
	if w.batch != nil {
		q.queued, q.bytes = q.queued+w.batch.Len(), q.bytes+w.batch.Bytes()
	}
	if !q.merge(w) {
		if q.head > len(q.items)/2 {
			q.items, q.head = slices.Delete(q.items, 0, q.head), 0
		}
		q.items = append(q.items, w)
		q.ready.Signal()
	}
	if !q.filled(1) {
		q.room.Signal()
	}
}

// merge adds a small batch to the last one queued, if it can. Between many tasks and many tasks, batches would
// otherwise shrink to single tuples.
func (q *queue) merge(w work) bool {
	if w.batch == nil || q.head == len(q.items) || w.batch.Len() > smallBatch {
		return false
	}
	last := q.items[len(q.items)-1]
	return last.task == w.task && last.batch != nil && last.batch.Len() < w.task.BatchSize() && last.batch.Bytes() < q.maxBytes/batchesPerWindow && last.batch.absorb(w.batch)
}

// pop returns the oldest work. With wait, it reports false only when woken or closed.
func (q *queue) pop(wait bool) (work, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for wait && q.head == len(q.items) && !q.woken && !q.closed {
		q.ready.Wait()
	}
	if q.head == len(q.items) || q.closed {
		q.woken = q.woken && !wait
		return work{}, false
	}
	w := q.items[q.head]
	q.items[q.head] = work{}
	q.head++
	if w.batch != nil {
		q.queued, q.bytes = q.queued-w.batch.Len(), q.bytes-w.batch.Bytes()
	}
	// Senders are woken only at half, so that they and the executor each get a long turn.
	if !q.filled(2) {
		q.room.Signal()
	}
	return w, true
}

func (q *queue) wake() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.woken = true
	q.ready.Signal()
}

func (q *queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.ready.Broadcast()
	q.room.Broadcast()
}

func (q *queue) length() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.queued
}

// Push queues a batch for a bolt or sink, once there is room. With [Task.BatchSize] and [Task.Local] it makes a task
// the [Port] to itself.
func (t *Task) Push(b Batch) { t.executor.queue.push(work{task: t, batch: b}, true) }

// BatchSize is the size of batch that suits the task's present speed.
func (t *Task) BatchSize() int {
	return max(int(t.executor.queue.window.Load())/batchesPerWindow/len(t.executor.tasks), 1)
}

// Local reports true.
func (t *Task) Local() bool { return true }

// Deliver queues a batch without waiting, for an engine that has back pressure of its own.
func (t *Task) Deliver(b Batch) { t.executor.queue.push(work{task: t, batch: b}, false) }

// Do has a bolt's or sink's executor call f after all that was queued before. It does not wait.
func (t *Task) Do(f func()) { t.executor.queue.push(work{task: t, call: f}, false) }

// Hurry has a bolt or sink pass on what waits in it, after all that was queued before, and then calls done.
func (t *Task) Hurry(done func()) {
	t.Do(func() {
		t.runner.settle()
		done()
	})
}

// End tells a bolt or sink that its input ends with what has been queued. It flushes, and once it holds nothing the
// engine's Finished is called. End may be called again, also after more input; it flushes again only if there was some.
func (t *Task) End() {
	t.inputEnded.Store(true)
	t.Do(func() { t.runner.(consumer).end() })
}
