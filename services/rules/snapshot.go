package rules

import (
	"fmt"
	"time"
)

// Snapshot is the rules in force at one time. It never changes.
type Snapshot struct {
	version uint64
	since   time.Time
	plugins map[string][]*entry // each in the order of matching
	plans   []*plan             // by the schema's place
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
