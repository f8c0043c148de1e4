package rules

import (
	"errors"
	"fmt"
	"sort"
	"strings"

	"github.com/zeebo/xxh3"
)

const maxConditions = 256

// An entry is a node, decoded and compiled. It is immutable, and shared by all snapshots until the node changes.
type entry struct {
	Entry
	data   []byte
	digest uint64
	err    error

	// For selectors and rules.
	active bool // false if it can match nothing
	either bool // one passing test is enough
	tests  []test
	action Action
}

func compileEntry(path string, data []byte, shapes shapes) *entry {
	e := &entry{data: data, digest: xxh3.HashSeed(data, xxh3.HashString(path))}
	if e.Entry, e.err = decodeEntry(path, data); e.err != nil {
		return e
	}
	switch s, r := e.Selector, e.Rule; {
	case s != nil:
		e.err = e.compileSelector(s, shapes.of(s.PluginName))
	case r != nil:
		e.err = e.compileRule(r, shapes.of(r.PluginName))
	}
	return e
}

func (e *entry) compileSelector(s *Selector, sh *shape) error {
	e.active, e.action = *s.Enabled, actionOf(s.Handle, e.Path)
	switch *s.Type {
	case 0:
		return nil
	case 1:
		e.active = e.active && len(s.Conditions) > 0
		return e.compileConditions(s.MatchMode, s.Conditions, sh)
	}
	return fmt.Errorf("has the type %d: use 0 for all tuples, or 1 for those that meet its conditions", *s.Type)
}

func (e *entry) compileRule(r *Rule, sh *shape) error {
	if sh != nil && strings.TrimSpace(r.Handle) == "" {
		return errors.New(`has no handle: set it to "pass", "drop" or a label`)
	}
	e.active, e.action = *r.Enabled && (r.MatchMode == And || len(r.Conditions) > 0), actionOf(r.Handle, e.Path)
	return e.compileConditions(r.MatchMode, r.Conditions, sh)
}

func (e *entry) compileConditions(mode MatchMode, conditions []Condition, sh *shape) error {
	if mode != And && mode != Or {
		return fmt.Errorf("has the matchMode %d: use 0 for and, or 1 for or", mode)
	}
	if len(conditions) > maxConditions {
		return fmt.Errorf("has %d conditions, over the limit of %d: use the operator in", len(conditions), maxConditions)
	}
	e.either, e.tests = mode == Or, make([]test, len(conditions))
	for i, condition := range conditions {
		var err error
		if e.tests[i], err = compileCondition(condition, sh); err != nil {
			return fmt.Errorf("has a fault in condition %d: %w", i+1, err)
		}
	}
	return nil
}

func actionOf(handle, path string) Action {
	switch handle = strings.TrimSpace(handle); strings.ToLower(handle) {
	case "pass", "":
		return Action{Verdict: Pass, Path: path}
	case "drop":
		return Action{Verdict: Drop, Path: path}
	}
	return Action{Verdict: Route, Label: handle, Path: path}
}

// A plan is one plugin, ready for matching.
type plan struct {
	selectors table
	rules     []*table // by the selector's rank; nil where the selector decides by itself
}

// newPlan takes a plugin's entries in the order of matching. It returns nil if the plugin is missing or switched off.
func newPlan(entries []*entry) *plan {
	if len(entries) == 0 || entries[0].Plugin == nil || !*entries[0].Plugin.Enabled {
		return nil
	}
	rest := entries[1:]
	selectors := cutRun(&rest, func(e *entry) bool { return e.Selector != nil })
	rules := map[string][]*entry{}
	for len(rest) > 0 {
		id := rest[0].Rule.SelectorID
		rules[id] = cutRun(&rest, func(e *entry) bool { return e.Rule.SelectorID == id })
	}
	p := &plan{selectors: *newTable(selectors)}
	p.rules = make([]*table, len(p.selectors.entries))
	for rank, e := range p.selectors.entries {
		if *e.Selector.Continued || strings.TrimSpace(e.Selector.Handle) == "" {
			p.rules[rank] = newTable(rules[e.Selector.ID])
		}
	}
	return p
}

// cutRun takes from sorted the entries at its start that belong together.
func cutRun(sorted *[]*entry, belongs func(*entry) bool) (run []*entry) {
	all := *sorted
	n := sort.Search(len(all), func(i int) bool { return !belongs(all[i]) })
	*sorted = all[n:]
	return all[:n]
}
