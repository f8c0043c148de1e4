package app

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/upspout/upspout/app/internal/admin"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/remote"
	"github.com/upspout/upspout/internal/wiring"
	"github.com/upspout/upspout/topology/storm"
)

func (p *program) stormCommand() *cobra.Command {
	return storm.Engine().Command(remote.Program{
		Topologies: p.topologies,
		Spec:       func(*cobra.Command) (wiring.Spec, error) { return p.stormSpec(), nil },
	})
}

// stormSpec is base without the keys under "storm", whose references a worker may be unable to read.
func (p *program) stormSpec() wiring.Spec {
	_, _ = p.describe() // to learn the secrets; faults are reported where they matter
	spec := p.base()
	spec.Options = []di.Option{di.Import(builtIn, admin.Module(p.values))}
	return spec
}

// serveStorm runs this process as a worker, if Storm has started it as one.
func (p *program) serveStorm(ctx context.Context) (isWorker bool, err error) {
	worker, err := storm.Engine().Launched(p.Args)
	if worker == nil {
		return err != nil, err
	}
	p.use(worker.Config)
	worker.Serve = p.adminOnWorker(worker.AdminPort)
	return true, worker.Run(ctx, p.stormSpec(), p.topologies...)
}
