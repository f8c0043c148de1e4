package worker

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/topology/storm/internal/bridge"
)

// An inbox passes what Storm delivers on to one bolt or sink. It never blocks: the senders' windows bound its queue.
// Only the goroutine that reads frames calls it.
type inbox struct {
	worker *worker
	task   *task.Task
	id     int32
	inlets map[route]*inlet
	marks  map[messageKind]int // how many inlets rest on each mark
}

// An inlet is the receiving end of a route.
type inlet struct {
	start   int64 // of the sender's process
	heardAt time.Time
	resting messageKind
	ping    *atomic.Uint64 // the number of the last ping, until it is answered
}

func (w *worker) newInbox(t *task.Task, id int32) *inbox {
	in := &inbox{worker: w, task: t, id: id, inlets: map[route]*inlet{}, marks: map[messageKind]int{}}
	for edge, input := range t.Node().Inputs {
		for _, from := range w.layout.tasks[input.From] {
			in.inlets[route{from, id, uint32(edge)}] = &inlet{}
		}
	}
	in.marks[0] = len(in.inlets)
	return in
}

func (in *inbox) receive(from int32, input uint64, m message) error {
	ack := func() { in.settle(bridge.Ack, input) }
	if m.kind == pong {
		if l := in.worker.links[route{in.id, from, m.edge}]; l != nil && m.start == in.worker.start {
			l.answered(m.number)
		}
		ack()
		return nil
	}
	inlet := in.inlets[route{from, in.id, m.edge}]
	if inlet == nil {
		return fmt.Errorf("%s got a tuple from task %d, to which it does not subscribe", in.task, from)
	}
	if !in.admit(inlet, m.start) {
		in.settle(bridge.Fail, input)
		return nil
	}
	switch m.kind {
	case encodedBatch:
		in.rest(inlet, 0)
		return in.task.DeliverEncoded(m.tuples, input, ack)
	case handedBatch:
		h, ok := in.worker.handles.take(m.number)
		if !ok || m.start != in.worker.start {
			return fmt.Errorf("%s got the handle of a batch that is not in this worker", in.task)
		}
		in.rest(inlet, 0)
		h.batch.Adopt(input, ack)
		in.task.Deliver(h.batch)
		in.task.Do(func() { h.link.answered(h.mark) })
	case ping:
		in.answer(inlet, from, m, ack)
	default:
		in.rest(inlet, m.kind)
		ack()
	}
	return nil
}

func (in *inbox) settle(how bridge.Kind, input uint64) {
	in.worker.out.send(bridge.Frame{Kind: how, Task: in.id, ID: input})
}

// admit reports false for a sender that has been replaced: its worker may live on for some seconds.
// A later start that has long been silent no longer counts, since it may come from a clock that was ahead.
func (in *inbox) admit(inlet *inlet, start int64) bool {
	now := time.Now()
	if start < inlet.start && now.Sub(inlet.heardAt) < in.worker.longestTimeout() {
		return false
	}
	if start != inlet.start {
		inlet.start, inlet.ping = start, new(atomic.Uint64)
		in.rest(inlet, 0)
	}
	inlet.heardAt = now
	return true
}

// answer has a ping answered when the task reaches it, whether or not the task holds what came before.
func (in *inbox) answer(inlet *inlet, from int32, m message, ack func()) {
	if in.worker.layout.isSpout[from] {
		in.task.Do(ack)
		return
	}
	ack()
	queued := inlet.ping
	if queued.Swap(m.number) == m.number {
		return
	}
	m.kind, m.tuples = pong, nil
	in.task.Do(func() {
		queued.CompareAndSwap(m.number, 0)
		in.worker.out.send(bridge.Frame{Kind: bridge.Signal, Task: in.id, Peer: from, Payload: m.append(nil)})
	})
}

// rest notes a sender's mark, or with 0 that it is sending, and acts once all senders rest.
func (in *inbox) rest(inlet *inlet, mark messageKind) {
	if mark == inlet.resting {
		return
	}
	in.marks[inlet.resting]--
	in.marks[mark]++
	inlet.resting = mark
	switch {
	case in.marks[0] > 0:
	case in.marks[pauseMark] > 0:
		in.task.Hurry(func() { in.worker.rest(in.task, pauseMark) })
	default:
		in.task.End()
	}
}
