package task

// joined is what EmitFrom has added to an outlet.
type joined[T any] struct {
	gathering[T]
	size int // at which it is sent
}

// EmitFrom adds a tuple that descends from count held inputs. Any goroutine may call it.
func (o *Outlet[T]) EmitFrom(value T, count int, anchor func(i int) Hold) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.published() > o.sent {
		o.send()
	}
	j := &o.joined
	enterHolds(j.bundle(), count, anchor)
	j.items = append(j.items, value)
	if n := len(j.items); n >= j.size || n*o.weight >= maxStagedBytes {
		o.send()
		j.size = min(4*n, o.wanted())
	}
	o.arm()
}
