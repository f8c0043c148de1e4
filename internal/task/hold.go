package task

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/upspout/upspout/fault"
)

// Hold is an input that a bolt keeps open. Any goroutine may settle it, and only the first settling counts.
type Hold interface {
	Done()
	// Fail treats the input as if Execute had returned err for it.
	Fail(err error)
	// anchor returns one more count of the input's pin, or nil.
	anchor() *pin
}

// holds are the inputs that one task keeps open.
type holds[In any] struct {
	task    *Task
	typ     *batchType[In]
	execute func(*batch[In], attempts)
	drained func() // called on the executor, when there may be nothing left to wait for

	fresh   []*hold[In] // taken by the latest call that took any
	freshAt int

	slab slab[hold[In]]

	awaited atomic.Bool
	taken   int64
	patrol  *time.Timer
}

type hold[In any] struct {
	owner   *holds[In]
	pin     *pin
	input   In
	tries   attempts
	settled atomic.Bool
}

func (hs *holds[In]) take(in *batch[In], at int, tries attempts) Hold {
	t := hs.task
	if limit := t.settings().MaxHeld; t.counts.held.Add(1) > int64(limit) {
		t.run.Abort(fmt.Errorf("%s holds more than %d inputs: call Done on each Held sooner, or raise engine.max-held", t, limit))
	}
	if at != hs.freshAt {
		hs.forget()
	}
	h := hs.slab.next()
	h.owner, h.pin, h.input, h.tries = hs, in.origin.pin(in.tags[at]), in.items[at], tries
	hs.fresh, hs.freshAt = append(hs.fresh, h), at
	hs.taken++
	return h
}

func (hs *holds[In]) forget() {
	clear(hs.fresh)
	hs.fresh = hs.fresh[:0]
}

// revoke ends the holds of a call that failed. Its input is still open, and is retried or dead-lettered as a whole.
func (hs *holds[In]) revoke(at int) {
	if at == hs.freshAt {
		for _, h := range hs.fresh {
			if !h.settled.Swap(true) {
				h.close()
			}
		}
	}
	hs.forget()
}

// await reports whether nothing is held. Otherwise drained is called when that changes, and the run fails if no hold is
// settled for as long as a drain may take, unless the task is waiting for room downstream.
func (hs *holds[In]) await() bool {
	t := hs.task
	hs.awaited.Store(true)
	if hs.patrol != nil {
		hs.patrol.Stop()
	}
	held, taken := t.counts.held.Load(), hs.taken
	if held == 0 {
		hs.awaited.Store(false)
		return true
	}
	period, blocked := t.settings().DrainTimeout+t.node.TickEvery, t.blocked()
	hs.patrol = time.AfterFunc(period, func() {
		t.Do(func() {
			// A goroutine that waits in EmitFrom has not forgotten its input.
			heldUp := t.sendingSince.Load() != 0 || t.blocked()-blocked > period/10
			if !heldUp && t.counts.held.Load() == held && hs.taken == taken {
				t.run.Abort(fmt.Errorf("%s still holds %d inputs after its input has ended: call Done or Fail on each Held, in Flush at the latest", t, held))
			}
			hs.drained()
		})
	})
	return false
}

func (h *hold[In]) anchor() *pin { return h.pin.retain() }

// pinHolds returns a pin that keeps count holds open.
func pinHolds(count int, at func(i int) Hold) *pin {
	var parents []*pin
	for i := range count {
		h := at(i)
		if h == nil {
			continue
		}
		if p := h.anchor(); count == 1 {
			return p
		} else if p != nil {
			parents = append(slices.Grow(parents, count-i), p)
		}
	}
	return join(parents)
}

func (h *hold[In]) Done() {
	if !h.settled.Swap(true) {
		h.owner.task.endStreak(holding)
		h.owner.task.recovered(holding)
		h.close()
	}
}

func (h *hold[In]) close() {
	hs := h.owner
	h.input = *new(In) // or its neighbours in the slab would keep it
	h.pin.release()
	if hs.task.counts.held.Add(-1) == 0 {
		hs.task.recovered(holding)
		if hs.awaited.Load() {
			hs.task.Do(hs.drained)
		}
	}
}

func (h *hold[In]) Fail(err error) {
	if h.settled.Swap(true) {
		return
	}
	if err == nil {
		err = errors.New("a held input failed with a nil error")
	}
	t := h.owner.task
	failedAt := t.now()
	t.counts.failedHolds.Add(1)
	t.Do(func() {
		h.retry(err, failedAt)
		t.counts.failedHolds.Add(-1)
		h.close()
		h.owner.drained()
	})
}

// retry executes the input again, or gives it up. The backoff runs from the failure, so that the waits of inputs that
// failed together overlap.
func (h *hold[In]) retry(err error, failedAt time.Duration) {
	t := h.owner.task
	patience := t.tripped(holding) && !fault.IsRejected(err)
	if !h.tries.again(t, err, patience) {
		t.giveUp(holding, payloadOf(h.input), h.pin.retain(), err, h.tries)
		return
	}
	t.failed(holding, err, patience)
	from := newOrigin(h.pin.retain())
	if sleep(t.run.ctx, failedAt+t.backoff(err, h.tries.failed)-t.now()) {
		again := h.owner.typ.copyOf([]In{h.input}, []uint32{0}, from)
		from.release()
		h.owner.execute(again, h.tries)
	}
}
