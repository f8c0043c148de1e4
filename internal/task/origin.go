package task

import (
	"sort"
	"sync"
	"sync/atomic"
	"time"
)

// An origin says what the tuples of a batch descend from. It has entries, and each tuple's tag is an index into them.
//
// Whatever carries tuples of an origin holds one reference to all of it, so the usual cost of tracking is a few atomic
// operations per batch. A tuple that may outlast its batch (it is held, retried or dead-lettered) takes a [pin] on its
// own entry, and the other entries are done without it.
type origin struct {
	refs atomic.Int32

	// A spout's origin has an entry for each id, and makes pins when they are asked for.
	acker *acker
	ids   []uint64
	born  time.Duration
	mu    sync.Mutex
	fate  *fate // of its pins
	slab  slab[pin]

	// A bundle has entries that stand for those of other origins, or for its own pins.
	tags  []uint32
	parts []part

	// Any other origin has a pin for each entry from the start; nil stands for a tuple that nobody tracks.
	// With only one, all tags mean that one.
	pins []*pin
}

// A part is the entries of a bundle, up to end, that are of one origin.
type part struct {
	origin *origin // the bundle itself, for its own pins
	end    int
}

var origins = sync.Pool{New: func() any { return new(origin) }}

// newOrigin takes over one count of each pin.
func newOrigin(pins ...*pin) *origin {
	o := origins.Get().(*origin)
	o.pins = append(o.pins, pins...)
	o.refs.Store(1)
	return o
}

func newSpoutOrigin(acker *acker, ids []uint64, born time.Duration) *origin {
	o := newOrigin()
	o.acker, o.ids, o.born = acker, append(o.ids[:0], ids...), born
	return o
}

// add gives a bundle that is not yet shared an entry for each tag of from.
func (o *origin) add(from *origin, tags ...uint32) {
	if len(tags) == 1 { // as for each hold, where a copy would cost a call
		o.tags = append(o.tags, tags[0])
	} else {
		o.tags = append(o.tags, tags...)
	}
	if last := len(o.parts) - 1; last >= 0 && o.parts[last].origin == from {
		o.parts[last].end = len(o.tags)
		return
	}
	if from != o {
		from.retain()
	}
	o.parts = append(o.parts, part{from, len(o.tags)})
}

// addPin is like add, and takes over one count of p.
func (o *origin) addPin(p *pin) {
	o.add(o, uint32(len(o.pins)))
	o.pins = append(o.pins, p)
}

func (o *origin) retain() {
	if o != nil {
		o.refs.Add(1)
	}
}

func (o *origin) release() {
	if o == nil || o.refs.Add(-1) > 0 {
		return
	}
	if o.acker != nil {
		o.acker.add(o.born, o.releasePinned()...)
	} else {
		releaseAll(o.pins)
	}
	for _, p := range o.parts {
		if p.origin != o {
			p.origin.release()
		}
	}
	clear(o.pins)
	clear(o.parts)
	o.acker, o.fate, o.pins, o.tags, o.parts = nil, nil, o.pins[:0], o.tags[:0], o.parts[:0]
	origins.Put(o)
}

// releasePinned leaves the pinned ids to their pins, and returns the ids that are done.
func (o *origin) releasePinned() []uint64 {
	if len(o.pins) == 0 {
		return o.ids
	}
	done := o.ids[:0]
	for i, p := range o.pins {
		if p == nil || p.drop() {
			done = append(done, o.ids[i])
		}
	}
	return done
}

// pin keeps the entry of tag open until the result is released. The caller holds a reference to o.
func (o *origin) pin(tag uint32) *pin {
	switch {
	case o == nil:
		return nil
	case len(o.parts) > 0:
		i := sort.Search(len(o.parts), func(i int) bool { return int(tag) < o.parts[i].end })
		if from := o.parts[i].origin; from != o {
			return from.pin(o.tags[tag])
		}
		return o.pins[o.tags[tag]].retain()
	case o.acker == nil:
		return o.pins[min(int(tag), len(o.pins)-1)].retain()
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.fate == nil {
		o.fate, o.pins = &fate{acker: o.acker, born: o.born}, append(o.pins, make([]*pin, len(o.ids))...)
	}
	if o.pins[tag] != nil {
		return o.pins[tag].retain()
	}
	p := o.slab.next()
	p.count, p.id, p.fate = 2, o.ids[tag], o.fate // the origin's count and the caller's
	o.pins[tag] = p
	return p
}

// appendTokens adds the tokens of the engine's inputs that o descends from.
func (o *origin) appendTokens(tokens []uint64) []uint64 {
	if o == nil || o.acker != nil {
		return tokens
	}
	for _, p := range o.parts {
		if p.origin != o {
			tokens = p.origin.appendTokens(tokens)
		}
	}
	return appendTokens(tokens, o.pins)
}

// countUp makes tags hold 0, 1, 2, ... for at least n entries.
func countUp(tags []uint32, n int) []uint32 {
	for len(tags) < n {
		tags = append(tags, uint32(len(tags)))
	}
	return tags
}
