package rules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/upspout/upspout/services/zookeeper"
)

const (
	maxEntries = 100_000
	maxNode    = 256 << 10
	maxName    = 255

	pluginDir   = "plugin"
	selectorDir = "selector"
	ruleDir     = "rule"
)

// A tree holds the JSON of each entry, by its path. It is what both sources store.
type tree map[string][]byte

// locate splits an entry's path. It reports false for any other path.
func locate(path string) (dir, plugin, name string, ok bool) {
	dir, rest, _ := strings.Cut(path, "/")
	plugin, name, nested := strings.Cut(rest, "/")
	if dir == pluginDir {
		return dir, plugin, plugin, plugin != "" && !nested
	}
	return dir, plugin, name, (dir == selectorDir || dir == ruleDir) && name != "" && !strings.Contains(name, "/")
}

func pluginPath(plugin string) string       { return pluginDir + "/" + plugin }
func selectorPath(plugin, id string) string { return selectorDir + "/" + plugin + "/" + id }
func (r *Rule) path() string                { return ruleDir + "/" + r.PluginName + "/" + r.SelectorID + "-" + r.ID }

// decodeEntry reads a node. What the path says need not be repeated in the data, and must not be contradicted.
func decodeEntry(path string, data []byte) (Entry, error) {
	dir, plugin, name, _ := locate(path)
	e := Entry{Path: path}
	var err error
	switch dir {
	case pluginDir:
		e.Plugin = new(Plugin)
		if err = decodeJSON(data, e.Plugin, false); err == nil {
			err = agree("name", &e.Plugin.Name, name)
		}
	case selectorDir:
		e.Selector = new(Selector)
		if err = decodeJSON(data, e.Selector, false); err == nil {
			err = cmp.Or(agree("pluginName", &e.Selector.PluginName, plugin), agree("id", &e.Selector.ID, name))
		}
	default:
		e.Rule = new(Rule)
		if err = decodeJSON(data, e.Rule, false); err == nil {
			err = cmp.Or(agree("pluginName", &e.Rule.PluginName, plugin), e.Rule.identify(name))
		}
	}
	if err != nil {
		return Entry{Path: path}, err
	}
	e.fillDefaults()
	return e, nil
}

func agree(field string, value *string, want string) error {
	if *value != "" && *value != want {
		return fmt.Errorf("has the %s %q, but its path says %q: make them agree", field, clip(*value), want)
	}
	*value = want
	return nil
}

// identify completes the rule's two IDs from its node's name. Either may hold hyphens.
func (r *Rule) identify(name string) error {
	switch {
	case r.SelectorID != "" && r.ID == "":
		r.ID = strings.TrimPrefix(name, r.SelectorID+"-")
	case r.SelectorID == "" && r.ID != "":
		r.SelectorID = strings.TrimSuffix(name, "-"+r.ID)
	case r.SelectorID == "" && strings.Count(name, "-") == 1:
		r.SelectorID, r.ID, _ = strings.Cut(name, "-")
	case r.SelectorID == "":
		return errors.New("does not say which selector it belongs to: name the node SELECTOR-RULE, and give it a selectorId")
	}
	if r.SelectorID+"-"+r.ID != name {
		return fmt.Errorf("has the selectorId %q and the id %q, but its node is not named SELECTOR-RULE after them",
			clip(r.SelectorID), clip(r.ID))
	}
	return nil
}

// fillDefaults spells out what was left out, so that whoever reads the entry need not know the defaults.
func (e Entry) fillDefaults() {
	var conditions *[]Condition
	switch {
	case e.Plugin != nil:
		e.Plugin.Enabled = new(on(e.Plugin.Enabled))
		return
	case e.Selector != nil:
		e.Selector.Enabled, e.Selector.Continued = new(on(e.Selector.Enabled)), new(on(e.Selector.Continued))
		e.Selector.Type = cmp.Or(e.Selector.Type, new(min(1, len(e.Selector.Conditions))))
		conditions = &e.Selector.Conditions
	default:
		e.Rule.Enabled = new(on(e.Rule.Enabled))
		conditions = &e.Rule.Conditions
	}
	*conditions = slices.Clone(*conditions)
	for i, c := range *conditions {
		(*conditions)[i].ParamType = cmp.Or(c.ParamType, fieldParam)
	}
}

// tree gives each entry of s its path. It reports entries that cannot have one, or would share it.
func (s Set) tree() (tree, error) {
	if n := len(s.Plugins) + len(s.Selectors) + len(s.Rules); n > maxEntries {
		return nil, fmt.Errorf("%w: %d entries are over the limit of %d", ErrInvalid, n, maxEntries)
	}
	nodes := tree{}
	var faults faults
	add := func(list string, i int, e Entry, value any, problems ...error) {
		e.fillDefaults()
		data, err := encodeJSON(value), cmp.Or(problems...)
		switch {
		case err != nil:
			faults.add(fmt.Sprintf("item %d of %s", i+1, list), err)
		case nodes[e.Path] != nil:
			faults.add(e.Path, errors.New("occurs twice: give each entry a path of its own"))
		case len(data) > maxNode:
			faults.add(e.Path, fmt.Errorf("takes %d bytes, over the limit of %d: split it", len(data), maxNode))
		default:
			nodes[e.Path] = data
		}
	}
	for i, p := range s.Plugins {
		add("plugins", i, Entry{Path: pluginPath(p.Name), Plugin: &p}, &p, checkName("name", p.Name))
	}
	for i, s := range s.Selectors {
		add("selectors", i, Entry{Path: selectorPath(s.PluginName, s.ID), Selector: &s}, &s,
			checkName("id", s.ID), checkName("pluginName", s.PluginName))
	}
	for i, r := range s.Rules {
		add("rules", i, Entry{Path: r.path(), Rule: &r}, &r,
			checkName("id", r.ID), checkName("pluginName", r.PluginName), checkName("selectorId", r.SelectorID))
	}
	return nodes, faults.err()
}

func checkName(field, name string) error {
	switch {
	case name == "":
		return fmt.Errorf("has no %s", field)
	case len(name) > maxName || strings.Contains(name, "/") || zookeeper.CheckPath("/"+name) != nil:
		return fmt.Errorf("has the %s %q, which cannot name a node: use up to %d bytes of plain text with no slash",
			field, clip(name), maxName)
	}
	return nil
}

// parent returns the path of the entry without which e has no effect, if there is one.
func (e Entry) parent() string {
	switch {
	case e.Selector != nil:
		return pluginPath(e.Selector.PluginName)
	case e.Rule != nil:
		return selectorPath(e.Rule.PluginName, e.Rule.SelectorID)
	}
	return ""
}

// checkParent reports an entry whose parent is in none of the trees.
func (e Entry) checkParent(trees ...tree) error {
	parent := e.parent()
	if parent == "" || slices.ContainsFunc(trees, func(t tree) bool { _, ok := t[parent]; return ok }) {
		return nil
	}
	return fmt.Errorf("belongs to %s, which does not exist: add it", parent)
}

// compareEntries puts entries in the order in which they are tried: a selector's rules are together, and sorted.
func compareEntries(a, b Entry) int {
	switch {
	case a.Selector != nil && b.Selector != nil:
		x, y := a.Selector, b.Selector
		return cmp.Or(cmp.Compare(x.PluginName, y.PluginName), cmp.Compare(x.Sort, y.Sort), cmp.Compare(x.ID, y.ID))
	case a.Rule != nil && b.Rule != nil:
		x, y := a.Rule, b.Rule
		return cmp.Or(cmp.Compare(x.PluginName, y.PluginName), cmp.Compare(x.SelectorID, y.SelectorID),
			cmp.Compare(x.Sort, y.Sort), cmp.Compare(x.ID, y.ID))
	}
	return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.Path, b.Path))
}

func (e Entry) rank() int {
	return slices.Index([]bool{e.Plugin != nil, e.Selector != nil, e.Rule != nil, true}, true)
}

// ErrInvalid is wrapped by each error that is caused by what the rules say, and not by where they are stored.
var ErrInvalid = errors.New("invalid rules")

// faults gathers what is wrong with entries, to report it in one error of bounded length.
type faults []string

func (f *faults) add(subject string, err error) {
	if err != nil {
		*f = append(*f, subject+" "+err.Error())
	}
}

func (f faults) err() error {
	const shown = 10
	if len(f) == 0 {
		return nil
	}
	slices.Sort(f)
	text := strings.Join(f[:min(shown, len(f))], "\n  ")
	if len(f) > shown {
		text += fmt.Sprintf("\n  and %d more", len(f)-shown)
	}
	return fmt.Errorf("%w: %s", ErrInvalid, text)
}
