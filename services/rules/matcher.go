package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Matcher applies one plugin's rules to tuples of type T. It is safe for concurrent use.
type Matcher[T any] struct {
	rules  *Rules
	slot   int
	fields []Field[T]
}

// NewMatcher returns a matcher for one of the schemas that r was made with.
func NewMatcher[T any](r *Rules, schema Schema[T]) (*Matcher[T], error) {
	sh, slot := schema.shape(), r.shapes.find(schema.Plugin)
	if slot < 0 || !slices.Equal(sh.names, r.shapes[slot].names) || !slices.Equal(sh.kinds, r.shapes[slot].kinds) {
		return nil, fmt.Errorf("rules: the schema %q is not declared: pass it to rules.New or rules.NewModule", schema.Plugin)
	}
	return &Matcher[T]{rules: r, slot: slot, fields: slices.Clone(schema.Fields)}, nil
}

// Match returns what the current rules say to do with tuple. It takes no lock and allocates nothing.
func (m *Matcher[T]) Match(tuple T) Action { return m.MatchIn(m.rules.Snapshot(), tuple) }

// MatchIn is like Match, for a caller whose several look-ups must see the same rules.
func (m *Matcher[T]) MatchIn(s *Snapshot, tuple T) Action {
	p := s.plans[m.slot]
	if p == nil {
		return m.rules.fallback
	}
	selector := m.first(&p.selectors, &tuple)
	if selector == noRank {
		return m.rules.fallback
	}
	rules := p.rules[selector]
	if rules == nil {
		return p.selectors.actions[selector]
	}
	if rule := m.first(rules, &tuple); rule != noRank {
		return rules.actions[rule]
	}
	return m.rules.fallback
}

// first returns the rank of the first entry that matches, or noRank.
func (m *Matcher[T]) first(t *table, tuple *T) int32 {
	best := int32(noRank)
	for i := range t.indexes {
		x := &t.indexes[i]
		if b, ok := m.lookUp(x, tuple); ok {
			if best = min(best, b.certain); b.list != 0 {
				best = m.firstAmong(t, x.lists[b.list-1], best, tuple)
			}
		}
	}
	return m.firstAmong(t, t.others, best, tuple)
}

func (m *Matcher[T]) lookUp(x *index, tuple *T) (b bucket, ok bool) {
	field := &m.fields[x.field]
	if field.kind == textKind {
		b, ok = x.texts[field.text(*tuple)]
	} else if n, present := field.number(*tuple); present {
		b, ok = x.numbers[n]
	}
	return b, ok
}

func (m *Matcher[T]) firstAmong(t *table, ranks []int32, best int32, tuple *T) int32 {
	for _, rank := range ranks {
		if rank >= best {
			break
		}
		if m.matches(t.entries[rank], tuple) {
			return rank
		}
	}
	return best
}

func (m *Matcher[T]) matches(e *entry, tuple *T) bool {
	for i := range e.tests {
		if m.passes(&e.tests[i], tuple) == e.either {
			return e.either
		}
	}
	return !e.either
}

func (m *Matcher[T]) passes(t *test, tuple *T) bool {
	switch t.field {
	case missingField:
		return t.blank
	case clockField:
		return t.number(timeNumber(time.Now()))
	}
	field := &m.fields[t.field]
	if field.kind == textKind {
		if text := field.text(*tuple); strings.TrimSpace(text) != "" {
			return t.text(text)
		}
	} else if n, present := field.number(*tuple); present {
		return t.number(n)
	}
	return t.blank
}
