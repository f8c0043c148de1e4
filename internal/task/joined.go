package task

// joined is what EmitFrom has added to an outlet.
type joined[T any] struct {
	items []T
	from  *origin // a bundle; nil while there are no items
	tags  []uint32
	size  int // at which they are sent
}

// EmitFrom adds a tuple that descends from count held inputs. Any goroutine may call it.
func (o *Outlet[T]) EmitFrom(value T, count int, anchor func(i int) Hold) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.published() > o.sent {
		o.send()
	}
	j := &o.joined
	if j.from == nil {
		j.from = newOrigin()
	}
	enterHolds(j.from, count, anchor)
	j.items = append(j.items, value)
	if n := len(j.items); n >= j.size || n*o.weight >= maxStagedBytes {
		o.send()
		j.size = min(4*n, o.wanted())
	}
	o.arm()
}

func (o *Outlet[T]) sendJoined() {
	j := &o.joined
	if n := len(j.items); n > 0 {
		j.tags = countUp(j.tags, n)
		o.route(j.items, j.tags[:n], j.from)
		j.from.release()
		clear(j.items)
		j.items, j.from = j.items[:0], nil
	}
}
