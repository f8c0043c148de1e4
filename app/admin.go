package app

import (
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/upspout/upspout/app/internal/admin"
	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/internal/wiring"
	"github.com/upspout/upspout/repository"
)

const rebindEvery = 2 * time.Second

// serveAdmin starts the admin server, if admin.addr is set. It serves until stop is called, and so through the drain
// that follows the end of ctx.
func (p *program) serveAdmin(ctx context.Context, runtime *task.Runtime) (stop func(), err error) {
	config, _ := wiring.Bound[admin.Config](runtime.Container())
	if config.Addr == "" {
		return func() {}, nil
	}
	server, err := admin.Start(config, p.administered(ctx, runtime, p.graphs))
	if err != nil {
		return nil, fmt.Errorf("%w; choose another admin.addr", err)
	}
	return server.Close, nil
}

// adminOnWorker returns what serves a Storm worker's admin page on the given port, if admin.addr is set.
// A port that is taken is tried again, since the worker that this one replaces lives on for some seconds.
func (p *program) adminOnWorker(port int) func(context.Context, *task.Runtime) {
	return func(ctx context.Context, runtime *task.Runtime) {
		config, _ := wiring.Bound[admin.Config](runtime.Container())
		if config.Addr == "" {
			return
		}
		shown := p.administered(ctx, runtime, []*task.Graph{runtime.Runs()[0].Graph()})
		shown.Worker = true
		for first := true; ctx.Err() == nil; first = false {
			server, err := admin.Start(config.WithPort(port), shown)
			if err == nil {
				<-ctx.Done()
				server.Close()
				return
			}
			if first {
				p.log.Warn("working without an admin page until its port is free; storm.admin-offset moves the port", zap.Error(err))
			}
			select {
			case <-time.After(rebindEvery):
			case <-ctx.Done():
			}
		}
	}
}

func (p *program) administered(ctx context.Context, runtime *task.Runtime, graphs []*task.Graph) admin.Program {
	nodes := runtime.Container().Describe().Wiring
	database, _ := wiring.Bound[repository.Config](runtime.Container())
	return admin.Program{
		Name: p.Name, Args: p.Args, Runtime: runtime, Graphs: graphs, Log: p.log, Stopping: ctx.Done(),
		NoStoreYet: func() bool { return noStoreYet(nodes, database) },
	}
}
