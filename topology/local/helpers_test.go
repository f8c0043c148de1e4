package local_test

import (
	"context"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/upspout/upspout/deadletter"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/local"
	"github.com/upspout/upspout/topology/topologytest"
)

type emitter = topology.Emitter[int]

var quiet = local.Logger(zap.NewNop())

// crowd is so many tasks that they share their routes.
func crowd() int { return 4 * runtime.GOMAXPROCS(0) }

// list collects values from any goroutine.
type list[T any] struct {
	mu     sync.Mutex
	values []T
}

func (l *list[T]) add(values ...T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.values = append(l.values, values...)
}

func (l *list[T]) get() []T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.values)
}

func (l *list[T]) await(t *testing.T, n int) []T {
	t.Helper()
	require.Eventually(t, func() bool { return len(l.get()) >= n }, time.Minute, time.Millisecond)
	return l.get()
}

// counter emits 0 to end-1, each with itself as its id, and then ends or blocks.
type counter struct {
	next, end int
	block     bool
	acks      *list[uint64]
}

func (c *counter) Next(ctx context.Context, out *topology.Source[int]) error {
	if c.next < c.end {
		out.Emit(c.next, uint64(c.next))
		c.next++
		return nil
	}
	if c.block {
		<-ctx.Done()
		return ctx.Err()
	}
	return io.EOF
}

func (c *counter) Ack(_ context.Context, ids []uint64) error {
	c.acks.add(ids...)
	return nil
}

func addCounter(t *topology.Topology, end int, block bool) (topology.Input[int], *list[uint64]) {
	acks := new(list[uint64])
	return topology.Shuffle(topology.AddSpout[*counter](t, "counter", func() *counter {
		return &counter{end: end, block: block, acks: acks}
	})), acks
}

func storing(store *topologytest.MemoryStore) local.Option {
	return local.With(di.Provide(func() deadletter.Store { return store }))
}

func setting(key, value string) local.Option { return local.Config(map[string]string{key: value}) }

// background runs t. Stop cancels the run, and returns its result.
func background(t *testing.T, topo *topology.Topology, opts ...local.Option) (stop func() error) {
	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error, 1)
	go func() { result <- local.Run(ctx, topo, append(opts, quiet)...) }()
	return func() error {
		cancel()
		return <-result
	}
}

// awaitStandstill returns a count once it has risen, and then stayed the same for a while.
func awaitStandstill(t *testing.T, count *atomic.Int64) (last int64) {
	t.Helper()
	require.Eventually(t, func() bool {
		before := last
		last = count.Load()
		return last > 0 && last == before
	}, time.Minute, 200*time.Millisecond)
	return last
}
