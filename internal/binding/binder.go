package binding

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/go-playground/validator/v10"
)

// DefaultOrigin is the [Key.Origin] of a key that nothing sets.
const DefaultOrigin = "default"

// Key describes a bound key. Its text is safe to display: secrets are masked, and references are left unresolved.
type Key struct {
	Name    string   `json:"key"`
	Aliases []string `json:"aliases,omitempty"` // other names that set it
	Type    string   `json:"type"`              // string, int, number, bool, duration, list, map or value
	Value   string   `json:"value"`
	Default string   `json:"default"`
	Origin  string   `json:"origin"` // such as "flag --a.b", "variable UPSPOUT_A_B", "upspout.yaml:3" or [DefaultOrigin]
	Help    string   `json:"help,omitempty"`
	Choices []string `json:"choices,omitempty"` // from the rule oneof
	Secret  bool     `json:"secret"`            // it is declared secret, or holds a password
}

// Binder fills structs from [Values], and keeps track of which keys exist. Binding is not safe for concurrent use.
type Binder struct {
	values    *Values
	index     map[string][]int // from a folded key to its entries
	used      map[int]bool
	keys      map[string]Key    // by folded name
	texts     map[string]string // by folded name or alias: the value in effect, unmasked
	secrets   []string
	validator *validator.Validate
}

// NewBinder returns a binder that reads values.
func NewBinder(values *Values) *Binder {
	b := &Binder{
		values: values.With(nil),
		index:  map[string][]int{},
		used:   map[int]bool{},
		keys:   map[string]Key{},
		texts:  map[string]string{},
	}
	for i, e := range b.values.entries {
		folded := fold(e.Key)
		if e.Env {
			folded = foldEnv(e.Key)
		}
		b.index[folded] = append(b.index[folded], i)
	}
	return b
}

// Bind overlays *target, which holds the defaults, with the values under prefix, and validates the result. It returns
// every fault. Values under an alias of the prefix count too, and within one source they win.
func (b *Binder) Bind(target any, prefix string, aliases ...string) []error {
	v := reflect.ValueOf(target)
	if v.Kind() != reflect.Pointer || v.IsNil() || typeName(v.Type()) == "" {
		return []error{fmt.Errorf("%s cannot be bound to %T: use a struct", prefix, target)}
	}
	w := &walk{Binder: b, fields: map[string]Key{}, failed: map[string]bool{}}
	w.bind(v.Elem(), place{names: append([]string{prefix}, aliases...)})
	b.orderSecrets()
	w.validate(v, prefix)
	return w.faults
}

// find returns the entries under a folded key, and marks them as known.
func (b *Binder) find(folded string) []int {
	for _, i := range b.index[folded] {
		b.used[i] = true
	}
	return b.index[folded]
}

// Keys returns the keys that have been bound, by name.
func (b *Binder) Keys() []Key {
	return slices.SortedFunc(maps.Values(b.keys), func(x, y Key) int { return cmp.Compare(x.Name, y.Name) })
}

// Lookup returns a bound key, and its value in effect without masking.
func (b *Binder) Lookup(name string) (key Key, value string, ok bool) {
	value, ok = b.texts[fold(name)]
	return b.keys[fold(name)], value, ok
}
