package binding

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/upspout/upspout/internal/suggest"
)

// mostUnknown keeps a file that is meant for another program from burying the other faults.
const mostUnknown = 20

// Unknown returns a fault for each key that is set and has not been bound. It names the nearest key that has.
func (b *Binder) Unknown() []error { return b.unknownAmong(func(int) bool { return true }) }

// Stray is [Binder.Unknown] where more structs may yet be bound, by other binders. It reports only the keys that lie
// directly in a section that b has bound, and that known has not learnt either.
func (b *Binder) Stray(known *Binder) []error {
	sections := map[string]bool{}
	for _, key := range b.keys {
		for _, name := range append([]string{key.Name}, key.Aliases...) {
			if section := upTo(name, "."); section != "" {
				sections[fold(section)], sections[foldEnv(section)] = true, true
			}
		}
	}
	return b.unknownAmong(func(i int) bool {
		e := b.values.entries[i]
		return !known.used[i] && (e.Env && sections[foldEnv(upTo(e.Key, "_"))] || !e.Env && sections[fold(upTo(e.Key, "."))])
	})
}

// upTo returns what comes before the last separator, or "" if there is none.
func upTo(name, separator string) string { return name[:max(strings.LastIndex(name, separator), 0)] }

// Learn counts the keys that other has bound as known. Other's values must begin with b's.
func (b *Binder) Learn(other *Binder) {
	maps.Copy(b.keys, other.keys)
	for i := range b.values.entries {
		b.used[i] = b.used[i] || other.used[i]
	}
}

func (b *Binder) unknownAmong(counts func(entry int) bool) []error {
	var faults []error
	for i, e := range b.values.entries {
		if b.used[i] || !counts(i) {
			continue
		}
		if len(faults) == mostUnknown {
			return append(faults, errors.New("further keys are unknown too"))
		}
		faults = append(faults, b.unknown(e))
	}
	return faults
}

func (b *Binder) unknown(e entry) error {
	subject, typed, spell := fmt.Sprintf("key %q (%s)", e.Key, e.Origin), e.Key, func(key string) string { return key }
	if e.Env {
		subject, typed, spell = e.Origin, envPrefix+e.Key, EnvName
	}
	var names, related []string
	var hint string
	for _, key := range b.Keys() {
		names = append(names, spell(key.Name))
		for _, alias := range key.Aliases {
			names = append(names, spell(alias))
		}
		// A key that lacks its section, or a section that lacks its key.
		_, inside := below(e.Key, key.Name)
		if field, _, colon := strings.Cut(e.Value, ":"); inside && colon && SameKey(join(e.Key, field), key.Name) {
			hint = " In YAML, a space follows each colon"
		}
		if inside || strings.HasSuffix(EnvName(key.Name), "_"+strings.TrimPrefix(EnvName(e.Key), envPrefix)) {
			related = append(related, spell(key.Name))
		}
	}
	if len(related) > 0 {
		return fmt.Errorf("unknown %s: did you mean %s?%s", subject, strings.Join(related[:min(len(related), 5)], " or "), hint)
	}
	switch nearest, near := suggest.Nearest(typed, names); {
	case near:
		return fmt.Errorf("unknown %s: did you mean %s?", subject, nearest)
	case nearest != "":
		return fmt.Errorf("unknown %s: the nearest known one is %s", subject, nearest)
	}
	return fmt.Errorf("unknown %s", subject)
}
