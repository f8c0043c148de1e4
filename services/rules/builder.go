package rules

import (
	"bytes"
	"maps"
	"slices"
	"time"
)

// A builder turns the news of a store into snapshots. Each plugin stands alone: one with a bad node keeps its last good
// entries, and the others move on.
type builder struct {
	shapes shapes
	latest map[string]*entry // by path, as the store holds them, good or bad
	// backlog holds, by plugin and then by path, the entry in force for each node that has changed since: nil if none is.
	backlog map[string]map[string]*entry
	faults  map[string]error // by plugin
}

func newBuilder(shapes shapes) *builder {
	return &builder{shapes: shapes, latest: map[string]*entry{}, backlog: map[string]map[string]*entry{}, faults: map[string]error{}}
}

// build returns the snapshot that follows old, and how the two differ.
func (b *builder) build(old *Snapshot, n news) (*Snapshot, []Event) {
	paths := n.touched
	if paths == nil {
		paths = slices.AppendSeq(slices.Collect(maps.Keys(b.latest)), maps.Keys(n.nodes))
	}
	for _, path := range paths {
		b.absorb(path, n.nodes)
	}
	next := &Snapshot{version: old.version + 1, since: time.Now(), plugins: map[string][]*entry{}, plans: slices.Clone(old.plans)}
	maps.Copy(next.plugins, old.plugins)
	var events []Event
	for plugin := range b.backlog {
		events = append(events, b.advance(next, plugin)...)
	}
	slices.SortFunc(events, func(a, b Event) int { return compareEntries(a.Entry, b.Entry) })
	return next, events
}

// absorb compiles the node at path if it is new or changed, and forgets it if it is gone.
func (b *builder) absorb(path string, nodes tree) {
	data, exists := nodes[path]
	old := b.latest[path]
	if exists == (old != nil) && (!exists || bytes.Equal(old.data, data)) {
		return
	}
	_, plugin, _, _ := locate(path)
	if b.backlog[plugin] == nil {
		b.backlog[plugin] = map[string]*entry{}
	}
	inForce, noted := b.backlog[plugin][path]
	if !noted {
		b.backlog[plugin][path], inForce = old, old
	}
	switch {
	case !exists:
		delete(b.latest, path)
	case inForce != nil && bytes.Equal(inForce.data, data):
		b.latest[path] = inForce
	default:
		b.latest[path] = compileEntry(path, data, b.shapes)
	}
}

// advance moves a plugin's backlog into next, unless some of it is bad.
func (b *builder) advance(next *Snapshot, plugin string) (events []Event) {
	var (
		faults  faults
		added   []*entry
		removed = map[*entry]bool{}
	)
	for path, old := range b.backlog[plugin] {
		now := b.latest[path]
		if removed[old] = true; now != nil {
			faults.add(path, now.err)
			added = append(added, now)
		}
		switch {
		case old == nil && now != nil:
			events = append(events, Event{Type: Created, Entry: now.Entry})
		case old != nil && now == nil:
			events = append(events, Event{Type: Deleted, Entry: old.Entry})
		case old != now:
			events = append(events, Event{Type: Updated, Entry: now.Entry})
		}
	}
	if len(faults) > 0 {
		b.faults[plugin] = faults.err()
		return nil
	}
	delete(b.faults, plugin)
	delete(b.backlog, plugin)

	kept := slices.Clone(next.plugins[plugin])
	entries := merge(slices.DeleteFunc(kept, func(e *entry) bool { return removed[e] }), added)
	if next.plugins[plugin] = entries; len(entries) == 0 {
		delete(next.plugins, plugin)
	}
	if slot := b.shapes.find(plugin); slot >= 0 {
		next.plans[slot] = newPlan(entries)
	}
	return events
}

// merge returns sorted with added put in their places.
func merge(sorted, added []*entry) []*entry {
	compare := func(a, b *entry) int { return compareEntries(a.Entry, b.Entry) }
	slices.SortFunc(added, compare)
	merged := make([]*entry, 0, len(sorted)+len(added))
	for _, e := range added {
		place, _ := slices.BinarySearchFunc(sorted, e, compare)
		merged, sorted = append(append(merged, sorted[:place]...), e), sorted[place:]
	}
	return append(merged, sorted...)
}

// problems returns what is wrong with the plugins that the program consults, and with all plugins.
func (b *builder) problems() (consulted, all []error) {
	for _, plugin := range slices.Sorted(maps.Keys(b.faults)) {
		all = append(all, b.faults[plugin])
		if len(b.shapes) == 0 || b.shapes.find(plugin) >= 0 {
			consulted = append(consulted, b.faults[plugin])
		}
	}
	return consulted, all
}
