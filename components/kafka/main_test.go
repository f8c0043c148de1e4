package kafka_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/goleak"
	"go.uber.org/zap"

	"github.com/upspout/upspout/components/kafka"
	"github.com/upspout/upspout/deadletter"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/testenv/crash"
	testkafka "github.com/upspout/upspout/internal/testenv/kafka"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/local"
	"github.com/upspout/upspout/topology/topologytest"
)

const patience = 2 * time.Minute

func TestMain(m *testing.M) {
	crash.Main(consumeIntoDatabase)
	goleak.VerifyTestMain(m)
}

type keys = map[string]string

type event struct {
	Partition int32 `json:"partition"`
	N         int   `json:"n"`
}

// events returns records numbered from first to last, for one partition.
func events(partition int32, first, last int) (records []*kgo.Record) {
	for n := first; n <= last; n++ {
		records = append(records, &kgo.Record{Partition: partition, Value: fmt.Appendf(nil, `{"partition":%d,"n":%d}`, partition, n)})
	}
	return records
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, patience, 10*time.Millisecond)
}

// awaitCommit waits for an offset of the group that is named as the topic is. Passing it fails the test.
func awaitCommit(t *testing.T, topic *testkafka.Topic, partition int32, offset int64) {
	t.Helper()
	eventually(t, func() bool { return topic.Committed(topic.Name, partition) >= offset })
	require.Equal(t, offset, topic.Committed(topic.Name, partition))
}

type run struct {
	letters    topologytest.MemoryStore
	stop, wait func() error
}

func launch(t *testing.T, top *topology.Topology, config ...keys) *run {
	all := keys{}
	for _, some := range config {
		maps.Copy(all, some)
	}
	r, ended := new(run), make(chan error, 1)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		ended <- local.Run(ctx, top, local.Config(all), local.Logger(zap.NewNop()), local.With(di.Provide(func() deadletter.Store { return &r.letters })))
	}()
	r.wait = sync.OnceValue(func() error { return <-ended })
	r.stop = func() error { cancel(); return r.wait() }
	t.Cleanup(func() { _ = r.stop() })
	return r
}

func reading(t *testing.T, topic *testkafka.Topic) keys {
	return keys{"in.brokers": testkafka.Shared(t).Addr, "in.topic": topic.Name, "in.group": topic.Name, "in.commit-interval": "100ms"}
}

// consumer is a spout into a bolt that notes each event, and holds those that hold picks.
type consumer struct {
	*run
	hold func(event) bool

	mu   sync.Mutex
	seen []event
	held []topology.Held
}

func consume(t *testing.T, topic *testkafka.Topic, hold func(event) bool, config keys, opts ...kafka.SpoutOption[event]) *consumer {
	c := &consumer{hold: hold}
	top := topology.New("test")
	topology.AddBolt[*consumer](top, "note", func() *consumer { return c }).From(topology.Shuffle(kafka.AddSpout(top, "in", opts...)))
	c.run = launch(t, top, reading(t, topic), config)
	t.Cleanup(c.release)
	return c
}

func (c *consumer) Execute(_ context.Context, e event, out *topology.Emitter[int]) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.seen = append(c.seen, e)
	if c.hold != nil && c.hold(e) {
		c.held = append(c.held, out.Hold())
	}
	return nil
}

// release acks what is held, and holds no more.
func (c *consumer) release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, held := range c.held {
		held.Done()
	}
	c.hold, c.held = nil, nil
}

func (c *consumer) got() []event {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.seen)
}

func (c *consumer) await(t *testing.T, n int) {
	t.Helper()
	eventually(t, func() bool { return len(c.got()) >= n })
}
