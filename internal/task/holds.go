package task

import (
	"fmt"
	"slices"
	"sync"
	"time"
)

// youth is how long the holds of a batch may keep all of its messages from being acked.
const youth = time.Millisecond

// holds are the inputs that one task keeps open.
//
// A pin for each would cost several times as much as all else that a tuple needs. So the holds of one batch, its brood,
// share a reference to the batch's origin, and only those that are still open after their youth get pins.
type holds[In any] struct {
	task    *Task
	limit   int
	typ     *batchType[In]
	execute func(*batch[In], attempts)
	drained func() // called on the executor, when there may be nothing left to wait for

	// Only the executor touches these.
	brood  *brood[In] // of the batch that is being executed
	last   int        // the index in that batch of the latest input to be held
	fresh  int        // how many of the brood's holds are of that input
	spare  *slot[In]
	slab   slab[slot[In]]
	patrol *time.Timer

	mu      sync.Mutex
	free    *slot[In]
	young   []*brood[In] // oldest first
	armed   bool
	awaited bool
}

type brood[In any] struct {
	origin         *origin
	newest, oldest *slot[In] // nil once they have left
	taken, settled int
	sealed         time.Duration // when its batch was done; 0 until then
}

func (hs *holds[In]) take(in *batch[In], at int, tries attempts) Hold {
	t := hs.task
	storeRelease(&t.counts.holdsTaken, t.counts.holdsTaken+1)
	if t.held() > hs.limit {
		t.run.Abort(fmt.Errorf("%s holds more than %d inputs: call Done on each Held sooner, or raise engine.max-held", t, hs.limit))
	}
	s := hs.emptySlot()
	if hs.brood == nil {
		in.origin.retain()
		hs.brood, hs.fresh = &brood[In]{origin: in.origin, oldest: s}, 0
	}
	if at != hs.last {
		hs.last, hs.fresh = at, 0
	}
	b := hs.brood
	s.input, s.tries, s.brood, s.tag = in.items[at], tries, b, in.tags[at]
	s.next, b.newest = b.newest, s
	b.taken++
	hs.fresh++
	return Hold{s, s.use}
}

func (hs *holds[In]) emptySlot() *slot[In] {
	if hs.spare == nil && len(hs.slab.unused) == 0 {
		hs.mu.Lock()
		hs.spare, hs.free = hs.free, nil
		hs.mu.Unlock()
	}
	s := hs.spare
	if s == nil {
		s = hs.slab.next()
		s.owner = hs
	}
	hs.spare = s.next
	return s
}

// revoke ends the holds of a call that failed. Its input is still open, and is retried or dead-lettered as a whole.
func (hs *holds[In]) revoke(at int) {
	if hs.brood == nil || at != hs.last {
		return
	}
	hs.mu.Lock()
	defer hs.mu.Unlock()
	for s := hs.brood.newest; hs.fresh > 0; s, hs.fresh = s.next, hs.fresh-1 {
		if s.brood != nil {
			hs.vacate(s)
			hs.countClosed()
		}
	}
}

// seal ends the brood of the batch that is being executed.
func (hs *holds[In]) seal() {
	b := hs.brood
	if b == nil {
		return
	}
	hs.mu.Lock()
	defer hs.mu.Unlock()
	hs.brood, b.sealed = nil, hs.task.now()
	if b.settled == b.taken {
		hs.dissolve(b)
		return
	}
	hs.young = append(hs.young, b)
	if !hs.armed {
		hs.armed = true
		hs.task.run.runtime.pacer.arm(hs)
	}
}

// vacate settles the hold in s. The caller has the lock, as for the three methods that follow.
func (hs *holds[In]) vacate(s *slot[In]) {
	b, p := s.brood, s.pin
	s.use++
	s.input, s.brood, s.pin = *new(In), nil, nil
	if b == nil {
		s.next, hs.free = hs.free, s
		p.release()
	} else if b.settled++; b.sealed != 0 && b.settled == b.taken {
		hs.dissolve(b)
	}
}

// dissolve gives pins to those of a brood that are open, and lets the rest of its origin be acked.
func (hs *holds[In]) dissolve(b *brood[In]) {
	if b.settled == b.taken {
		b.oldest.next, hs.free = hs.free, b.newest
	} else {
		var next *slot[In]
		for s := b.newest; s != nil; s = next {
			if next = s.next; s.brood != nil {
				s.pin, s.brood = s.newPin(), nil
			} else {
				s.next, hs.free = hs.free, s
			}
		}
	}
	b.newest, b.oldest = nil, nil
	b.origin.release()
}

// dissolveUpTo dissolves the broods that were sealed by then.
func (hs *holds[In]) dissolveUpTo(then time.Duration) {
	hs.young = slices.DeleteFunc(hs.young, func(b *brood[In]) bool {
		if b.newest != nil && b.sealed <= then {
			hs.dissolve(b)
		}
		return b.newest == nil
	})
}

func (hs *holds[In]) countClosed() {
	t := hs.task
	if storeRelease(&t.counts.holdsClosed, t.counts.holdsClosed+1); t.held() == 0 {
		t.recovered(holding)
		if hs.awaited {
			t.Do(hs.drained)
		}
	}
}

func (hs *holds[In]) poll(now time.Duration) bool {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	hs.dissolveUpTo(now - youth)
	hs.armed = len(hs.young) > 0
	return hs.armed
}

// settle lets all be acked that isn't held.
func (hs *holds[In]) settle() {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	hs.dissolveUpTo(hs.task.now())
}

// await reports whether nothing is held. Otherwise drained is called when that changes, and the run fails if no hold is
// settled for as long as a drain may take, unless the task is waiting for room downstream.
func (hs *holds[In]) await() bool {
	t := hs.task
	if hs.patrol != nil {
		hs.patrol.Stop()
	}
	hs.mu.Lock()
	held, taken := t.held(), t.counts.holdsTaken
	hs.awaited = held > 0
	hs.mu.Unlock()
	if held == 0 {
		return true
	}
	period, blocked := t.settings().DrainTimeout+t.node.TickEvery, t.blocked()
	hs.patrol = time.AfterFunc(period, func() {
		t.Do(func() {
			// A goroutine that waits in EmitFrom has not forgotten its input.
			heldUp := t.sendingSince.Load() != 0 || t.blocked()-blocked > period/10
			if !heldUp && t.held() == held && t.counts.holdsTaken == taken {
				t.run.Abort(fmt.Errorf("%s still holds %d inputs after its input has ended: call Done or Fail on each Held, in Flush at the latest", t, held))
			}
			hs.drained()
		})
	})
	return false
}
