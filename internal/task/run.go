package task

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/upspout/upspout/internal/periodic"
	"github.com/upspout/upspout/internal/wiring"
)

// Engine is what a [Run] needs of whatever moves its batches.
type Engine interface {
	// Ports returns the ways from a task to each task of edge.To, by index. The run does not change the slice.
	Ports(from *Task, edge *Edge) []Port
	// Finished says that a task has pushed all that it is going to: a spout's source has ended or been stopped, or a
	// bolt or sink has done what [Task.End] asks. It is called on the task's goroutine, perhaps more than once.
	Finished(*Task)
}

// Options change how a run's tasks behave, for tests.
type Options struct {
	ManualTicks       bool // only [Task.Tick] makes a bolt tick
	FailFirstAttempts bool // each first attempt of Execute and Write is made, and then counts as failed
}

// Run is the tasks of one topology in this process. An engine calls Start, Activate, perhaps Stop, Drain, and Close.
type Run struct {
	runtime   *Runtime
	graph     *Graph
	container *wiring.Container
	options   Options
	engine    Engine
	executors []*executor
	tasks     []*Task

	ctx    context.Context // of all calls but Next and Close
	cancel context.CancelFunc
	over   atomic.Bool // nothing more is executed or acked
	gate   gate

	unopened, unfinished, unhalted *latch

	exchangesMu sync.Mutex
	exchanges   map[exchangeKey]flusher

	failOnce sync.Once
	failed   chan struct{}
	err      error

	drained  bool
	closing  chan struct{}
	closeCtx context.Context
}

// NewRun makes the tasks of the given executors. Their contexts have the values of ctx, but don't end with it.
func (r *Runtime) NewRun(ctx context.Context, g *Graph, executors []Placement, options Options) (*Run, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	container, err := r.containerOf(g)
	if err != nil {
		return nil, err
	}
	run := &Run{runtime: r, graph: g, container: container, options: options, failed: make(chan struct{}), closing: make(chan struct{})}
	run.ctx, run.cancel = context.WithCancel(context.WithoutCancel(ctx))
	run.exchanges = map[exchangeKey]flusher{}
	run.gate.changed.L = &run.gate.mu
	for _, p := range executors {
		perExecutor := len(p.Tasks)
		if p.Node.Kind == KindSpout {
			perExecutor = 1 // Next may block
		}
		for indexes := range slices.Chunk(p.Tasks, perExecutor) {
			run.addExecutor(p.Node, indexes)
		}
	}
	slices.SortStableFunc(run.tasks, func(a, b *Task) int { return a.index - b.index })
	run.unopened, run.unfinished = newLatch(len(run.tasks)), newLatch(len(run.tasks))
	run.unhalted = newLatch(len(run.executors))
	r.runs = append(r.runs, run)
	return run, nil
}

func (r *Run) addExecutor(node *Node, indexes []int) {
	e := &executor{run: r, node: node, exited: make(chan struct{})}
	e.queue.init(node, r.runtime)
	for _, index := range indexes {
		t := &Task{run: r, node: node, index: index, executor: e, attempt: 1}
		t.log = r.runtime.log.WithLazy(zap.String("topology", r.graph.Name), zap.String("component", node.Name), zap.Int("task", index))
		t.letters.drain = func(queued []unstored) { r.supervise("the dead-letter store", func() { t.storeLetters(queued) }) }
		t.runner = node.newRunner(t)
		for _, edge := range r.graph.Outputs(node) {
			t.links = append(t.links, &link{task: t, edge: edge, to: r.graph.Node(edge.To)})
		}
		e.tasks = append(e.tasks, t)
	}
	r.executors, r.tasks = append(r.executors, e), append(r.tasks, e.tasks...)
}

// Graph returns the run's topology.
func (r *Run) Graph() *Graph { return r.graph }

// Tasks returns the tasks of node that are in this process, by index.
func (r *Run) Tasks(node *Node) []*Task {
	return slices.DeleteFunc(slices.Clone(r.tasks), func(t *Task) bool { return t.node != node })
}

// Context ends when the run is aborted or closed.
func (r *Run) Context() context.Context { return r.ctx }

// Start opens the tasks in the background. Bolts and sinks then take input; spouts wait for [Run.Activate].
func (r *Run) Start(engine Engine) {
	r.engine = engine
	for _, t := range r.tasks {
		for _, l := range t.links {
			l.ports = engine.Ports(t, l.edge)
		}
	}
	// An executor that answers an alert shows that its calls still end, so that many slow ones don't look stuck.
	r.every(r.runtime.Settings.StuckAfter/10, r.alertAll)
	for _, e := range r.executors {
		go e.serve()
	}
}

// every calls f periodically, until stop is called or the run is over.
func (r *Run) every(period time.Duration, f func()) (stop func()) {
	ctx, stop := context.WithCancel(r.ctx)
	go periodic.Every(ctx, period, f)
	return stop
}

func (r *Run) alertAll() {
	for _, e := range r.executors {
		e.alert.Store(1)
	}
}

// Opened is closed once all tasks have opened.
func (r *Run) Opened() <-chan struct{} { return r.unopened.open }

// Activate lets the spouts read.
func (r *Run) Activate() { r.gate.open(r.ctx) }

// Active reports whether the spouts may read.
func (r *Run) Active() bool { return r.gate.isOpen() }

// Deactivate pauses the spouts, and cancels the context of a Next in progress.
func (r *Run) Deactivate() {
	r.gate.shut(false)
	r.alertAll()
}

// Stop ends the spouts as if their sources had ended.
func (r *Run) Stop() {
	r.gate.shut(true)
	r.alertAll()
}

// Failed is closed when the run can't go on. Its spouts have then been stopped; unless its context has ended too, it
// can still drain.
func (r *Run) Failed() <-chan struct{} { return r.failed }

// Err returns why the run has failed, or nil.
func (r *Run) Err() error {
	select {
	case <-r.failed:
		return r.err
	default:
		return nil
	}
}

// fail records the first cause, unless it only follows from the end of the run.
func (r *Run) fail(err error) {
	if !r.over.Load() {
		r.failOnce.Do(func() {
			r.err = err
			close(r.failed)
		})
	}
	r.Stop()
}

// Abort ends the run at once, as a failure unless err is nil. What is in flight stays unacked.
func (r *Run) Abort(err error) {
	r.fail(err)
	r.end()
}

func (r *Run) end() {
	r.over.Store(true)
	r.cancel()
	r.halt()
}

// halt has the executors leave their loops.
func (r *Run) halt() {
	r.over.Store(true)
	r.Stop()
	for _, e := range r.executors {
		e.queue.close()
	}
}
