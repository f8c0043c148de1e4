package admin

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/singleflight"

	"github.com/upspout/upspout/app/internal/monitor"
	"github.com/upspout/upspout/app/internal/page"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/task"
)

// farewell is how long the requests in progress get at the end, once their contexts have been cancelled.
const farewell = time.Second

// Program is what a server shows.
type Program struct {
	Name    string
	Args    []string
	Runtime *task.Runtime
	Graphs  []*task.Graph
	Log     *zap.Logger
	// Worker says that this process is one of a Storm topology's, and so may have only some of the tasks.
	Worker bool
	// Stopping is closed when the program has been told to stop.
	Stopping <-chan struct{}
	// NoStoreYet reports whether asking for dead letters would create a database that nothing has needed so far.
	NoStoreYet func() bool
}

// Server is a listening admin server.
type Server struct {
	program Program
	monitor *monitor.Monitor
	guard   *guard
	started time.Time
	http    *http.Server

	ctx        context.Context // ends with Close
	cancel     context.CancelFunc
	background sync.WaitGroup

	checking  singleflight.Group
	replaying claims
	scrape    http.Handler
}

// Start listens, and serves in the background until Close.
func Start(config Config, program Program) (*Server, error) {
	host, port, err := config.split()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fmt.Errorf("the admin server can't listen: %w", err)
	}
	s := &Server{program: program, monitor: monitor.New(program.Runtime, program.Graphs), guard: newGuard(config, host), started: time.Now()}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.scrape = s.metricsHandler()
	errorLog, _ := zap.NewStdLogAt(program.Log.Named("admin"), zap.WarnLevel) // the level is valid
	s.http = &http.Server{
		Handler:           s.guard.protect(s.router()),
		BaseContext:       func(net.Listener) context.Context { return s.ctx },
		ErrorLog:          errorLog,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
	}
	s.background.Go(func() { s.monitor.Watch(s.ctx) })
	s.background.Go(func() {
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			program.Log.Error("the admin server has stopped", zap.Error(err))
		}
	})
	program.Log.Info("serving the admin page", zap.String("url", "http://"+listener.Addr().String()+"/"))
	return s, nil
}

// Close stops the server, and waits for what it does in the background.
func (s *Server) Close() {
	s.cancel()
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	if s.http.Shutdown(ctx) != nil {
		_ = s.http.Close() // what it fails to close ends with the process
	}
	s.background.Wait()
}

// ownRoutes only names its handlers, so the zero Server can tell which patterns are taken.
func (s *Server) ownRoutes() *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", page.Serve)
	mux.HandleFunc("GET /assets/{file...}", page.Serve)
	mux.HandleFunc("GET "+healthPath, s.serveHealth)
	mux.HandleFunc("GET "+readyPath, s.serveHealth)
	mux.HandleFunc("GET /metrics", s.serveMetrics)
	mux.Handle("GET /api/status", answer(s.status))
	mux.Handle("GET /api/history", answer(s.history))
	mux.Handle("GET /api/topologies/{topology}/components/{component}", answer(s.component))
	mux.Handle("GET /api/wiring", answer(s.wiring))
	mux.Handle("GET /api/config", answer(s.config))
	mux.Handle("GET /api/dead-letters", answer(s.listLetters))
	mux.Handle("GET /api/dead-letters/{id}", answer(s.oneLetter))
	mux.Handle("POST /api/dead-letters/replay", answer(s.replay))
	mux.HandleFunc("GET /debug/pprof/{profile...}", s.serveProfile)
	return mux
}

// router tries the server's own routes, and then those of the modules, which exist only after the boot.
func (s *Server) router() http.Handler {
	own := s.ownRoutes()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, pattern := own.Handler(r); pattern != "" {
			own.ServeHTTP(w, r)
		} else if booted, err := s.services(); err != nil {
			writeError(w, err)
		} else {
			booted.routes.ServeHTTP(w, r)
		}
	})
}

func (s *Server) services() (*services, error) {
	booted, err := di.Resolve[*services](s.program.Runtime.Container())
	if err != nil {
		return nil, refuse(http.StatusServiceUnavailable, "the services are still starting")
	}
	return booted, nil
}

func (s *Server) redact(text string) string { return s.program.Runtime.Container().Redact(text) }

// state is that of a topology, which can't tell by itself that the program drains.
func (s *Server) state(g *task.Graph) monitor.State {
	state := s.monitor.State(g)
	select {
	case <-s.program.Stopping:
		if state != monitor.Ended {
			return monitor.Stopping
		}
	default:
	}
	return state
}
