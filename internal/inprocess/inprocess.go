// Package inprocess is the engine that runs all tasks of a topology in this process. The packages local, topologytest
// and app are built on it.
package inprocess

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/upspout/upspout/internal/task"
)

// closeGrace is how long tasks get to return and close after a run has failed to drain.
const closeGrace = 2 * time.Second

// Options change how a topology runs, for tests.
type Options struct {
	task.Options
	Recode bool // put each tuple through the codec, as between a cluster's workers
}

// Topology is a running topology.
type Topology struct {
	*task.Run
	drainTimeout time.Duration
	ports        map[string][]task.Port
	nodes        map[*task.Node]*node
	finished     sync.Map // of *task.Task

	stopOnce sync.Once
	stopping chan struct{}
	started  chan struct{}
	done     chan struct{}
	err      error
}

// node follows the end of input through the graph.
type node struct {
	tasks       []*task.Task
	subscribers []*node      // one for each edge
	senders     atomic.Int64 // unfinished tasks, over all its input edges
}

// Start runs g in the background until its sources end, it fails, ctx ends or Stop is called. Then it drains and
// closes. Its spouts begin once all its tasks have opened, so nothing runs unless everything can.
func Start(ctx context.Context, runtime *task.Runtime, g *task.Graph, options Options) (*Topology, error) {
	run, err := runtime.NewRun(ctx, g, slices.Concat(g.Place()...), options.Options)
	if err != nil {
		return nil, err
	}
	t := &Topology{
		Run: run, drainTimeout: runtime.Settings.DrainTimeout,
		ports: map[string][]task.Port{}, nodes: map[*task.Node]*node{},
		stopping: make(chan struct{}), started: make(chan struct{}), done: make(chan struct{}),
	}
	for _, spec := range g.Nodes {
		t.connect(spec, options.Recode)
	}
	run.Start(t)
	go func() {
		defer close(t.done)
		defer context.AfterFunc(ctx, t.Stop)()
		t.err = t.supervise(context.WithoutCancel(ctx))
	}()
	return t, nil
}

func (t *Topology) connect(spec *task.Node, recode bool) {
	n := &node{tasks: t.Tasks(spec)}
	t.nodes[spec] = n
	for _, edge := range spec.Inputs {
		from := t.nodes[t.Graph().Node(edge.From)]
		from.subscribers = append(from.subscribers, n)
		n.senders.Add(int64(len(from.tasks)))
	}
	for _, target := range n.tasks {
		var port task.Port = target
		if recode {
			port = recoder{target, t.Run}
		}
		t.ports[spec.Name] = append(t.ports[spec.Name], port)
	}
}

// Ports is part of [task.Engine].
func (t *Topology) Ports(_ *task.Task, edge *task.Edge) []task.Port { return t.ports[edge.To] }

// Finished is part of [task.Engine]. It ends the input of each subscriber that has no other sender left.
func (t *Topology) Finished(sender *task.Task) {
	if _, again := t.finished.LoadOrStore(sender, true); again {
		return
	}
	for _, subscriber := range t.nodes[sender.Node()].subscribers {
		if subscriber.senders.Add(-1) == 0 {
			for _, target := range subscriber.tasks {
				target.End()
			}
		}
	}
}

func (t *Topology) supervise(ctx context.Context) error {
	var err error
	closeTimeout := t.drainTimeout
	select {
	case <-t.Opened():
		t.Activate()
		close(t.started)
		if err = t.drain(ctx); err != nil {
			closeTimeout = closeGrace
		}
	case <-t.Failed():
	case <-t.stopping:
	}
	ctx, cancel := context.WithTimeout(ctx, closeTimeout)
	defer cancel()
	closeErr := t.Close(ctx)
	return errors.Join(t.Err(), err, closeErr)
}

// drain waits for the sources to end, and for what they emitted. Its deadline runs only from a stop or a failure.
func (t *Topology) drain(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		defer cancel()
		select {
		case <-t.stopping:
		case <-t.Failed():
		case <-ctx.Done():
		}
		select {
		case <-time.After(t.drainTimeout):
		case <-ctx.Done():
		}
	}()
	if t.Drain(ctx) || t.Context().Err() != nil {
		return nil
	}
	return fmt.Errorf("the drain did not finish within engine.drain-timeout (%s), so what was left stays unacked: %w", t.drainTimeout, t.Holdup())
}

// Started is closed once the spouts have been told to read. That never happens if a task can't be opened.
func (t *Topology) Started() <-chan struct{} { return t.started }

func (t *Topology) hasStarted() bool {
	select {
	case <-t.started:
		return true
	default:
		return false
	}
}

// Done is closed when the topology has ended.
func (t *Topology) Done() <-chan struct{} { return t.done }

// Stop begins the drain. It does not wait.
func (t *Topology) Stop() {
	t.Run.Stop()
	t.stopOnce.Do(func() { close(t.stopping) })
}

// Wait returns once the topology has ended: nil if all that its spouts emitted was acked, and its tasks closed.
func (t *Topology) Wait() error {
	<-t.done
	return t.err
}

// RunAll runs graphs side by side until all have ended, and then stops the container. If one fails, the others drain.
func RunAll(ctx context.Context, runtime *task.Runtime, graphs ...*task.Graph) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	errs := make([]error, len(graphs))
	var running sync.WaitGroup
	for i, g := range graphs {
		running.Go(func() {
			t, err := Start(ctx, runtime, g, Options{})
			if err == nil {
				err = t.Wait()
			}
			// The first graph to stop interrupts the boot, for which the others may still be waiting.
			if t != nil && !t.hasStarted() && ctx.Err() != nil && errors.Is(err, context.Canceled) {
				return
			}
			if errs[i] = err; err != nil {
				stop()
			}
		})
	}
	running.Wait()
	return errors.Join(blame(graphs, errs), runtime.Stop(context.WithoutCancel(ctx)))
}

// blame joins the errors of graphs. One that they share, as that of a failed boot, is given once.
func blame(graphs []*task.Graph, errs []error) error {
	var named []error
	for i, err := range errs {
		same := func(other error) bool { return other != nil && other.Error() == err.Error() }
		switch {
		case err == nil || slices.ContainsFunc(errs[:i], same):
		case len(graphs) == 1 || slices.ContainsFunc(errs[i+1:], same):
			named = append(named, err)
		default:
			named = append(named, fmt.Errorf("topology %q: %w", graphs[i].Name, err))
		}
	}
	return errors.Join(named...)
}

// recoder is a port that takes tuples the long way round.
type recoder struct {
	*task.Task
	run *task.Run
}

func (r recoder) Push(b task.Batch) {
	b, err := r.Node().Recode(b)
	if err != nil {
		r.run.Abort(fmt.Errorf("a tuple for %s could not cross between workers: %w", r.Node().Component.Label, err))
		return
	}
	r.Task.Push(b)
}
