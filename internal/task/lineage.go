package task

import (
	"slices"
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
	slab  slab[pin]

	// Any other origin has a pin for each entry from the start; nil stands for a tuple that nobody tracks.
	// With only one, all tags mean that one.
	pins []*pin
}

var spoutOrigins = sync.Pool{New: func() any { return new(origin) }}

func newSpoutOrigin(acker *acker, ids []uint64, born time.Duration) *origin {
	o := spoutOrigins.Get().(*origin)
	o.acker, o.ids, o.born = acker, append(o.ids[:0], ids...), born
	o.refs.Store(1)
	return o
}

// newOrigin takes over one count of each pin.
func newOrigin(pins ...*pin) *origin {
	o := &origin{pins: pins}
	o.refs.Store(1)
	return o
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
	if o.acker == nil {
		releaseAll(o.pins)
		return
	}
	done := o.ids
	if len(o.pins) > 0 {
		done = o.releasePinned()
	}
	o.acker.add(o.born, done...)
	o.acker = nil
	spoutOrigins.Put(o)
}

// releasePinned leaves the pinned ids to their pins, and returns the ids that are done.
func (o *origin) releasePinned() []uint64 {
	done := o.ids[:0]
	for i, p := range o.pins {
		if p == nil || p.count.Add(-1) == 0 {
			done = append(done, o.ids[i])
		}
	}
	clear(o.pins)
	o.pins = o.pins[:0]
	return done
}

// pin keeps the entry of tag open until the result is released. The caller holds a reference to o.
func (o *origin) pin(tag uint32) *pin {
	if o == nil {
		return nil
	}
	if o.acker == nil {
		return o.pins[min(int(tag), len(o.pins)-1)].retain()
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.pins) == 0 {
		o.pins = append(o.pins, make([]*pin, len(o.ids))...)
	}
	if o.pins[tag] != nil {
		return o.pins[tag].retain()
	}
	p := o.slab.next()
	p.acker, p.id, p.born = o.acker, o.ids[tag], o.born
	p.count.Store(2) // the origin's and the caller's
	o.pins[tag] = p
	return p
}

// A pin counts what one message still waits for. It stands for a spout's message, for an input that an engine tracks,
// or for several other pins.
type pin struct {
	count atomic.Int32
	id    uint64 // the spout's id, or the engine's token

	acker *acker
	born  time.Duration

	done    func()
	parents []*pin
}

func newPin(p *pin) *pin {
	p.count.Store(1)
	return p
}

// join takes over one count of each parent.
func join(parents []*pin) *pin {
	switch len(parents) {
	case 0:
		return nil
	case 1:
		return parents[0]
	}
	return newPin(&pin{parents: slices.Clone(parents)})
}

// retain returns p with one more count, or nil if it is already done.
func (p *pin) retain() *pin {
	for p != nil {
		n := p.count.Load()
		if n == 0 {
			break
		}
		if p.count.CompareAndSwap(n, n+1) {
			return p
		}
	}
	return nil
}

func (p *pin) release() {
	if p != nil && p.count.Add(-1) == 0 {
		p.finish()
	}
}

func (p *pin) finish() {
	switch {
	case p.acker != nil:
		p.acker.add(p.born, p.id)
	case p.done != nil:
		p.done()
	default:
		releaseAll(p.parents)
	}
}

// releaseAll is like release for each pin, but acks messages that were emitted together in one go.
func releaseAll(pins []*pin) {
	var first *pin
	ids := make([]uint64, 0, 128)
	for _, p := range pins {
		switch {
		case p == nil || p.count.Add(-1) > 0:
		case p.acker == nil:
			p.finish()
		case first != nil && p.acker == first.acker && p.born == first.born && len(ids) < cap(ids):
			ids = append(ids, p.id)
		default:
			if first != nil {
				first.acker.add(first.born, ids...)
			}
			first, ids = p, append(ids[:0], p.id)
		}
	}
	if first != nil {
		first.acker.add(first.born, ids...)
	}
}

// appendTokens adds the tokens of the engine's inputs that pins descend from.
func appendTokens(tokens []uint64, pins []*pin) []uint64 {
	for _, p := range pins {
		if p == nil {
			continue
		}
		if p.done != nil && (len(tokens) == 0 || tokens[len(tokens)-1] != p.id) {
			tokens = append(tokens, p.id)
		}
		tokens = appendTokens(tokens, p.parents)
	}
	return tokens
}

// countUp makes tags hold 0, 1, 2, ... for at least n entries.
func countUp(tags []uint32, n int) []uint32 {
	for len(tags) < n {
		tags = append(tags, uint32(len(tags)))
	}
	return tags
}

// A slab allocates values several at a time. One that lives long keeps the others, so there are only a few.
type slab[T any] struct{ unused []T }

func (s *slab[T]) next() *T {
	if len(s.unused) == 0 {
		s.unused = make([]T, 16)
	}
	value := &s.unused[0]
	s.unused = s.unused[1:]
	return value
}
