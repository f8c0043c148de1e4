package wiring

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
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

// traversal follows needs from some roots, and gathers the faults on the way.
type traversal struct {
	plan    *plan
	faults  faultList
	order   []*node // each after those that it needs
	reached map[*node]bool
	onPath  map[*node]bool
	path    []step
}

type step struct {
	node *node
	need *need
}

func (p *plan) traverse(roots []*node) *traversal {
	t := &traversal{plan: p, reached: map[*node]bool{}, onPath: map[*node]bool{}}
	t.faults.addAll(p.faults.list)
	// Components come first, so that a fault's chain starts at what the user wrote.
	for _, perTask := range []bool{true, false} {
		for _, root := range roots {
			if root.PerTask == perTask {
				t.visit(root)
			}
		}
	}
	return t
}

func (t *traversal) visit(n *node) {
	if t.reached[n] {
		return
	}
	t.reached[n], t.onPath[n] = true, true
	t.faults.addErrors(n.invalid)
	for _, feeder := range n.feeders {
		t.follow(feeder)
	}
	for _, d := range n.needs {
		if !n.broken {
			t.path = append(t.path, step{n, d})
			t.check(n, d)
			t.path = t.path[:len(t.path)-1]
		}
	}
	delete(t.onPath, n)
	t.order = append(t.order, n)
}

func (t *traversal) check(n *node, d *need) {
	switch {
	case d.form == lifecycle && n.PerTask:
		t.report("fx.Lifecycle, but it is made for each task, after the start hooks have run",
			"use the methods Open or Prepare, and Close; or move the hooks to a singleton")
	case d.form == required && len(d.sources) == 0:
		t.report(fmt.Sprintf("%s, which no module provides", d.key), t.plan.hints(n, d)...)
	case d.form != group && len(d.sources) > 1:
		t.report(fmt.Sprintf("%s, which is provided by each of %s", d.key, providers(d.sources)),
			fmt.Sprintf("choose one: take an fx.In struct whose field is tagged `name:%q`", d.sources[0].service))
		return
	}
	for _, source := range d.sources {
		if source.node.PerTask && !n.PerTask {
			t.report(fmt.Sprintf("%s, which is per task, from %s", d.key, source.node),
				fmt.Sprintf("%s is a singleton, which all tasks share: make it di.PerTask() too, or pass the value to its methods", n.label()))
		} else {
			t.follow(source.node)
		}
	}
}

func (t *traversal) follow(n *node) {
	if !t.onPath[n] {
		t.visit(n)
		return
	}
	start := max(0, slices.IndexFunc(t.path, func(s step) bool { return s.node == n }))
	hints := append(chain(t.path[start:]), "move what they share to a provider of its own")
	t.faults.add(fmt.Sprintf("%s depends on itself", n), hints...)
}

// report adds a fault of the last need on the path.
func (t *traversal) report(what string, hints ...string) {
	last := len(t.path) - 1
	t.faults.add(fmt.Sprintf("%s needs %s", t.path[last].node, what), append(chain(t.path[:last]), hints...)...)
}

// chain tells how a path led to a node, from the nearest step back to the root.
func chain(path []step) []string {
	const most = 20
	var lines []string
	for i, s := range slices.Backward(path) {
		if len(lines) < most || i == 0 {
			lines = append(lines, fmt.Sprintf("%s is needed by %s", s.need.key, s.node))
		} else if len(lines) == most {
			lines = append(lines, "...")
		}
	}
	return lines
}

func providers(outputs []*output) string {
	names := make([]string, len(outputs))
	for i, o := range outputs {
		names[i] = o.node.String()
	}
	return strings.Join(names, ", ")
}

// checkRest finds the faults that lie off the paths of the roots.
func (t *traversal) checkRest() {
	for _, n := range t.plan.nodes {
		if n.Kind == KindConfig && n.outputs[0].offered {
			t.faults.addErrors(n.invalid)
		}
	}
	for _, o := range t.plan.global.all {
		if o.node.Member && !t.reached[o.node] {
			t.checkStray(o)
		}
	}
	for _, u := range t.plan.units {
		for _, o := range u.private.all {
			switch {
			case t.reached[o.node]:
			case o.node.Member:
				t.checkMember(u, o)
			default:
				t.checkShadow(u, o)
			}
		}
	}
}

// checkStray refuses a member that was evidently meant for the group of another type, which would run without it.
func (t *traversal) checkStray(member *output) {
	var meant *need
	for _, n := range t.plan.nodes {
		for _, d := range n.needs {
			switch {
			case d.form != group:
			case d.t == member.t:
				return
			case t.reached[n] && member.t.AssignableTo(d.t) && (isContract(d.t) || d.t.Kind() == reflect.Func):
				meant = d
			}
		}
	}
	if meant != nil {
		t.faults.add(fmt.Sprintf("%s is a member of the group of %s, which nothing takes", member.node, member.t),
			fmt.Sprintf("to make it one of di.Group[%s], add di.As[%[1]s]()", meant.t))
	}
}

// checkMember refuses a private member of a group that the component does not take, such as an interceptor or a
// migration: whoever does take the group would run without it.
func (t *traversal) checkMember(u *unit, unused *output) {
	t.faults.add(fmt.Sprintf("%s has no effect on %s", unused.node, u.node),
		fmt.Sprintf("a member in With is private to the component, which does not take di.Group[%s]", unused.t),
		"move it to a module, where it counts for all")
}

// checkShadow refuses a private value that the component does not take, while a singleton that it takes is made from
// the modules' value of that type: the component would run without the setting that it was given.
func (t *traversal) checkShadow(u *unit, unused *output) {
	shadowed := t.plan.global.byKey[unused.key]
	if len(shadowed) == 0 || shadowed[0].node.Declaration == unused.node.Declaration {
		return
	}
	for _, n := range t.plan.traverse([]*node{u.node}).order {
		if slices.ContainsFunc(n.needs, func(d *need) bool { return slices.Contains(d.sources, shadowed[0]) }) {
			t.faults.add(fmt.Sprintf("%s has no effect on %s", unused.node, u.node),
				fmt.Sprintf("%s goes to %s, a singleton, which sees only the modules' value", unused.key, n),
				fmt.Sprintf("to give the component its own, add di.Provide(%s) to its With", cmp.Or(functionName(n.function), "its constructor")))
			return
		}
	}
}
