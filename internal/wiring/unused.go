package wiring

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
)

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
