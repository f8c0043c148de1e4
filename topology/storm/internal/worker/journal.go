package worker

import (
	"slices"
	"sync"
	"time"

	"github.com/upspout/upspout/internal/task"
)

// A root's id is its journal's index, then a bit for a ping, then a number.
const (
	journalShift = 44
	pingBit      = 1 << (journalShift - 1)
)

const (
	// A journal keeps acked batches behind a gap up to keptWindows of its link's largest window, or keptBytes.
	keptWindows = 4
	keptBytes   = 64 << 20
	// replayDelay lets the failures of one timeout arrive together.
	replayDelay = 100 * time.Millisecond
)

// A journal is the [task.Port] of a spout. It keeps what its link has sent until Storm acks it, since Storm never
// replays. The spout is acked only up to the first gap, and a failure resends all from the failed batch on: that way
// a key's last value is still the last to arrive.
//
// The link's mutex guards it. The methods that a link calls accept a nil journal, which is a bolt's.
type journal struct {
	*link
	index uint64

	transmitting sync.Mutex
	entries      []*entry
	unsent       int    // how many of the last entries wait to be sent
	busy         bool   // an entry is being sent
	behindGap    amount // the acked entries
	roots        map[uint64]*attempt
	lastRoot     uint64
	pings        int // in flight
}

type entry struct {
	batch   task.Batch
	size    amount
	attempt *attempt // nil while it waits to be sent
}

// An attempt is one sending of an entry.
type attempt struct {
	entry *entry
	began time.Time
	open  int // its roots, and one more until all are emitted
}

func (e *entry) acked() bool { return e.attempt != nil && e.attempt.open == 0 }

func (j *journal) Push(b task.Batch) {
	j.mu.Lock()
	j.awaitGap()
	j.entries = append(j.entries, &entry{batch: b})
	j.unsent++
	j.mu.Unlock()
	j.transmit()
}

// awaitGap bounds what is kept behind a gap. A gap that is older than any timeout is no loss but an input that is held
// or stalled, as is any gap if there is only one worker. The spout is then acked past it.
func (j *journal) awaitGap() {
	for (j.behindGap.tuples > keptWindows*j.window.ceiling || j.behindGap.bytes > keptBytes) && !j.over() {
		gap := j.entries[0].attempt
		if gap != nil && (j.worker.layout.alone() || time.Since(gap.began) > j.worker.longestTimeout()) {
			j.entries = slices.DeleteFunc(j.entries, j.releaseIfAcked)
		} else {
			j.changed.Wait()
		}
	}
}

func (j *journal) releaseIfAcked(e *entry) bool {
	if !e.acked() {
		return false
	}
	j.behindGap = j.behindGap.minus(e.size)
	e.batch.Release()
	return true
}

// transmit sends the entries that wait.
func (j *journal) transmit() {
	j.transmitting.Lock()
	defer j.transmitting.Unlock()
	j.mu.Lock()
	defer j.mu.Unlock()
	for j.unsent > 0 {
		e := j.entries[len(j.entries)-j.unsent]
		a := &attempt{entry: e, began: time.Now(), open: 1}
		e.attempt, j.busy = a, true
		j.unsent--
		j.mu.Unlock()
		size, ok := j.send(a)
		j.mu.Lock()
		if !ok {
			return
		}
		e.size, j.busy = size, false
		j.closeRoot(a)
	}
	j.announce()
}

func (j *journal) send(a *attempt) (amount, bool) {
	if j.local {
		return j.hand(a.entry.batch.Copy(), a)
	}
	return j.encode(a.entry.batch, a)
}

// track returns the id of a new root of a.
func (j *journal) track(a *attempt) uint64 {
	if j == nil {
		return 0
	}
	a.open++
	j.lastRoot++
	id := j.index<<journalShift | j.lastRoot
	j.roots[id] = a
	return id
}

// trackPing returns the id of a ping. A spout can have no input, so it is answered by the ack.
func (j *journal) trackPing(number uint64) uint64 {
	if j == nil {
		return 0
	}
	j.pings++
	return j.index<<journalShift | pingBit | number
}

// mayPingAgain is false while Storm tracks a ping, and so will say if it is lost.
func (j *journal) mayPingAgain() bool { return j == nil || j.pings == 0 }

func (j *journal) idle() bool { return j == nil || j.unsent == 0 && !j.busy }

// settled takes Storm's word on a root.
func (j *journal) settled(id uint64, acked bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	defer j.changed.Broadcast()
	if id&pingBit != 0 {
		if j.pings--; acked {
			j.window.answer(id & (pingBit - 1))
		}
		return
	}
	a := j.roots[id]
	delete(j.roots, id)
	switch {
	case a == nil || a != a.entry.attempt: // it has been superseded
	case acked:
		j.closeRoot(a)
	default:
		j.rewind(a.entry)
	}
}

func (j *journal) closeRoot(a *attempt) {
	if a.open--; a.open > 0 || a != a.entry.attempt {
		return
	}
	j.behindGap = j.behindGap.plus(a.entry.size)
	for len(j.entries) > 0 && j.releaseIfAcked(j.entries[0]) {
		j.entries[0] = nil
		j.entries = j.entries[1:]
	}
}

// rewind forgets what has become of the entries from failed on, and has them sent again.
func (j *journal) rewind(failed *entry) {
	again := j.entries[slices.Index(j.entries, failed):]
	for _, e := range again {
		if e.acked() {
			j.behindGap = j.behindGap.minus(e.size)
		}
		e.attempt = nil
	}
	j.worker.replayed(j.sender, len(again)-j.unsent)
	j.unsent = len(again)
	time.AfterFunc(replayDelay, j.transmit)
}
