package task

import "slices"

// routesOf returns one route for each subscriber of t.
func routesOf[T any](t *Task) (routes []route[T]) {
	for _, l := range t.links {
		elsewhere := func(other *link) bool { return other.to != l.to }
		switch links := slices.DeleteFunc(slices.Clone(t.links), elsewhere); {
		case len(links) == 1:
			routes = append(routes, l.edge.newRoute(l).(route[T]))
		case links[0] == l:
			routes = append(routes, newBraid[T](links))
		}
	}
	return routes
}

// A braid is the route of several edges to one subscriber, such as two selections of one stream. Edges take a batch one
// after another, so it gathers what they have for each target, and sends that in the order of emitting.
type braid[T any] struct {
	links   []*link
	routes  []route[T]
	strands []*strand // by target
	indexes []uint32  // 0, 1, 2, ...: the tags by which the tuples are put back in order
}

func newBraid[T any](links []*link) *braid[T] {
	b := &braid[T]{links: links}
	var ports []Port
	for _, port := range links[0].ports {
		s := &strand{Port: port}
		b.strands, ports = append(b.strands, s), append(ports, s)
	}
	for _, l := range links {
		l.ports = ports
		b.routes = append(b.routes, l.edge.newRoute(l).(route[T]))
	}
	return b
}

func (b *braid[T]) size() int {
	size := maxStaged
	for _, r := range b.routes {
		size = min(size, r.size())
	}
	return size / len(b.routes)
}

func (b *braid[T]) send(items []T, tags []uint32, from *origin) {
	b.indexes = countUp(b.indexes, len(items))
	for i, r := range b.routes {
		b.links[i].tags = tags
		r.send(items, b.indexes[:len(items)], from)
	}
	for _, s := range b.strands {
		if gathered := s.gathered; gathered != nil {
			s.gathered = nil
			gathered.retag(tags)
			s.Port.Push(gathered)
		}
	}
}

// A strand stands between a braid's edges and one target.
type strand struct {
	Port
	gathered Batch
}

func (s *strand) Push(b Batch) {
	if s.gathered == nil {
		s.gathered = b
	} else {
		s.gathered.interleave(b)
	}
}

// interleave takes over the tuples of a batch of the same origin. The tags of both rise, and so do the result's.
func (b *batch[T]) interleave(erased Batch) {
	other := erased.(*batch[T])
	own, theirs := len(b.items), len(other.items)
	b.setLength(own + theirs)
	b.bytes += other.bytes
	for theirs > 0 {
		to := own + theirs - 1
		if own > 0 && b.tags[own-1] > other.tags[theirs-1] {
			own--
			b.items[to], b.tags[to] = b.items[own], b.tags[own]
		} else {
			theirs--
			b.items[to], b.tags[to] = other.items[theirs], other.tags[theirs]
		}
	}
	other.Release()
}

// retag replaces each tag by what it indexes.
func (b *batch[T]) retag(tags []uint32) {
	for i, index := range b.tags {
		b.tags[i] = tags[index]
	}
}
