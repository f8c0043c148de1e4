package wiring

import (
	"fmt"
	"slices"
	"strings"
)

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
