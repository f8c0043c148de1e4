package worker

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"go.uber.org/zap"

	"github.com/upspout/upspout/internal/periodic"
	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/internal/wiring"
	"github.com/upspout/upspout/topology/storm/internal/bridge"
	"github.com/upspout/upspout/topology/storm/internal/shutdown"
)

// Options say what a worker runs.
type Options struct {
	Graph *task.Graph
	// Spec holds the configuration, the logger, and what the program adds to the graph's modules.
	Spec wiring.Spec
	// Serve, if set, runs beside the tasks, as an admin page does. It returns once ctx ends.
	Serve func(ctx context.Context, runtime *task.Runtime)
}

// Run is the life of a process that the bridge has started. It returns nil once Storm stops the worker, or the JVM
// is gone. After an error the process should print it and exit with status 1; the bridge then reports it to Storm.
func Run(ctx context.Context, options Options) error {
	in, out, err := openPipes()
	if err != nil {
		return err
	}
	// Once the JVM is gone a line of log would otherwise end the process, ahead of its stop hooks.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, os.Interrupt)
	defer stop()
	return serve(ctx, in, out, options)
}

// errStopped is why a session ends when nothing is wrong.
var errStopped = errors.New("the worker is stopping")

// A session is one conversation with the bridge.
type session struct {
	ctx     context.Context
	end     context.CancelCauseFunc
	group   sync.WaitGroup
	options Options
	in      io.Reader
	out     *outbox
	layout  *layout

	// These are set once all of the worker's tasks have opened in Storm.
	runtime *task.Runtime
	worker  *worker
}

func serve(ctx context.Context, in io.ReadCloser, out io.WriteCloser, options Options) error {
	if options.Spec.Logger == nil {
		options.Spec.Logger = zap.NewNop()
	}
	s := &session{options: options, in: bufio.NewReaderSize(in, 64<<10), out: newOutbox(), layout: newLayout(options.Graph)}
	s.ctx, s.end = context.WithCancelCause(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, func() { s.end(errStopped) })()
	s.group.Go(func() {
		_ = s.out.writeTo(s.ctx, out) // it fails only when the JVM is gone
		s.end(errStopped)
	})
	read := make(chan struct{})
	go func() {
		defer close(read)
		s.end(s.read())
	}()

	<-s.ctx.Done()
	err := errors.Join(in.Close(), out.Close())
	<-read
	if cause := context.Cause(s.ctx); !errors.Is(cause, errStopped) {
		err = errors.Join(cause, err)
	}
	if s.worker != nil {
		err = errors.Join(err, shutdown.Run(s.ctx, s.worker.run, s.runtime))
	}
	s.group.Wait()
	return err
}

func (s *session) read() error {
	var early []*bridge.Frame
	for !s.layout.opened() {
		f := new(bridge.Frame)
		if err := s.next(f); err != nil {
			return err
		}
		switch f.Kind {
		case bridge.Place:
			s.layout.place(f.Task, string(f.Payload), f.Peer == 1)
		case bridge.Open:
			if err := s.layout.open(f.Task, f.ID, bridge.Settings(f.Payload)); err != nil {
				return err
			}
			if len(s.layout.executor) == 1 {
				s.every(min(s.layout.timeout, s.layout.patience)/3, func() { s.out.send(bridge.Frame{Kind: bridge.Renew}) })
			}
		default:
			early = append(early, f)
		}
	}
	err := s.start()
	for i := 0; err == nil && i < len(early); i++ {
		err = s.worker.handle(early[i])
	}
	for f := new(bridge.Frame); err == nil; {
		if err = s.next(f); err == nil {
			err = s.worker.handle(f)
		}
	}
	return err
}

func (s *session) next(f *bridge.Frame) error {
	err := f.Read(s.in)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errStopped
	}
	if err != nil {
		return fmt.Errorf("reading from the bridge: %w", err)
	}
	return nil
}

// start opens the tasks in the background; the first of them boots the container.
func (s *session) start() error {
	report := newReporter(s.layout, s.out)
	spec, placements := s.options.Spec, s.layout.placements()
	spec.Logger = report.watch(spec.Logger)
	runtime, err := task.NewRuntime(spec, s.options.Graph)
	if err != nil {
		return err
	}
	run, err := runtime.NewRun(s.ctx, s.options.Graph, placements, task.Options{})
	if err != nil {
		return err
	}
	w := newWorker(s.layout, s.out, run, runtime.Settings)
	s.runtime, s.worker = runtime, w
	context.AfterFunc(run.Context(), w.repeat)
	run.Start(w)

	s.every(time.Second, w.repeat)
	s.every(time.Second, func() { report.tasks(run, w.tasks) })
	s.group.Go(func() {
		select {
		case <-run.Failed():
			s.end(run.Err())
		case <-s.ctx.Done():
		}
	})
	if s.options.Serve != nil {
		s.group.Go(func() { s.options.Serve(s.ctx, runtime) })
	}
	return nil
}

func (s *session) every(period time.Duration, f func()) {
	s.group.Go(func() { periodic.Every(s.ctx, period, f) })
}
