package binding

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// place is where a value lies, among the keys and in the struct.
type place struct {
	names  []string // the key, then its aliases
	path   string   // as the validator writes it, such as .Pool.Size
	tag    reflect.StructTag
	secret bool
	absent bool           // the default is a nil pointer
	within []reflect.Type // the enclosing structs
}

func (p place) child(name, path string) place {
	names := make([]string, len(p.names))
	for i, prefix := range p.names {
		names[i] = join(prefix, name)
	}
	return place{names: names, path: p.path + path, secret: p.secret, within: p.within}
}

// walk is one call of Bind.
type walk struct {
	*Binder
	fields   map[string]Key  // by path
	failed   map[string]bool // the keys that already have a fault
	sections []section       // innermost first
	faults   []error
	deferred bool // a value is known only elsewhere
}

type section struct {
	name  string
	value reflect.Value
}

// bind fills v, and reports whether any value was given for it. It never writes to memory that v's default points to.
func (w *walk) bind(v reflect.Value, p place) bool {
	switch kind := typeName(v.Type()); {
	case kind == "":
		return false
	case v.Kind() == reflect.Pointer:
		return w.bindPointer(v, p)
	case kind == "section":
		return w.bindStruct(v, p)
	case kind == "map":
		return w.bindMap(v, p)
	case kind == "list" && typeName(v.Type().Elem()) == "section":
		return w.bindSections(v, p)
	default:
		return w.assign(v, p, w.assignments(p))
	}
}

func (w *walk) bindPointer(v reflect.Value, p place) bool {
	target := reflect.New(v.Type().Elem())
	if p.absent = v.IsNil(); !p.absent {
		target.Elem().Set(v.Elem())
	} else if slices.Contains(p.within, target.Type().Elem()) {
		return false
	}
	sections := len(w.sections)
	given := w.bind(target.Elem(), p)
	if given || !v.IsNil() {
		v.Set(target)
	} else {
		w.sections = w.sections[:sections]
	}
	return given
}

func (w *walk) bindStruct(v reflect.Value, p place) bool {
	for _, i := range w.index[fold(p.names[0])] {
		w.used[i] = w.used[i] || w.values.entries[i].Value == "{}"
	}
	p.within = append(slices.Clip(p.within), v.Type())
	given := false
	for field, value := range v.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("config"), ",")
		embedded := field.Anonymous && typeName(field.Type) == "section"
		if name == "-" || !field.IsExported() && (!embedded || field.Type.Kind() != reflect.Struct) {
			continue
		}
		if name == "" && !embedded {
			name = kebab(field.Name)
		}
		child := p.child(name, "."+field.Name)
		child.tag = field.Tag
		child.secret = p.secret || options == "secret"
		if options != "" && options != "secret" {
			w.faults = append(w.faults, fmt.Errorf("%s has the tag option %q, and the only one is secret", child.names[0], options))
			child.secret = true
		}
		sections := len(w.sections)
		given = w.bind(value, child) || given
		if embedded && len(w.sections) > sections {
			w.sections = w.sections[:len(w.sections)-1] // its Validate is promoted or overridden
		}
	}
	w.sections = append(w.sections, section{p.names[0], v})
	return given
}

// assignments returns the entries that set the key itself, by rising precedence.
func (w *walk) assignments(p place) []entry {
	var found []entry
	for _, name := range p.names {
		for _, i := range slices.Concat(w.find(fold(name)), w.find(foldEnv(name))) {
			found = append(found, w.values.entries[i])
		}
	}
	slices.SortStableFunc(found, byLayer)
	return found
}

func byLayer(x, y entry) int { return cmp.Compare(x.Layer, y.Layer) }

// assign sets a scalar or a list of scalars from the last of the entries.
func (w *walk) assign(v reflect.Value, p place, found []entry) bool {
	key := describe(v.Type(), p)
	if !v.IsZero() {
		key.Default = show(format(v), key.Secret)
		w.noteSecrets(format(v), key.Secret)
	} else if !p.absent {
		key.Default = format(v)
	}
	key.Value = key.Default
	if len(found) > 0 {
		e := found[len(found)-1]
		key.Value, key.Origin = show(e.Value, key.Secret), e.Origin
		if e.Nested && key.Type != "list" && key.Type != "value" {
			w.refuse(key, errors.New("is a list or a map, and the key takes one value; if it is text, put it in quotes"))
		} else if !w.defers(key, e.Value) {
			if err := w.parse(v, e.Value, key.Secret); err != nil {
				w.refuse(key, err)
			}
		}
	}
	w.record(key, p, format(v))
	return len(found) > 0
}

// defers reports whether text is left for another machine to resolve and check.
func (w *walk) defers(key Key, text string) bool {
	unescaped := func(match string) bool { return !strings.HasPrefix(match, "$$") }
	if !w.values.remote || !slices.ContainsFunc(reference.FindAllString(text, -1), unescaped) {
		return false
	}
	w.noteSecrets(text, false)
	w.failed[key.Name], w.deferred = true, true
	return true
}

// parse sets a scalar or a list of scalars from text that may hold references.
func (w *walk) parse(v reflect.Value, text string, secret bool) error {
	list := typeName(v.Type()) == "list"
	if list && enclosed(text, "[", "]") {
		return parseList(v, text, func(item reflect.Value, text string) error { return w.parse(item, text, secret) })
	}
	resolved, err := w.resolve(text, secret)
	if err != nil {
		return err
	}
	err = parseResolved(v, resolved)
	if _, foreign := errors.AsType[foreignError](err); foreign && (secret || resolved != text || Mask(text) != text) {
		return errors.New("is not valid")
	}
	if list && secret {
		items, _ := splitList(resolved) // err tells of a malformed list
		for _, item := range items {
			w.noteSecret(item)
		}
	}
	return err
}

func parseResolved(v reflect.Value, text string) error {
	switch {
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return parseResolved(v.Elem(), text)
	case typeName(v.Type()) == "list":
		return parseList(v, text, parseResolved)
	}
	return parseScalar(v, text)
}

func parseList(v reflect.Value, text string, parseItem func(reflect.Value, string) error) error {
	items, err := splitList(text)
	if err != nil {
		return err
	}
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if err := parseItem(v.Index(i), item); err != nil {
			return fmt.Errorf("has an item %d that %w", i+1, err)
		}
	}
	return nil
}

func describe(t reflect.Type, p place) Key {
	key := Key{Name: p.names[0], Aliases: p.names[1:], Type: typeName(t), Origin: DefaultOrigin, Help: p.tag.Get("help")}
	textual := key.Type == "string" || key.Type == "list" || key.Type == "value"
	key.Secret = p.secret || textual && secretName.MatchString(foldEnv(key.Name))
	for rule := range strings.SplitSeq(p.tag.Get("validate"), ",") {
		if choices, ok := strings.CutPrefix(rule, "oneof="); ok {
			key.Choices = strings.Fields(choices)
		}
	}
	return key
}

func (w *walk) record(key Key, p place, text string) {
	key.Secret = key.Secret || Mask(text) != text
	w.fields[p.path] = key
	for _, name := range p.names {
		w.texts[fold(name)] = text
	}
	if earlier, ok := w.keys[fold(key.Name)]; !ok || !earlier.Secret {
		w.keys[fold(key.Name)] = key
	}
}

// refuse reports the first fault of a key's value. The cause reads on from the value.
func (w *walk) refuse(key Key, cause error) {
	if !w.failed[key.Name] {
		w.failed[key.Name] = true
		w.faults = append(w.faults, fmt.Errorf("%s (%s): %q %w", key.Name, key.Origin, key.Value, cause))
	}
}
