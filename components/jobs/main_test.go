package jobs_test

import (
	"context"
	"iter"
	"maps"
	"sync"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/upspout/upspout/components/jobs"
	"github.com/upspout/upspout/deadletter"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/binding"
	"github.com/upspout/upspout/internal/inprocess"
	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/internal/testenv/crash"
	"github.com/upspout/upspout/internal/testenv/dbtest"
	"github.com/upspout/upspout/internal/testenv/postgres"
	"github.com/upspout/upspout/internal/wiring"
	"github.com/upspout/upspout/ops"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/repository/deadletters"
	"github.com/upspout/upspout/topology"
)

func TestMain(m *testing.M) {
	crash.Main(runNode)
	goleak.VerifyTestMain(m)
}

const patience = 3 * time.Minute

// A program adds the job that a test calls "job".
type program func(*topology.Topology)

type simple func(context.Context) error

func (f simple) Execute(ctx context.Context) error { return f(ctx) }

func (f simple) as(config jobs.Config) program {
	return func(t *topology.Topology) { jobs.AddSimple[simple](t, "job", func() simple { return f }, config) }
}

var idle = simple(func(context.Context) error { return nil })

type distributed[T any] struct {
	slice   func(context.Context) ([]T, error)
	execute func(context.Context, T) error
}

func (d distributed[T]) Slice(ctx context.Context) ([]T, error)    { return d.slice(ctx) }
func (d distributed[T]) Execute(ctx context.Context, item T) error { return d.execute(ctx, item) }

func (d distributed[T]) as(config jobs.Config) program {
	return func(t *topology.Topology) {
		jobs.AddDistributed[distributed[T]](t, "job", func() distributed[T] { return d }, config)
	}
}

type streaming struct {
	stream  func(ctx context.Context, yield func(int, error) bool)
	execute func(context.Context, int) error
}

func (s streaming) Stream(ctx context.Context) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) { s.stream(ctx, yield) }
}

func (s streaming) Execute(ctx context.Context, item int) error { return s.execute(ctx, item) }

func (s streaming) as(config jobs.Config) program {
	return func(t *topology.Topology) {
		jobs.AddStreaming[streaming](t, "job", func() streaming { return s }, config)
	}
}

type mapReduce struct {
	items   int
	execute func(context.Context, int) (int, error)
	reduce  func(context.Context, []int) error
}

func (m mapReduce) Slice(context.Context) ([]int, error)               { return upTo(m.items), nil }
func (m mapReduce) Execute(ctx context.Context, item int) (int, error) { return m.execute(ctx, item) }
func (m mapReduce) Reduce(ctx context.Context, results []int) error    { return m.reduce(ctx, results) }

func (m mapReduce) as(config jobs.Config) program {
	return func(t *topology.Topology) {
		jobs.AddMapReduce[mapReduce](t, "job", func() mapReduce { return m }, config)
	}
}

func upTo(n int) []int {
	items := make([]int, n)
	for i := range items {
		items[i] = i
	}
	return items
}

func listOf[T any](items ...T) func(context.Context) ([]T, error) {
	return func(context.Context) ([]T, error) { return items, nil }
}

// calls remembers the items that it is given.
type calls[T any] struct {
	mu    sync.Mutex
	items []T
}

func (c *calls[T]) add(_ context.Context, item T) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.items = append(c.items, item)
	return nil
}

func (c *calls[T]) all() []T {
	c.mu.Lock()
	defer c.mu.Unlock()
	return append([]T{}, c.items...)
}

// cluster is a database, seen as by a command: with a program's jobs, but running none.
type cluster struct {
	*jobs.Control
	t       *testing.T
	keys    map[string]string
	program program
	db      *repository.DB
	letters deadletter.Store
	routes  []ops.Route
	checks  []ops.Check
	health  func() error // of the node that was started last
}

func onPostgres(t *testing.T) repository.Config { return repository.Config{URL: postgres.URL(t)} }

func topologyOf(p program) *topology.Topology {
	t := topology.New("test", deadletters.Module)
	p(t)
	return t
}

func newCluster(t *testing.T, database repository.Config, p program) *cluster {
	t.Helper()
	c := &cluster{t: t, keys: dbtest.Keys(database), program: p}
	c.keys["jobs.poll"], c.keys["jobs.lease"] = "50ms", "10m" // no lease ends unless a test ends it
	c.keys["boot.timeout"], c.keys["engine.drain-timeout"] = "3m", "3m"
	look := di.Service("look", func(control *jobs.Control, db *repository.DB, letters deadletter.Store,
		routes di.Group[ops.Route], checks di.Group[ops.Check],
	) {
		c.Control, c.db, c.letters, c.routes, c.checks = control, db, letters, routes, checks
	})
	spec := wiring.Spec{Config: binding.Map(c.keys), Options: []di.Option{look}}
	container, err := wiring.New(task.Spec(spec, task.GraphOf(topologyOf(p))))
	require.NoError(t, err)
	require.NoError(t, container.Boot(t.Context()))
	t.Cleanup(func() { assert.NoError(t, container.Stop(context.Background())) })
	return c
}

// node is how one node differs from its cluster.
type node struct {
	program program
	keys    map[string]string
	options []di.Option
}

// start runs a node until stop is called or the test ends. Stop returns once the node has drained.
func (c *cluster) start(n node) (stop func()) {
	if n.program == nil {
		n.program = c.program
	}
	keys := maps.Clone(c.keys)
	maps.Copy(keys, n.keys)
	graph := task.GraphOf(topologyOf(n.program))
	runtime, err := task.NewRuntime(wiring.Spec{Config: binding.Map(keys), Options: n.options}, graph)
	require.NoError(c.t, err)
	c.health = runtime.Health
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(c.t, inprocess.RunAll(ctx, runtime, graph)) })
	stop = func() {
		cancel()
		running.Wait()
	}
	c.t.Cleanup(stop)
	return stop
}

func (c *cluster) request() jobs.Run {
	c.t.Helper()
	run, err := c.Start(c.t.Context(), "job")
	require.NoError(c.t, err)
	return run
}

func (c *cluster) wait(run jobs.Run) jobs.Run {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	run, err := c.Wait(ctx, run)
	require.NoError(c.t, err)
	return run
}

// runOnce runs the job on one node.
func (c *cluster) runOnce() jobs.Run {
	c.t.Helper()
	defer c.start(node{})()
	return c.wait(c.request())
}

func (c *cluster) history() []jobs.Run {
	c.t.Helper()
	runs, err := c.History(c.t.Context(), "job", 1000)
	require.NoError(c.t, err)
	return runs
}

func (c *cluster) exec(statement string, args ...any) {
	c.t.Helper()
	dbtest.Exec(c.t, c.db, statement, args...)
}

func (c *cluster) ints(query string, args ...any) []int {
	c.t.Helper()
	values := []int{}
	require.NoError(c.t, sqlx.SelectContext(c.t.Context(), c.db.Conn(c.t.Context()), &values, query, args...))
	return values
}

func (c *cluster) awaitRow(query string, args ...any) {
	c.t.Helper()
	await(c.t, func() bool { return len(c.ints(query, args...)) > 0 })
}

// loseLeases does what the other nodes do to one that has been silent for too long.
func (c *cluster) loseLeases() { c.exec("DELETE FROM upspout_queue_consumers") }

func await(t *testing.T, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(10 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "gave up waiting")
	}
}

// gate holds its callers until it is opened, or their context ends.
type gate struct {
	reached, opened chan struct{}
	reach, open     func()
}

func newGate() *gate {
	g := &gate{reached: make(chan struct{}), opened: make(chan struct{})}
	g.reach, g.open = sync.OnceFunc(func() { close(g.reached) }), sync.OnceFunc(func() { close(g.opened) })
	return g
}

func (g *gate) pass(ctx context.Context) error {
	g.reach()
	select {
	case <-g.opened:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func expectSuccess(t *testing.T, run jobs.Run, slices int) {
	t.Helper()
	require.Equal(t, jobs.Succeeded, run.State, run.Error)
	require.Equal(t, []int64{int64(slices), int64(slices), 0}, []int64{run.Slices, run.Done, run.Failed})
}
