package wiring

import (
	"fmt"
	"reflect"
	"slices"

	"go.uber.org/zap"

	"github.com/upspout/upspout/internal/binding"
)

// plan is a Spec with its modules flattened, its configuration bound and its needs linked to their sources.
// A container only reads it.
type plan struct {
	spec    Spec
	binder  *binding.Binder
	boot    bootConfig
	faults  faultList // those that hold whatever is built
	modules []*Module
	raw     []*rawOptions
	global  catalog
	tasks   catalog // what the engine supplies
	units   []*unit
	roots   []*node // services, then components

	nodes    []*node
	external map[fxKey]*node
	fromFx   map[string]Site // what the raw options provide, as fx names it
}

// unit is a component with what is private to it.
type unit struct {
	*Component
	node     *node
	declared []*node
	private  catalog
	clones   map[*node]*node // the modules' per-task providers, linked as this component sees them
}

func newPlan(spec Spec) *plan {
	p := &plan{spec: spec, binder: binding.NewBinder(spec.Config), external: map[fxKey]*node{}}
	declared := p.flatten()
	p.bindConfiguration()
	p.probeFx()
	p.choose(&p.global, declared)
	for _, u := range p.units {
		p.choose(&u.private, u.declared)
	}
	p.replace(declared)
	p.assignTags()
	for _, n := range p.nodes { // not those that linking adds, which it links itself
		p.link(n)
	}
	for _, n := range p.nodes {
		if isService := n.Kind == KindService || n.Kind == KindReplacement && n.outputs[0].service != ""; isService && n.outputs[0].offered {
			p.roots = append(p.roots, n)
		}
	}
	for _, u := range p.units {
		p.roots = append(p.roots, u.node)
	}
	return p
}

func (p *plan) add(n *node) *node {
	n.id = len(p.nodes)
	p.nodes = append(p.nodes, n)
	return n
}

// flatten makes a node of each declaration, and returns those that are private to no component.
func (p *plan) flatten() []*node {
	var declared []*node
	seen, seenDeclaration := map[*Module]bool{}, map[*Declaration]bool{}
	include := func(c contents, module string) {
		for _, d := range c.declarations {
			if !seenDeclaration[d] {
				seenDeclaration[d] = true
				declared = append(declared, p.declare(d, module, nil))
			}
		}
	}
	visit := func(m *Module) {
		p.modules = append(p.modules, m)
		p.share(m.contents)
		include(m.contents, m.name)
	}
	root := contentsOf(p.spec.Options)
	modules := slices.Clone(p.spec.Modules)
	if slices.Contains(modules, nil) {
		p.faults.add("one of the modules is nil", nilModuleHint)
	}
	modules = append(modules, p.share(root)...)
	for _, component := range p.spec.Components {
		own := contentsOf(component.Options)
		modules = append(modules, p.share(own)...)
		p.addUnit(component, own)
	}
	for _, m := range modules {
		m.walk(seen, visit)
	}
	include(root, "")
	p.checkModules()

	logger := &Declaration{Kind: KindBuiltIn, IfMissing: true, Value: reflect.ValueOf(p.logger())}
	declared = append(declared, p.declare(logger, "", nil))
	declared[len(declared)-1].title = "the program's logger"
	for _, t := range p.spec.TaskTypes {
		n := p.declare(&Declaration{Kind: KindBuiltIn, PerTask: true, Value: reflect.Zero(t)}, "", nil)
		n.title = "the task"
		p.tasks.offer(n.outputs[0])
	}
	return declared
}

const nilModuleHint = "declare a module as a package variable, with di.NewModule as its initial value"

func (p *plan) logger() *zap.Logger {
	if p.spec.Logger == nil {
		return zap.NewNop()
	}
	return p.spec.Logger
}

// share takes in what is global wherever it is declared, and returns the imports.
func (p *plan) share(c contents) []*Module {
	for _, raw := range c.raw {
		if !slices.Contains(p.raw, raw) {
			p.raw = append(p.raw, raw)
		}
	}
	var modules []*Module
	for _, i := range c.imports {
		if i.module == nil {
			p.faults.add(fmt.Sprintf("di.Import (%s) is given a nil module", i.site), nilModuleHint)
		}
		modules = append(modules, i.module)
	}
	return modules
}

// checkModules finds a module that a function has made twice, whose hooks and group members would count twice.
// Unrelated modules may share a name.
func (p *plan) checkModules() {
	type origin struct {
		name string
		site Site
		call uintptr
	}
	seen := map[origin]bool{}
	for _, m := range p.modules {
		o := origin{m.name, m.site, m.call}
		if seen[o] {
			p.faults.add(fmt.Sprintf("module %q (%s) is made twice", m.name, m.site), "make it once, and import that one wherever it is needed")
		}
		seen[o] = true
	}
}

func (p *plan) declare(d *Declaration, module string, owner *unit) *node {
	n := p.add(&node{Declaration: d, module: module, owner: owner})
	if d.Value.IsValid() {
		n.bound = d.Value
		n.outputs = []*output{{key: key{d.Value.Type(), d.Name}, node: n}}
		return n
	}
	err := n.parse()
	if err == nil {
		err = n.qualify()
	}
	if err != nil {
		n.broken = true
		p.faults.add(fmt.Sprintf("%s %v", n, err))
	}
	if !slices.ContainsFunc(n.outputs, func(o *output) bool { return o.fxGroup == "" }) {
		marker := &output{key: key{t: reflect.TypeFor[struct{}]()}, node: n, at: position{index: -1}}
		n.outputs = append(n.outputs, marker)
	}
	return n
}

func (p *plan) addUnit(c *Component, own contents) {
	u := &unit{Component: c, clones: map[*node]*node{}}
	p.units = append(p.units, u)
	d := &Declaration{Kind: KindComponent, Site: c.Site, Constructor: c.Constructor, PerTask: true}
	u.node = p.add(&node{Declaration: d, owner: u, title: c.Label})
	if err := u.node.parse(); err != nil {
		u.node.broken = true
		p.faults.add(fmt.Sprintf("%s %v", u.node, err), fmt.Sprintf("give a function that returns %s", c.Result))
	} else if outputs := u.node.outputs; len(outputs) != 1 || !outputs[0].t.AssignableTo(c.Result) {
		p.faults.add(fmt.Sprintf("%s has a constructor of type %T", u.node, c.Constructor),
			fmt.Sprintf("it must return %s, or (%[1]s, error)", c.Result))
	}
	for _, d := range own.declarations {
		u.declared = append(u.declared, p.declare(d, "", u))
	}
}

// assignTags gives each output its key in fx. Those that the raw options must not see get a name of their own.
func (p *plan) assignTags() {
	for _, n := range p.nodes {
		for i, o := range n.outputs {
			switch found := p.global.byKey[o.key]; {
			case o.fxGroup != "":
				o.tag = tag("group", o.fxGroup)
			case len(found) == 1 && found[0] == o:
				o.tag = tag("name", o.name)
			default:
				o.tag = tag("name", fmt.Sprintf("di#%d.%d", n.id, i))
			}
		}
	}
}

func tag(name, value string) reflect.StructTag {
	if value == "" {
		return ""
	}
	return reflect.StructTag(fmt.Sprintf("%s:%q", name, value))
}
