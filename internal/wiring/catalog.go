package wiring

import (
	"fmt"
	"reflect"
	"slices"
)

// catalog is what can be asked for in one scope: the modules', or a component's own.
type catalog struct {
	byKey    map[key][]*output
	members  map[reflect.Type][]*output
	services map[string]*node
	all      []*output
	dormant  []*output // of providers whose conditions do not hold
}

// keys returns what the output answers to.
func (o *output) keys() []key {
	if o.service == "" || o.service == o.name {
		return []key{o.key}
	}
	return []key{o.key, {o.t, o.service}}
}

func (c *catalog) offer(o *output) {
	if c.byKey == nil {
		c.byKey, c.members = map[key][]*output{}, map[reflect.Type][]*output{}
	}
	o.offered = true
	if o.at.index < 0 {
		return
	}
	c.all = append(c.all, o)
	switch {
	case o.fxGroup != "":
	case o.node.Member:
		c.members[o.t] = append(c.members[o.t], o)
	default:
		for _, k := range o.keys() {
			c.byKey[k] = append(c.byKey[k], o)
		}
	}
}

func (c *catalog) has(o *output) bool {
	if o.node.Member {
		return len(c.members[o.t]) > 0
	}
	return len(c.byKey[o.key]) > 0
}

// choose fills the catalog with the providers that count.
func (p *plan) choose(c *catalog, declared []*node) {
	var fallbacks []*node
	for _, n := range declared {
		switch {
		case n.Kind == KindReplacement:
		case p.excluded(n) != "":
			c.dormant = append(c.dormant, n.outputs...)
		case n.IfMissing:
			fallbacks = append(fallbacks, n)
		default:
			p.admit(c, n)
		}
	}
	for _, n := range fallbacks {
		if !slices.ContainsFunc(n.outputs, func(o *output) bool { return c.has(o) || p.global.has(o) || p.fxProvides(o.key) }) {
			p.admit(c, n)
		}
	}
}

func (p *plan) admit(c *catalog, n *node) {
	if n.Kind == KindService {
		if other := c.services[n.Service]; other != nil {
			p.faults.add(fmt.Sprintf("%s has the name of %s", n, other), "rename one of them")
		} else if c.services == nil {
			c.services = map[string]*node{}
		}
		c.services[n.Service] = n
	}
	for _, o := range n.outputs {
		const fix = "drop one, or tell them apart with di.Named, di.Member, di.IfMissing, di.InProfile or di.When"
		single := !n.Member && o.fxGroup == "" && o.at.index >= 0
		// Services of one type are told apart by their names.
		if rivals := c.byKey[o.key]; single && len(rivals) > 0 && (o.service == "" || rivals[0].service == "") {
			p.faults.add(fmt.Sprintf("%s is provided twice: by %s and by %s", o.key, rivals[0].node, n), fix)
			continue
		}
		if single && c == &p.global && p.fxProvides(o.key) {
			p.faults.add(fmt.Sprintf("%s is provided twice: by di.Fx (%s) and by %s", o.key, p.fromFx[fxName(o.key)], n), fix)
			continue
		}
		c.offer(o)
	}
}

// replace applies the replacements. A global one reaches private providers too, unless the component has its own.
func (p *plan) replace(declared []*node) {
	for _, n := range declared {
		if n.Kind != KindReplacement {
			continue
		}
		found := p.provides(&p.global, n.outputs[0].key)
		if found {
			p.substitute(&p.global, n)
		}
		for _, u := range p.units {
			if u.private.mentions(n.outputs[0].key) {
				found = true
				p.substitute(&u.private, p.declare(n.Declaration, n.module, u))
			}
		}
		if !found {
			p.replacesNothing(n)
		}
	}
	for _, u := range p.units {
		for _, n := range u.declared {
			switch k := n.outputs[0].key; {
			case n.Kind != KindReplacement:
			case u.private.mentions(k) || p.provides(&p.global, k):
				p.substitute(&u.private, n)
			default:
				p.replacesNothing(n)
			}
		}
	}
}

func (p *plan) provides(c *catalog, k key) bool { return c.mentions(k) || p.fxProvides(k) }

// mentions reports whether k is provided, or would be under another configuration.
func (c *catalog) mentions(k key) bool {
	return len(c.byKey[k]) > 0 || slices.ContainsFunc(c.dormant, func(o *output) bool { return o.key == k && !o.node.Member })
}

func (p *plan) replacesNothing(n *node) {
	k := n.outputs[0].key
	hints := nearMisses(k, p.global.all)
	if len(hints) > 0 {
		hints = append(hints, "name the type that is provided, as in di.Replace[TheInterface](fake)")
	}
	if p.spec.Partial && n.module == "" && n.owner == nil {
		hints = append(hints, "in a local cluster, import the module that provides it beside the replacement: local.With(di.Import(module), ...)")
	}
	p.faults.add(fmt.Sprintf("%s replaces nothing: no module provides %s", n, k), hints...)
}

// substitute puts the replacement n in the place of what the catalog holds, under the same names.
func (p *plan) substitute(c *catalog, n *node) {
	replacement := n.outputs[0]
	replaced := c.byKey[replacement.key]
	if len(replaced) > 1 {
		p.faults.add(fmt.Sprintf("%s could replace any of %s", n, providers(replaced)), "use di.ReplaceNamed")
		return
	}
	// A component's replacement of the modules' service answers to its name too.
	if shadowed := p.global.byKey[replacement.key]; len(replaced) == 0 && len(shadowed) == 1 {
		replacement.name, replacement.service = shadowed[0].name, shadowed[0].service
	}
	for _, old := range slices.Clone(replaced) {
		replacement.name, replacement.service = old.name, old.service
		old.offered = false
		isOld := func(o *output) bool { return o == old }
		c.all = slices.DeleteFunc(c.all, isOld)
		for _, k := range old.keys() {
			c.byKey[k] = slices.DeleteFunc(c.byKey[k], isOld)
		}
	}
	c.offer(replacement)
}
