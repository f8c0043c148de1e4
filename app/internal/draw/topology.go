package draw

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/upspout/upspout/app/internal/text"
	"github.com/upspout/upspout/internal/task"
)

// Topologies draws components and their streams, and tells how their executors are dealt to the workers.
func Topologies(graphs []*task.Graph) Picture {
	var p Picture
	var parts []string
	for _, g := range graphs {
		title := "topology " + g.Name + ": " + size(g)
		boxes := map[string]int{}
		for _, n := range g.Nodes {
			lines := []string{string(n.Kind) + " " + n.Name, parallelism(n.Executors, n.Tasks)}
			boxes[n.Name] = p.add(title, box{lines: lines, rounded: n.Kind != task.KindBolt})
			for _, edge := range n.Inputs {
				p.arrows = append(p.arrows, arrow{boxes[edge.From], boxes[n.Name], edge.Grouping})
			}
		}
		parts = append(parts, title+"\n\n"+components(g)+"\n"+workers(g))
	}
	p.Text = strings.Join(parts, "\n")
	return p
}

func parallelism(executors, tasks int) string {
	return text.Counted(executors, "executor") + ", " + text.Counted(tasks, "task")
}

func size(g *task.Graph) string {
	executors, tasks := 0, 0
	for _, n := range g.Nodes {
		executors, tasks = executors+n.Executors, tasks+n.Tasks
	}
	share := text.Counted((executors+g.Workers-1)/g.Workers, "executor")
	if executors%g.Workers != 0 {
		share = "up to " + share
	}
	return fmt.Sprintf("%s, %s, %s per worker", text.Counted(g.Workers, "worker"), parallelism(executors, tasks), share)
}

func components(g *task.Graph) string {
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "  COMPONENT\tEXECUTORS\tTASKS\tEMITS\tFROM")
	for _, n := range g.Nodes {
		emits, from := "-", "-"
		if n.Out != nil {
			emits = n.Out.String()
		}
		var inputs []string
		for _, edge := range n.Inputs {
			inputs = append(inputs, fmt.Sprintf("%s (%s)", edge.From, edge.Grouping))
			from = strings.Join(inputs, ", ")
		}
		fmt.Fprintf(table, "  %s %s\t%d\t%d\t%s\t%s\n", n.Kind, n.Name, n.Executors, n.Tasks, emits, from)
	}
	_ = table.Flush() // to memory
	return b.String()
}

// workers lists each worker's executors as NAME[FIRST TASK-LAST TASK].
func workers(g *task.Graph) string {
	var b strings.Builder
	for i, placements := range g.Place() {
		tasks := 0
		var executors []string
		for _, e := range placements {
			tasks += len(e.Tasks)
			span := fmt.Sprint(e.Tasks[0])
			if len(e.Tasks) > 1 {
				span += fmt.Sprint("-", e.Tasks[len(e.Tasks)-1])
			}
			executors = append(executors, fmt.Sprintf(" %s[%s]", e.Node.Name, span))
		}
		fmt.Fprintf(&b, "  worker %d: %s:%s\n", i+1, parallelism(len(placements), tasks), strings.Join(executors, ""))
	}
	return b.String()
}
