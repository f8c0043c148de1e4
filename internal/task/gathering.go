package task

// A gathering is tuples of several origins that are to be sent as one batch. Whoever appends to items adds their
// entries to the bundle.
type gathering[T any] struct {
	items []T
	from  *origin // nil while there are no items
	tags  []uint32
}

func (g *gathering[T]) bundle() *origin {
	if g.from == nil {
		g.from = newOrigin()
	}
	return g.from
}

// sendTo hands over what has gathered, which must be something.
func (g *gathering[T]) sendTo(send func(items []T, tags []uint32, from *origin)) {
	g.tags = countUp(g.tags, len(g.items))
	send(g.items, g.tags[:len(g.items)], g.from)
	g.from.release()
	clear(g.items)
	g.items, g.from = g.items[:0], nil
}
