package wiring

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/upspout/upspout/internal/suggest"
)

const mostNearMisses = 5

// hints says why a need may be missing, and how to mend it.
func (p *plan) hints(n *node, d *need) []string {
	visible, dormant := slices.Concat(p.global.all, p.tasks.all), p.global.dormant
	if n.owner != nil {
		visible, dormant = append(visible, n.owner.private.all...), slices.Concat(dormant, n.owner.private.dormant)
	}
	var hints []string
	for _, o := range dormant {
		if o.key == d.key {
			hints = append(hints, fmt.Sprintf("%s provides it only %s", o.node, p.excluded(o.node)))
		}
	}
	for _, u := range p.units {
		if found := u.private.byKey[d.key]; len(found) > 0 && u != n.owner {
			hints = append(hints, fmt.Sprintf("%s provides it, but only to %s: move it to a module", found[0].node, u.Label))
		}
	}
	visible = slices.DeleteFunc(visible, func(o *output) bool { return o.node == n })
	if hints = append(hints, nearMisses(d.key, visible)...); len(hints) > 0 {
		return hints
	}
	return []string{likelyFix(d.t)}
}

func likelyFix(t reflect.Type) string {
	if t == reflect.TypeFor[context.Context]() {
		return "a constructor gets no context: take fx.Lifecycle and do the work in a start hook, or do it in Open or Prepare"
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	pkg, _, _ := strings.Cut(t.String(), ".")
	switch {
	case t.PkgPath() == "":
		return "put plain values in a struct, and provide that with di.Config or di.Provide"
	case strings.HasSuffix(t.Name(), "Config"):
		return fmt.Sprintf("add the module that declares it, or declare it: di.Config(\"prefix\", %s{})", t)
	case t.PkgPath() == "main":
		return "add di.Provide with its constructor to one of the modules"
	}
	return fmt.Sprintf("add the module that provides it (look for one in package %s) to topology.New or di.Import, or add di.Provide with its constructor", pkg)
}

// nearMisses tells of the outputs that are almost what is wanted.
func nearMisses(want key, outputs []*output) []string {
	var hints []string
	for _, o := range outputs {
		if miss := nearMiss(want, o); miss != "" && len(hints) < mostNearMisses {
			hints = append(hints, fmt.Sprintf("%s provides %s", o.node, miss))
		}
	}
	return hints
}

func nearMiss(want key, o *output) string {
	have := o.t
	switch {
	case o.fxGroup != "":
		return ""
	case o.node.Member && (have == want.t || want.t.Kind() == reflect.Slice && want.t.Elem() == have):
		return fmt.Sprintf("a member of a group: take di.Group[%s]", have)
	case o.node.Member:
		return ""
	case have == want.t && want.name == "":
		return fmt.Sprintf("%s: ask for it by name, with an fx.In field tagged `name:%q` or with di.ResolveNamed", o.key, o.name)
	case have == want.t:
		return o.keys()[len(o.keys())-1].String()
	case have == reflect.PointerTo(want.t):
		return fmt.Sprintf("%s: take the pointer", have)
	case want.t == reflect.PointerTo(have):
		return fmt.Sprintf("%s: take the value, not a pointer to it", have)
	case isContract(want.t) && have.Implements(want.t):
		return fmt.Sprintf("%s, which implements it: add di.As[%s]() there", have, want.t)
	case isContract(want.t) && reflect.PointerTo(have).Implements(want.t):
		return fmt.Sprintf("%s, whose pointer implements it: return a pointer, and add di.As[%s]() there", have, want.t)
	case isContract(have) && want.t.Implements(have):
		return fmt.Sprintf("the interface %s: take that", have)
	case have.String() == want.t.String():
		return fmt.Sprintf("a type of the same name from %s, not from %s", packageOf(have), packageOf(want.t))
	}
	if _, near := suggest.Nearest(want.name, []string{o.service}); near && want.name != "" && o.service != "" {
		return fmt.Sprintf("%s under that name", have)
	}
	return ""
}

// isContract reports whether t is an interface that not every type implements.
func isContract(t reflect.Type) bool { return t.Kind() == reflect.Interface && t.NumMethod() > 0 }

func packageOf(t reflect.Type) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.PkgPath()
}

// whyNot says why have cannot be used as want. It reads on from have's name.
func whyNot(have, want reflect.Type) string {
	if want.Kind() != reflect.Interface {
		return ", and di.As takes an interface"
	}
	if reflect.PointerTo(have).Implements(want) {
		return ": the methods are the pointer's, so return a pointer"
	}
	for method := range want.Methods() {
		if _, ok := have.MethodByName(method.Name); !ok {
			return ", which lacks the method " + method.Name
		}
	}
	return ", whose methods have other signatures"
}
