package task

import (
	"errors"
	"time"

	"github.com/upspout/upspout/fault"
)

// Hold is an input that a bolt keeps open. Any goroutine may settle it, and only the first settling counts.
// The zero Hold stands for no input.
type Hold struct {
	slot holdSlot
	use  uint64
}

// holdSlot is a slot with its type erased. Its methods do nothing once that use of it is settled.
type holdSlot interface {
	done(use uint64)
	fail(use uint64, err error)
	// anchor returns a pin on the input.
	anchor(use uint64) *pin
	// enter adds the input to a bundle, and reports whether it has.
	enter(use uint64, bundle *origin) bool
}

// Done lets the input be acked.
func (h Hold) Done() {
	if h.slot != nil {
		h.slot.done(h.use)
	}
}

// Fail treats the input as if Execute had returned err for it.
func (h Hold) Fail(err error) {
	if h.slot != nil {
		h.slot.fail(h.use, err)
	}
}

// enterHolds adds one entry to a bundle, which keeps count holds open.
func enterHolds(bundle *origin, count int, at func(i int) Hold) {
	if count == 1 {
		if h := at(0); h.slot == nil || !h.slot.enter(h.use, bundle) {
			bundle.addPin(nil)
		}
		return
	}
	parents := make([]*pin, 0, count)
	for i := range count {
		if h := at(i); h.slot != nil {
			if p := h.slot.anchor(h.use); p != nil {
				parents = append(parents, p)
			}
		}
	}
	bundle.addPin(join(parents))
}

// A slot is where one held input is kept. Slots are recycled, and a [Hold] names one use of one.
type slot[In any] struct {
	owner *holds[In]
	use   uint64    // rises when the hold is settled; the fields below are of this use only
	next  *slot[In] // in its brood, or among the free

	input In
	tries attempts
	brood *brood[In] // nil once the hold is settled, or has a pin
	tag   uint32     // in the brood's origin
	pin   *pin
}

// lock takes the owner's lock, unless that use is settled.
func (s *slot[In]) lock(use uint64) bool {
	s.owner.mu.Lock()
	if s.use != use {
		s.owner.mu.Unlock()
		return false
	}
	return true
}

func (s *slot[In]) newPin() *pin {
	if s.brood != nil {
		return s.brood.origin.pin(s.tag)
	}
	return s.pin.retain()
}

func (s *slot[In]) anchor(use uint64) *pin {
	if !s.lock(use) {
		return nil
	}
	defer s.owner.mu.Unlock()
	return s.newPin()
}

func (s *slot[In]) enter(use uint64, bundle *origin) bool {
	if !s.lock(use) {
		return false
	}
	if s.brood != nil {
		bundle.add(s.brood.origin, s.tag)
	} else {
		bundle.addPin(s.pin.retain())
	}
	s.owner.mu.Unlock()
	return true
}

func (s *slot[In]) done(use uint64) {
	if !s.lock(use) {
		return
	}
	hs := s.owner
	hs.task.endStreak(holding)
	hs.task.recovered(holding)
	hs.vacate(s)
	hs.countClosed()
	hs.mu.Unlock()
}

func (s *slot[In]) fail(use uint64, err error) {
	if !s.lock(use) {
		return
	}
	hs, t := s.owner, s.owner.task
	defer hs.mu.Unlock()
	if err == nil {
		err = errors.New("a held input failed with a nil error")
	}
	failed := failedHold[In]{s.input, s.tries, s.newPin(), err, t.now()}
	hs.vacate(s)
	t.counts.failedHolds.Add(1)
	t.Do(func() {
		failed.retry(hs)
		t.counts.failedHolds.Add(-1)
		hs.mu.Lock()
		hs.countClosed()
		hs.mu.Unlock()
		hs.drained()
	})
}

// A failedHold waits for its turn on the executor.
type failedHold[In any] struct {
	input In
	tries attempts
	pin   *pin
	err   error
	at    time.Duration
}

// retry executes the input again, or gives it up. The backoff runs from the failure, so that the waits of inputs that
// failed together overlap.
func (f *failedHold[In]) retry(hs *holds[In]) {
	t := hs.task
	patience := t.tripped(holding) && !fault.IsRejected(f.err)
	if !f.tries.again(t, f.err, patience) {
		t.giveUp(holding, payloadOf(f.input), f.pin, f.err, f.tries)
		return
	}
	t.failed(holding, f.err, patience)
	if sleep(t.run.ctx, f.at+t.backoff(f.err, f.tries.failed)-t.now()) {
		from := newOrigin(f.pin)
		again := hs.typ.copyOf([]In{f.input}, []uint32{0}, from)
		from.release()
		hs.execute(again, f.tries)
	}
}
