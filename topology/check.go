package topology

import (
	"fmt"
	"slices"
	"strings"

	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/internal/wiring"
)

// newFault makes a fault of text, whose first line continues a sentence about the subject. Further lines are hints.
func newFault(subject string, site wiring.Site, text string) wiring.Fault {
	lines := strings.Split(text, "\n")
	return wiring.Fault{Message: fmt.Sprintf("%s (%s) %s", subject, site, lines[0]), Hints: lines[1:]}
}

// check returns the nodes, each after all that it subscribes to, and every fault of the graph.
func (t *Topology) check() (ordered []*node, faults []wiring.Fault) {
	topologyFault := func(format string, args ...any) {
		faults = append(faults, newFault(fmt.Sprintf("topology %q", t.name), t.site, fmt.Sprintf(format, args...)))
	}
	if !task.ValidName(t.name) {
		topologyFault("can't have that name: %s", task.NameRule)
	}
	if t.workers < 1 {
		topologyFault("has Workers(%d), but that must be above 0", t.workers)
	}
	if !slices.ContainsFunc(t.nodes, func(n *node) bool { return n.spec.Kind == task.KindSpout }) {
		topologyFault("has no spout\nadd one with topology.AddSpout")
	}

	named := map[string]*node{}
	for _, n := range t.nodes {
		checked := *n // so that checking twice doesn't report twice
		checked.faults = slices.Clone(n.faults)
		if !task.ValidName(n.spec.Name) {
			checked.faultf("can't have that name: %s", task.NameRule)
		}
		if first, taken := named[n.spec.Name]; taken {
			checked.faultf("has the same name as the %s at %s", first.spec.Kind, first.spec.Component.Site)
		}
		named[n.spec.Name] = n
		if n.spec.Kind != task.KindSpout && len(n.sources) == 0 && len(n.faults) == 0 {
			checked.faultf("has no input\nsubscribe it to a stream, as in From(topology.Shuffle(node))")
		}
		faults = append(faults, checked.faults...)
	}

	ordered, cycles := sortNodes(t.nodes)
	for _, cycle := range cycles {
		topologyFault("has a cycle, whose full queues could wait for each other: %s\nsend tuples back through a queue table or a topic", cycle)
	}
	return ordered, faults
}

func sortNodes(nodes []*node) (ordered []*node, cycles []string) {
	done := map[*node]bool{}
	var path []*node
	var visit func(*node)
	visit = func(n *node) {
		if at := slices.Index(path, n); at >= 0 {
			names := []string{n.spec.Name}
			for _, step := range slices.Backward(path[at:]) {
				names = append(names, step.spec.Name)
			}
			cycles = append(cycles, strings.Join(names, " -> "))
			return
		}
		if done[n] {
			return
		}
		path = append(path, n)
		for _, source := range n.sources {
			visit(source)
		}
		path = path[:len(path)-1]
		done[n] = true
		ordered = append(ordered, n)
	}
	for _, n := range nodes {
		visit(n)
	}
	return ordered, cycles
}
