// Package draw turns topologies and wiring into text, DOT and Mermaid.
package draw

import (
	"fmt"
	"strings"
	"unicode"
)

// Picture is a drawing of boxes and arrows.
type Picture struct {
	Text   string // the same, for a terminal
	groups []group
	arrows []arrow
	boxes  int
}

type group struct {
	title string // empty for the boxes that are in no group
	boxes []box
}

type box struct {
	id      int
	lines   []string
	rounded bool
	dashed  bool
}

type arrow struct {
	from, to int
	label    string
}

// add puts b in the group of that title, and returns its number.
func (p *Picture) add(title string, b box) int {
	b.id = p.boxes
	p.boxes++
	for i := range p.groups {
		if p.groups[i].title == title {
			p.groups[i].boxes = append(p.groups[i].boxes, b)
			return b.id
		}
	}
	p.groups = append(p.groups, group{title, []box{b}})
	return b.id
}

// DOT returns the picture in Graphviz's language.
func (p Picture) DOT() string {
	quote := func(lines ...string) string {
		return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\n", `\n`).Replace(strings.Join(lines, "\n")) + `"`
	}
	var b strings.Builder
	b.WriteString("digraph {\n  rankdir=LR\n  node [shape=box]\n")
	for i, g := range p.groups {
		indent := "  "
		if g.title != "" {
			indent = "    "
			fmt.Fprintf(&b, "  subgraph cluster_%d {\n    label=%s\n", i, quote(g.title))
		}
		for _, box := range g.boxes {
			style := ""
			if box.dashed {
				style = " style=dashed"
			} else if box.rounded {
				style = " style=rounded"
			}
			fmt.Fprintf(&b, "%sn%d [label=%s%s]\n", indent, box.id, quote(box.lines...), style)
		}
		if g.title != "" {
			b.WriteString("  }\n")
		}
	}
	for _, a := range p.arrows {
		fmt.Fprintf(&b, "  n%d -> n%d", a.from, a.to)
		if a.label != "" {
			fmt.Fprintf(&b, " [label=%s]", quote(a.label))
		}
		b.WriteByte('\n')
	}
	return b.String() + "}\n"
}

// Mermaid returns the picture as a Mermaid flowchart.
func (p Picture) Mermaid() string {
	var b strings.Builder
	b.WriteString("flowchart LR\n")
	for i, g := range p.groups {
		indent := "  "
		if g.title != "" {
			indent = "    "
			fmt.Fprintf(&b, "  subgraph g%d[%s]\n", i, mermaidQuote(g.title))
		}
		for _, box := range g.boxes {
			shape := "[%s]"
			if box.rounded {
				shape = "(%s)"
			}
			fmt.Fprintf(&b, "%sn%d"+shape+"\n", indent, box.id, mermaidQuote(box.lines...))
			if box.dashed {
				fmt.Fprintf(&b, "%sstyle n%d stroke-dasharray: 4\n", indent, box.id)
			}
		}
		if g.title != "" {
			b.WriteString("  end\n")
		}
	}
	for _, a := range p.arrows {
		label := ""
		if a.label != "" {
			label = "|" + mermaidQuote(a.label) + "|"
		}
		fmt.Fprintf(&b, "  n%d -->%s n%d\n", a.from, label, a.to)
	}
	return b.String()
}

// mermaidQuote writes as entities all that Mermaid could read as syntax, Markdown or HTML.
func mermaidQuote(lines ...string) string {
	var b strings.Builder
	for i, line := range lines {
		if i > 0 {
			b.WriteString("<br>")
		}
		for _, r := range line {
			if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" .,-/", r) {
				b.WriteRune(r)
			} else {
				fmt.Fprintf(&b, "#%d;", r)
			}
		}
	}
	return `"` + b.String() + `"`
}
