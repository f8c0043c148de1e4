package rules

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Snapshot is the rules in force at one time. It never changes.
type Snapshot struct {
	version uint64
	since   time.Time
	plugins map[string]map[string]*entry // by plugin, then by path
	plans   []*plan                      // by the schema's place
}

// Version counts the snapshots of this process, from 1.
func (s *Snapshot) Version() uint64 { return s.version }

// Since returns when the snapshot came into force.
func (s *Snapshot) Since() time.Time { return s.since }

// Digest is the same in all processes that hold the same rules.
func (s *Snapshot) Digest() string {
	var sum uint64
	for _, entries := range s.plugins {
		for _, e := range entries {
			sum += e.digest
		}
	}
	return fmt.Sprintf("%016x", sum)
}

// Set returns all entries, in the order in which they are tried. Their lists and pointers must not be changed.
func (s *Snapshot) Set() Set {
	var all []Entry
	for _, entries := range s.plugins {
		for _, e := range entries {
			all = append(all, e.Entry)
		}
	}
	return setOf(all)
}

// A builder turns the changes of a source into snapshots. Each plugin stands alone: one with a bad node keeps its last
// good entries, and the others move on.
type builder struct {
	shapes shapes
	latest map[string]map[string]*entry // as the source holds them, good or bad
	faults map[string]error             // by plugin
}

func newBuilder(shapes shapes) *builder {
	return &builder{shapes: shapes, latest: map[string]map[string]*entry{}, faults: map[string]error{}}
}

// build returns the snapshot that follows old, and how the two differ.
func (b *builder) build(old *Snapshot, nodes tree) (*Snapshot, []Event) {
	next := &Snapshot{version: old.version + 1, since: time.Now(), plugins: map[string]map[string]*entry{}, plans: slices.Clone(old.plans)}
	maps.Copy(next.plugins, old.plugins)
	var events []Event
	for plugin := range b.absorb(nodes) {
		var faults faults
		for path, e := range b.latest[plugin] {
			faults.add(path, e.err)
		}
		if len(faults) > 0 {
			b.faults[plugin] = faults.err()
			continue
		}
		delete(b.faults, plugin)
		entries := maps.Clone(b.latest[plugin])
		events = appendEvents(events, old.plugins[plugin], entries)
		if next.plugins[plugin] = entries; len(entries) == 0 {
			delete(next.plugins, plugin)
			delete(b.latest, plugin)
		}
		if slot := b.shapes.find(plugin); slot >= 0 {
			next.plans[slot] = newPlan(plugin, entries)
		}
	}
	slices.SortFunc(events, func(a, b Event) int { return compareEntries(a.Entry, b.Entry) })
	return next, events
}

// absorb compiles the nodes that are new or changed, and returns the plugins that differ from last time.
func (b *builder) absorb(nodes tree) map[string]bool {
	touched := map[string]bool{}
	for plugin, entries := range b.latest {
		for path := range entries {
			if _, ok := nodes[path]; !ok {
				delete(entries, path)
				touched[plugin] = true
			}
		}
	}
	for path, data := range nodes {
		_, plugin, _, _ := locate(path)
		if e := b.latest[plugin][path]; e != nil && bytes.Equal(e.data, data) {
			continue
		}
		if b.latest[plugin] == nil {
			b.latest[plugin] = map[string]*entry{}
		}
		b.latest[plugin][path] = compileEntry(path, data, b.shapes)
		touched[plugin] = true
	}
	return touched
}

func appendEvents(events []Event, before, after map[string]*entry) []Event {
	for path, e := range after {
		if old := before[path]; old == nil {
			events = append(events, Event{Type: Created, Entry: e.Entry})
		} else if old != e && !bytes.Equal(old.data, e.data) {
			events = append(events, Event{Type: Updated, Entry: e.Entry})
		}
	}
	for path, old := range before {
		if after[path] == nil {
			events = append(events, Event{Type: Deleted, Entry: old.Entry})
		}
	}
	return events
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
