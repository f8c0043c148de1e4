package app

import (
	"context"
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
