package wiring

import (
	"cmp"
	"slices"
)

// link finds the sources of the node's needs. What is missing is a fault only if the node is reached.
func (p *plan) link(n *node) {
	for _, d := range n.needs {
		switch {
		case d.form == lifecycle:
		case d.form == group:
			d.sources = slices.Clone(p.global.members[d.t])
			if n.owner != nil {
				d.sources = append(d.sources, n.owner.private.members[d.t]...)
			}
			slices.SortStableFunc(d.sources, func(x, y *output) int { return cmp.Compare(x.node.Rank, y.node.Rank) })
		case d.fxGroup != "":
			d.sources = p.externalNode(d).outputs
		default:
			d.sources = slices.Clone(p.find(n, d))
		}
		for i, source := range d.sources {
			if n.PerTask && n.owner != nil && source.node.PerTask && source.node.owner == nil && source.node.Kind != KindBuiltIn {
				d.sources[i] = p.clone(source.node, n.owner).outputs[slices.Index(source.node.outputs, source)]
			}
		}
	}
}

// find looks in the component's own providers, then among the task's values, then in the modules. A singleton sees
// the task's values last, so that it gets the program's logger, and a fault for the others.
func (p *plan) find(n *node, d *need) []*output {
	if n.owner != nil {
		// A private provider that takes its own type wraps the modules' value.
		if found := n.owner.private.byKey[d.key]; len(found) > 0 && found[0].node != n {
			return found
		}
	}
	ofTask := p.tasks.byKey[d.key]
	if n.PerTask && len(ofTask) > 0 {
		return ofTask
	}
	if found := p.global.byKey[d.key]; len(found) > 0 {
		return found
	}
	if p.fxProvides(d.key) {
		return p.externalNode(d).outputs
	}
	return ofTask
}

func (p *plan) clone(template *node, u *unit) *node {
	if n, ok := u.clones[template]; ok {
		return n
	}
	n := p.declare(template.Declaration, template.module, u)
	for i, o := range n.outputs {
		o.offered = template.outputs[i].offered
	}
	u.clones[template] = n
	p.link(n)
	return n
}
