package task

import "slices"

// nowhere is the pick for an item that goes to no target.
const nowhere = -1

// A dealer is the route of the groupings that look at each tuple. It first picks all targets and then moves the tuples,
// which lets the processor overlap the picks.
type dealer[T any] struct {
	*targets[T]
	// pick sets picks[i] to the target of items[i], from *at on, as [guarded] asks.
	pick  func(items []T, picks []int32, at *int)
	picks []int32

	hands   []hand[T] // by target
	touched []int32
}

// hand is what one target is being dealt: the first n of its batch's items.
type hand[T any] struct {
	n     int
	batch *batch[T]
}

func newDealer[T any](t *targets[T], pick func(items []T, picks []int32, at *int)) *dealer[T] {
	return &dealer[T]{targets: t, pick: pick, hands: make([]hand[T], len(t.ports))}
}

func (d *dealer[T]) send(items []T, tags []uint32, from *origin) {
	d.deal(items, tags, d.pickAll(items, tags, from), from)
	d.pushHands()
}

func (d *dealer[T]) pickAll(items []T, tags []uint32, from *origin) []int32 {
	d.picks = slices.Grow(d.picks[:0], len(items))[:len(items)]
	for _, failed := range guarded(d.link, items, tags, from, func(at *int) { d.pick(items, d.picks, at) }) {
		d.picks[failed] = nowhere
	}
	return d.picks
}

func (d *dealer[T]) deal(items []T, tags []uint32, picks []int32, from *origin) {
	hands, tags, picks := d.hands, tags[:len(items)], picks[:len(items)]
	for i := range items {
		target := picks[i]
		if uint(target) >= uint(len(hands)) {
			continue
		}
		h := &hands[target]
		n, b := h.n, h.batch
		if b == nil || uint(n) >= uint(len(b.items)) {
			b = d.makeRoom(target, len(items), from)
		}
		b.items[n], b.tags[n], h.n = items[i], tags[i], n+1
	}
}

func (d *dealer[T]) pushHands() {
	for _, target := range d.touched {
		h := d.hands[target]
		d.hands[target] = hand[T]{}
		h.batch.items, h.batch.tags = h.batch.items[:h.n], h.batch.tags[:h.n]
		d.push(int(target), h.batch)
	}
	d.touched = d.touched[:0]
}

// makeRoom gives a target a batch for its share of total items, or doubles the one that it has.
func (d *dealer[T]) makeRoom(target int32, total int, from *origin) *batch[T] {
	h := &d.hands[target]
	if h.batch == nil {
		h.batch = d.typ.get(from)
		d.touched = append(d.touched, target)
	}
	// Half of all shares are above the mean. Without slack for that, every recycled batch would end up doubled.
	share := total / len(d.hands)
	h.batch.setLength(max(2*h.n, share+share/4+1))
	return h.batch
}
