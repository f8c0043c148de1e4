package worker

import (
	"sync"

	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/topology/storm/internal/bridge"
)

// partBytes is the size at which a batch for another worker is split.
const partBytes = 128 << 10

// A route names a link.
type route struct {
	from, to int32  // Storm's task ids
	edge     uint32 // among the target's inputs
}

// A link is the sending end of a route. A bolt's link is its [task.Port].
type link struct {
	route
	worker  *worker
	sender  *task.Task
	local   bool
	journal *journal // only of a spout

	// Only the one that is transmitting touches these.
	encoded []byte
	anchors []uint64

	mu      sync.Mutex
	changed sync.Cond
	window  window
	waiting bool        // for the window
	resting messageKind // the mark that describes the sender, or 0
	payload [messageHeader]byte
}

func (l *link) BatchSize() int { return l.window.batchSize() }

func (l *link) Local() bool { return l.local }

func (l *link) Push(b task.Batch) {
	l.mu.Lock()
	l.resting = 0
	l.mu.Unlock()
	l.anchors = b.Anchors(l.anchors[:0])
	// A batch that has not all left is never released, since that would ack its inputs.
	if l.local {
		l.hand(b, nil)
	} else if _, ok := l.encode(b, nil); ok {
		b.Release()
	}
}

// hand gives b itself to a task in this worker. It reports false if the run ended first.
func (l *link) hand(b task.Batch, as *attempt) (amount, bool) {
	size := amount{int64(b.Len()), int64(b.Bytes())}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.awaitRoom() {
		return size, false
	}
	l.window.add(size)
	handle := l.worker.handles.put(handed{b, l, l.window.mark()})
	l.emit(bridge.Batch, l.journal.track(as), l.message(handedBatch, handle).append(l.payload[:0]))
	return size, true
}

// encode sends b's tuples to another worker, in parts. It reports false if the run ended first.
func (l *link) encode(b task.Batch, as *attempt) (size amount, ok bool) {
	for from := 0; from < b.Len(); {
		data, next, err := b.Encode(l.message(encodedBatch, 0).append(l.encoded[:0]), from, partBytes)
		if cap(data) <= 4*partBytes {
			l.encoded = data
		}
		if part := (amount{int64(next - from), int64(len(data))}); part.tuples > 0 {
			if size = size.plus(part); !l.sendPart(data, part, as) {
				return size, false
			}
		}
		if from = next; err != nil {
			l.sender.Unsendable(b, from, err)
			from++
		}
	}
	return size, true
}

func (l *link) sendPart(data []byte, size amount, as *attempt) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.awaitRoom() {
		return false
	}
	l.emit(bridge.Batch, l.journal.track(as), data)
	if l.window.add(size) {
		l.ping()
	}
	return true
}

func (l *link) awaitRoom() bool {
	for l.window.full() && !l.over() {
		if l.window.sent != l.window.marked {
			l.ping()
		}
		l.waiting = true
		l.changed.Wait()
		l.waiting = false
	}
	return !l.over()
}

func (l *link) over() bool { return l.worker.run.Context().Err() != nil }

func (l *link) message(kind messageKind, number uint64) message {
	return message{kind: kind, edge: l.edge, start: l.worker.start, number: number}
}

func (l *link) emit(stream bridge.Kind, id uint64, payload []byte) {
	frame := bridge.Frame{Kind: stream, Task: l.from, Peer: l.to, ID: id, Payload: payload}
	if stream == bridge.Batch {
		frame.Anchors = l.anchors
	}
	l.worker.out.send(frame)
}

func (l *link) ping() {
	number := l.window.mark()
	l.emit(bridge.Signal, l.journal.trackPing(number), l.message(ping, number).append(l.payload[:0]))
}

// answered is called when the target has got as far as a mark.
func (l *link) answered(number uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.window.answer(number)
	l.changed.Broadcast()
}

// rest tells the target that the sender has paused or ended; 0 undoes a pause.
func (l *link) rest(mark messageKind) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.resting != endMark {
		l.resting = mark
	}
	l.announce()
}

// announce sends the sender's mark, if it has one and nothing waits to be sent.
func (l *link) announce() {
	if l.resting != 0 && l.journal.idle() {
		l.emit(bridge.Signal, 0, l.message(l.resting, 0).append(l.payload[:0]))
	}
}

// repeat is called periodically, and says again what a restarted target may have missed.
func (l *link) repeat() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.local && l.resting == endMark {
		l.announce()
	}
	if !l.local && l.waiting && l.journal.mayPingAgain() {
		l.ping()
	}
	l.changed.Broadcast()
}

// handed is a batch whose handle is on its way through Storm.
type handed struct {
	batch task.Batch
	link  *link
	mark  uint64
}

type handles struct {
	mu      sync.Mutex
	last    uint64
	waiting map[uint64]handed
}

func (h *handles) put(batch handed) uint64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.last++
	h.waiting[h.last] = batch
	return h.last
}

func (h *handles) take(handle uint64) (handed, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	batch, ok := h.waiting[handle]
	delete(h.waiting, handle)
	return batch, ok
}
