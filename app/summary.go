package app

import (
	"fmt"
	"text/tabwriter"
	"time"

	"go.uber.org/zap"

	"github.com/upspout/upspout/internal/task"
)

type summaryRow struct {
	topology string
	node     *task.Node
	task.Stats
}

// summarize writes to the log's stream, since standard output may be carrying the program's data.
func (p *program) summarize(rows []summaryRow, took time.Duration) {
	if !p.log.Core().Enabled(zap.InfoLevel) {
		return
	}
	if !p.readable {
		for _, r := range rows {
			p.log.Info("summary", zap.String("topology", r.topology), zap.String("component", r.node.Name), zap.Int("tasks", r.node.Tasks),
				zap.Int64("received", r.Received), zap.Int64("emitted", r.Emitted), zap.Int64("acked", r.Acked),
				zap.Int64("failures", r.Failures), zap.Int64("deadLetters", r.DeadLetters), zap.Duration("took", took))
		}
		return
	}
	table := tabwriter.NewWriter(p.console, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nCOMPONENT\tTASKS\tRECEIVED\tEMITTED\tACKED\tFAILURES\tDEAD LETTERS")
	for _, r := range rows {
		name := r.node.Name
		if len(p.graphs) > 1 {
			name = r.topology + "." + name
		}
		fmt.Fprintf(table, "%s\t%d\t%s\t%s\t%s\t%d\t%d\n", name, r.node.Tasks,
			unless(r.node.Kind == task.KindSpout, r.Received), unless(r.node.Kind == task.KindSink, r.Emitted),
			unless(r.node.Kind != task.KindSpout, r.Acked), r.Failures, r.DeadLetters)
	}
	fmt.Fprintf(table, "ran for %s\n", took)
	_ = table.Flush() // there is nowhere else to report it
}

func unless(meaningless bool, count int64) string {
	if meaningless {
		return "-"
	}
	return fmt.Sprint(count)
}
