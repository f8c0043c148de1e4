package rules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/upspout/upspout/services/zookeeper"
)

// Editor changes the stored rules. Each change is checked before anything is written, and comes into force all at once.
// It is safe for concurrent use, by many processes.
type Editor struct {
	store  store
	shapes shapes
}

// NewEditor returns an editor of the rules that [New] follows when given the same arguments.
func NewEditor(config Config, session *zookeeper.Session, schemas ...AnySchema) (*Editor, error) {
	shapes, err := shapesOf(schemas)
	if err = cmp.Or(err, config.Validate()); err != nil {
		return nil, err
	}
	return &Editor{store: newStore(config, session), shapes: shapes}, nil
}

// Read returns the stored rules. It fails if a node cannot be decoded.
func (e *Editor) Read(ctx context.Context) (Set, error) {
	nodes, err := e.store.read(ctx)
	if err != nil {
		return Set{}, e.explain(err)
	}
	set, err := nodes.set()
	return set, e.explain(err)
}

// Put creates or replaces the entries of set, and leaves all others alone.
func (e *Editor) Put(ctx context.Context, set Set) error {
	nodes, entries, err := e.check(set, false)
	if err != nil {
		return e.explain(err)
	}
	return e.explain(e.store.write(ctx, false, func(stored tree) (tree, error) {
		var faults faults
		for _, entry := range entries {
			faults.add(entry.Path, cmp.Or(entry.checkParent(nodes, stored), checkClash(entry, stored)))
		}
		merged := maps.Clone(stored)
		if maps.Copy(merged, nodes); len(merged) > maxEntries {
			faults.add("the result", fmt.Errorf("has %d entries, over the limit of %d", len(merged), maxEntries))
		}
		return merged, faults.err()
	}))
}

// checkClash reports a rule whose path belongs to another, as "a-b" and "c" share one with "a" and "b-c".
func checkClash(e Entry, stored tree) error {
	if data, ok := stored[e.Path]; ok && e.Rule != nil {
		if old, err := decodeEntry(e.Path, data); err == nil && old.Rule.SelectorID != e.Rule.SelectorID {
			return fmt.Errorf("is taken by a rule of the selector %q: choose another id", old.Rule.SelectorID)
		}
	}
	return nil
}

// Refresh replaces all stored rules, of every plugin, by set.
func (e *Editor) Refresh(ctx context.Context, set Set) error {
	nodes, _, err := e.check(set, true)
	if err != nil {
		return e.explain(err)
	}
	return e.explain(e.store.write(ctx, true, func(tree) (tree, error) { return nodes, nil }))
}

// check compiles set as a reader would. If it is whole, each entry's parent must be in it.
func (e *Editor) check(set Set, whole bool) (tree, []Entry, error) {
	nodes, err := set.tree()
	if err != nil {
		return nil, nil, err
	}
	var faults faults
	entries := make([]Entry, 0, len(nodes))
	for path, data := range nodes {
		compiled := compileEntry(path, data, e.shapes)
		faults.add(path, cmp.Or(compiled.err, checkIntent(compiled.Entry)))
		if entries = append(entries, compiled.Entry); whole {
			faults.add(path, compiled.checkParent(nodes))
		}
	}
	return nodes, entries, faults.err()
}

// checkIntent reports what readers accept from ShenYu, but is a mistake when written here.
func checkIntent(e Entry) error {
	if s := e.Selector; s != nil && *s.Type == 0 && slices.ContainsFunc(s.Conditions, func(c Condition) bool { return c.ParamType == fieldParam }) {
		return errors.New("has the type 0, which ignores its conditions: set the type to 1")
	}
	return nil
}

// Delete removes the entries at the given paths, with a plugin's selectors and a selector's rules.
func (e *Editor) Delete(ctx context.Context, paths ...string) error {
	return e.explain(e.store.write(ctx, false, func(stored tree) (tree, error) {
		var faults faults
		doomed := map[string]bool{}
		for _, path := range paths {
			doomed[path] = true
			if _, ok := stored[path]; !ok {
				faults.add(fmt.Sprintf("%q", clip(path)), errors.New("does not exist: give a path as `rules list` prints it"))
			}
		}
		kept := maps.Clone(stored)
		maps.DeleteFunc(kept, func(path string, data []byte) bool {
			_, plugin, _, _ := locate(path)
			return doomed[path] || doomed[pluginPath(plugin)] || doomed[selectorOf(path, data, stored)]
		})
		return kept, faults.err()
	}))
}

// selectorOf returns the path of the selector that a rule belongs to. A rule that cannot be decoded goes by its name.
func selectorOf(path string, data []byte, stored tree) string {
	dir, plugin, name, _ := locate(path)
	if dir != ruleDir {
		return ""
	}
	if e, err := decodeEntry(path, data); err == nil {
		return e.parent()
	}
	for i := strings.LastIndexByte(name, '-'); i > 0; i = strings.LastIndexByte(name[:i], '-') {
		if _, ok := stored[selectorPath(plugin, name[:i])]; ok {
			return selectorPath(plugin, name[:i])
		}
	}
	return ""
}

func (e *Editor) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("rules in %s: %w", e.store, err)
}
