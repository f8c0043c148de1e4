package app

import (
	"context"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/upspout/upspout/internal/inprocess"
	"github.com/upspout/upspout/internal/task"
)

func (p *program) runCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "run",
		Short: "Run in this process (the default)",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			runtime, err := p.newRuntime(p.base(), p.graphs)
			if err != nil {
				return err
			}
			stopAdmin, err := p.serveAdmin(cmd.Context(), runtime)
			if err != nil {
				return err
			}
			defer stopAdmin()
			return p.run(cmd.Context(), runtime, p.graphs)
		},
	}
}

// run runs graphs until their sources or ctx end, and sums them up.
func (p *program) run(ctx context.Context, runtime *task.Runtime, graphs []*task.Graph) error {
	began := time.Now()
	announced := make(chan struct{})
	cancelAnnouncement := context.AfterFunc(ctx, func() {
		defer close(announced)
		p.log.Info("stopping: finishing what is in flight; a second signal exits at once", zap.Duration("limit", runtime.Settings.DrainTimeout))
	})
	stopProgress := p.showProgress(runtime, graphs)
	err := inprocess.RunAll(ctx, runtime, graphs...)
	stopProgress()
	stopped := !cancelAnnouncement()
	if stopped {
		<-announced
	}

	var rows []summaryRow
	var total task.Stats
	for _, g := range graphs {
		for _, run := range runtime.Runs() {
			if run.Graph() != g {
				continue
			}
			for _, node := range g.Nodes {
				s := run.Stats(node)
				rows = append(rows, summaryRow{g.Name, node, s})
				total.Emitted += s.Emitted
				total.DeadLetters += s.DeadLetters
			}
		}
	}
	if err == nil || total.Emitted+total.DeadLetters > 0 { // a run that could not start has only its error to tell
		p.summarize(rows, time.Since(began).Round(time.Millisecond))
	}
	if err != nil || total.DeadLetters == 0 {
		return err
	}
	letters := deadLettersError{total.DeadLetters, p.Name}
	if stopped {
		p.log.Warn(letters.Error())
		return nil
	}
	return letters
}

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
