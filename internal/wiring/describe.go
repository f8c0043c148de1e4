package wiring

import (
	"slices"

	"github.com/upspout/upspout/internal/binding"
)

// Kind says how a [Node] was declared.
type Kind string

// The kinds of nodes.
const (
	KindComponent   Kind = "component"
	KindService     Kind = "service"
	KindProvider    Kind = "provider"
	KindConfig      Kind = "config"
	KindReplacement Kind = "replacement"
	KindBuiltIn     Kind = "built-in" // the logger, and the task's values
	KindFx          Kind = "fx"       // something that di.Fx provides
	kindCommand     Kind = "command"
)

// Node is a component, or something that provides values.
type Node struct {
	ID        int      `json:"id"` // its index in [Description.Wiring]
	Kind      Kind     `json:"kind"`
	Label     string   `json:"label"` // such as `service "filterService"` or repository.NewDB
	Provides  []string `json:"provides"`
	Module    string   `json:"module,omitempty"`
	Namespace string   `json:"namespace,omitempty"` // of a component, and of what is private to it
	Owner     string   `json:"owner,omitempty"`     // the label of the component that it is private to
	Site      Site     `json:"site"`
	PerTask   bool     `json:"perTask"`
	Used      bool     `json:"used"`  // a service or a component needs it, so a boot builds it
	Needs     []int    `json:"needs"` // IDs
}

// Description is a container as data.
type Description struct {
	Wiring []Node        // the providers that count, and the components
	Keys   []binding.Key // by name
	// Redact hides the configuration's secrets in text.
	Redact func(text string) string `json:"-"`
}

// Describe returns the wiring and the configuration keys.
func (c *Container) Describe() Description {
	ids := map[*node]int{}
	cloned := map[*node]bool{}
	for _, u := range c.plan.units {
		for template := range u.clones {
			cloned[template] = true
		}
	}
	var nodes []*node
	for _, n := range c.plan.nodes {
		offered := slices.ContainsFunc(n.outputs, func(o *output) bool { return o.offered })
		if c.reach.reached[n] || offered && n.Kind != KindBuiltIn && !cloned[n] {
			ids[n] = len(nodes)
			nodes = append(nodes, n)
		}
	}
	wiring := make([]Node, len(nodes))
	for i, n := range nodes {
		wiring[i] = n.describe(ids)
		wiring[i].Used = c.reach.reached[n]
	}
	return Description{wiring, c.plan.binder.Keys(), c.Redact}
}

// Describe returns what [Container.Describe] would, as far as it can be known, together with the error of [New].
func Describe(spec Spec) (Description, error) {
	c := check(spec)
	return c.Describe(), c.reach.faults.err()
}

func (n *node) describe(ids map[*node]int) Node {
	described := Node{ID: ids[n], Kind: n.Kind, Label: n.label(), Module: n.module, Site: n.Site, PerTask: n.PerTask}
	described.Provides, described.Needs = []string{}, []int{}
	if n.owner != nil {
		described.Namespace = n.owner.Namespace
		if n.Kind != KindComponent {
			described.Owner = n.owner.Label
		}
	}
	for _, o := range n.outputs {
		if o.at.index >= 0 {
			described.Provides = append(described.Provides, o.String())
		}
	}
	sources := slices.Clone(n.feeders)
	for _, d := range n.needs {
		for _, source := range d.sources {
			sources = append(sources, source.node)
		}
	}
	for _, source := range sources {
		if id, ok := ids[source]; ok && !slices.Contains(described.Needs, id) {
			described.Needs = append(described.Needs, id)
		}
	}
	return described
}
