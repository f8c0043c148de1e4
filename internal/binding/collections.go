package binding

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// members returns the entries below p, keyed by what follows it, by rising precedence. A variable sets a map as a
// whole, since its name keeps neither the case nor the punctuation of a member's.
func (w *walk) members(p place) (found []entry, indexes []int) {
	for _, name := range p.names {
		for i, e := range w.values.entries {
			if rest, ok := below(name, e.Key); ok && !e.Env {
				e.Key = rest
				found, indexes = append(found, e), append(indexes, i)
			}
		}
	}
	slices.SortStableFunc(found, byLayer)
	return found, indexes
}

// unpack gives the entries that were packed into one value keys of their own below p, as if they had been typed so.
func (w *walk) unpack(p place, packed entry, entries []entry) {
	for _, e := range entries {
		e.Key, e.Layer = join(p.names[0], e.Key), packed.Layer
		if folded := fold(e.Key); !slices.ContainsFunc(w.index[folded], func(i int) bool { return w.values.entries[i] == e }) {
			w.index[folded] = append(w.index[folded], len(w.values.entries))
			w.values.entries = append(w.values.entries, e)
		}
	}
}

// bindMap adds the given members to those of the default.
func (w *walk) bindMap(v reflect.Value, p place) bool {
	key := describe(v.Type(), p)
	for _, e := range w.assignments(p) {
		key.Origin = e.Origin
		text, err := e.Value, error(nil)
		if isReference(text) {
			if w.defers(key, text) {
				continue
			}
			text, err = w.resolve(text, key.Secret)
			p.secret = true
		}
		var entries []entry
		if err == nil {
			entries, err = splitMap(text, e.Origin)
		}
		if err != nil {
			key.Value = show(e.Value, true) // which of its members are secret is unknown
			w.refuse(key, err)
		}
		w.unpack(p, e, entries)
	}
	result := reflect.MakeMap(v.Type())
	defaults := map[string]reflect.Value{}
	for name, value := range v.Seq2() {
		defaults[format(name)] = value
	}
	found, indexes := w.members(p)
	nested := typeName(v.Type().Elem()) == "section" || typeName(v.Type().Elem()) == "map"
	given := map[string]entry{}
	for _, e := range found {
		if nested {
			e.Key, _, _ = strings.Cut(e.Key, ".")
		}
		given[e.Key], key.Origin = e, e.Origin
	}
	if !nested {
		for _, i := range indexes {
			w.used[i] = true
		}
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(defaults)), maps.Keys(given))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		index, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		if initial, ok := defaults[name]; ok {
			value.Set(initial)
		}
		member := p.child(name, "["+name+"]")
		if err := parseScalar(index, name); err != nil {
			w.faults = append(w.faults, fmt.Errorf("%s (%s): the name %q %w", key.Name, key.Origin, name, err))
		}
		if e, ok := given[name]; nested {
			w.bind(value, member)
		} else if ok {
			w.assign(value, member, []entry{e})
		} else {
			w.assign(value, member, nil)
		}
		result.SetMapIndex(index, value)
	}
	if result.Len() > 0 {
		v.Set(result)
	}
	w.record(key, p, "")
	return key.Origin != DefaultOrigin
}

// bindSections binds a list of structs. Item 0's fields have keys below KEY.0.
func (w *walk) bindSections(v reflect.Value, p place) bool {
	key := describe(v.Type(), p)
	result := reflect.AppendSlice(reflect.Zero(v.Type()), v)
	if found := w.assignments(p); len(found) > 0 {
		e := found[len(found)-1]
		key.Origin = e.Origin
		items, err := splitList(e.Value)
		result = reflect.MakeSlice(v.Type(), len(items), len(items))
		for i := 0; i < len(items) && err == nil; i++ {
			var entries []entry
			entries, err = splitMap(items[i], e.Origin)
			w.unpack(p.child(strconv.Itoa(i), ""), e, entries)
		}
		if err != nil {
			w.faults = append(w.faults, fmt.Errorf("%s (%s) is not a list of sections, such as [{a: 1}, {a: 2}]", key.Name, key.Origin))
		}
	}
	for i := range result.Len() {
		w.bind(result.Index(i), p.child(strconv.Itoa(i), fmt.Sprintf("[%d]", i)))
	}
	v.Set(result)
	w.record(key, p, "")
	return key.Origin != DefaultOrigin
}
