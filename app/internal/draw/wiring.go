package draw

import (
	"fmt"
	"strings"

	"github.com/upspout/upspout/internal/wiring"
)

// Wiring draws what is injected where, by module. An arrow leads from a provider to what takes its value.
func Wiring(nodes []wiring.Node) Picture {
	var p Picture
	for _, n := range nodes {
		lines := append([]string{n.Label}, n.Provides...)
		p.add(home(n), box{lines: lines, rounded: n.Kind == wiring.KindComponent, dashed: idle(n)})
		for _, source := range n.Needs {
			p.arrows = append(p.arrows, arrow{from: source, to: n.ID})
		}
	}
	var b strings.Builder
	for i, g := range p.groups {
		if i > 0 {
			b.WriteByte('\n')
		}
		if g.title == "" {
			g.title = "program"
		}
		b.WriteString(g.title + "\n")
		for _, box := range g.boxes {
			describe(&b, nodes[box.id], nodes)
		}
	}
	p.Text = b.String()
	return p
}

// idle reports whether a run leaves n unbuilt. Configuration is always bound, and can be read without being injected.
func idle(n wiring.Node) bool { return !n.Used && n.Kind != wiring.KindConfig }

func home(n wiring.Node) string {
	switch {
	case n.Module != "":
		return "module " + n.Module
	case n.Namespace != "":
		return "topology " + n.Namespace
	}
	return ""
}

func describe(b *strings.Builder, n wiring.Node, nodes []wiring.Node) {
	fmt.Fprintf(b, "  %s", n.Label)
	if n.Site.File != "" {
		fmt.Fprintf(b, " (%s)", n.Site)
	}
	if len(n.Provides) > 0 {
		b.WriteString(": " + strings.Join(n.Provides, ", "))
	}
	if n.PerTask && n.Kind != wiring.KindComponent {
		b.WriteString(", per task")
	}
	if n.Owner != "" {
		b.WriteString(", for " + n.Owner)
	}
	if idle(n) {
		b.WriteString(", not needed by a run")
	}
	b.WriteByte('\n')
	for _, id := range n.Needs {
		fmt.Fprintf(b, "      <- %s, from %s\n", strings.Join(nodes[id].Provides, ", "), nodes[id].Label)
	}
}
