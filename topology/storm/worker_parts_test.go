package storm_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/fx"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/enginetest"
	"github.com/upspout/upspout/topology"
)

// workerPrograms are the topologies that test the engine inside a worker.
//
// Storm deals executors to workers in the order of their names. So on two workers, components whose names are
// neighbours run apart, and the letters in the names below see to that.
func workerPrograms() map[string]program {
	return map[string]program{
		"suite": enginetest.Topology, "transport": transportTopology, "outage": outageTopology, "faults": faultsTopology,
	}
}

// notes is a folder in which components tell the test what they have seen, and the test tells them to go on.
type notes struct{ Dir string }

var notesModule = di.NewModule("notes",
	di.Config("notes", notes{}),
	di.Service("lifecycle", func(n notes, lifecycle fx.Lifecycle) *struct{} {
		lifecycle.Append(fx.StopHook(func() error {
			fmt.Println("stopping") // into a closed pipe, if the JVM is gone
			return n.add("stopped", os.Getpid())
		}))
		return new(struct{})
	}),
)

// workerDir is not t.TempDir, since workers write to it until Storm has stopped them, after the test.
func workerDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp(cluster(t).LogDir(), "files")
	require.NoError(t, err)
	return dir
}

// submitWithNotes starts a program on two workers.
func submitWithNotes(t *testing.T, key string, settings map[string]string) (*job, notes) {
	t.Helper()
	n := notes{workerDir(t)}
	all := map[string]string{"notes.dir": n.Dir, "storm.workers": "2", "storm.set.topology.message.timeout.secs": "10"}
	maps.Copy(all, settings)
	j := submit(t, key, all)
	t.Cleanup(func() { require.NotContains(t, j.Log(), "DATA RACE") })
	return j, n
}

// messageTimeout is that of submitWithNotes.
const messageTimeout = 10 * time.Second

func (n notes) add(name string, values ...int) error {
	var lines []byte
	for _, value := range values {
		lines = append(strconv.AppendInt(lines, int64(value), 10), '\n')
	}
	file, err := os.OpenFile(filepath.Join(n.Dir, name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(lines)
	return errors.Join(err, file.Close())
}

func (n notes) read(name string) (values []int) {
	text, _ := os.ReadFile(filepath.Join(n.Dir, name)) // there is no file before the first note
	for line := range strings.Lines(string(text)) {
		if whole, ok := strings.CutSuffix(line, "\n"); ok {
			value, _ := strconv.Atoi(whole)
			values = append(values, value)
		}
	}
	return values
}

func (n notes) has(name string) bool { return len(n.read(name)) > 0 }

func (n notes) await(t *testing.T, name string, count int) (values []int) {
	t.Helper()
	eventually(t, fmt.Sprintf("%s has %d notes", name, count), func() bool { values = n.read(name); return len(values) >= count })
	return values
}

// awaitAcks waits until a counter has ended and is acked, each id once. It returns how many it emitted.
func (n notes) awaitAcks(t *testing.T, spout string) int {
	t.Helper()
	total := n.await(t, spout+".ended", 1)[0]
	acks := slices.Sorted(slices.Values(n.await(t, spout+".acks", total)))
	require.True(t, slices.Equal(upTo(total), acks), "%d acks for %d messages", len(acks), total)
	return total
}

// addHeap notes how many MiB the process has ever had for its heap.
func (n notes) addHeap() error {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return n.add("heap", int(stats.HeapSys>>20))
}

func upTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// counter is a spout that counts up from 0, a hundred numbers at a time.
type counter struct {
	notes notes
	name  string
	next  int
	limit int // 0: until the test notes "enough"
	pause time.Duration
}

func addCounter(t *topology.Topology, name string, limit int, pause time.Duration) *topology.SpoutNode[int] {
	return topology.AddSpout[*counter](t, name, func(n notes) (*counter, error) {
		return &counter{notes: n, name: name, limit: limit, pause: pause}, n.add(name+".pid", os.Getpid())
	})
}

func (c *counter) Next(_ context.Context, out *topology.Source[int]) error {
	if c.limit == 0 && c.notes.has("enough") || c.limit > 0 && c.next == c.limit {
		if err := errors.Join(c.notes.addHeap(), c.notes.add(c.name+".ended", c.next)); err != nil {
			return err
		}
		return io.EOF
	}
	for i := 0; i < 100 && (c.limit == 0 || c.next < c.limit); i++ {
		out.Emit(c.next, uint64(c.next))
		c.next++
	}
	time.Sleep(c.pause)
	return nil
}

func (c *counter) Ack(_ context.Context, ids []uint64) error {
	values := make([]int, len(ids))
	for i, id := range ids {
		values[i] = int(id)
	}
	return c.notes.add(c.name+".acks", values...)
}

// addStep adds a bolt that notes its process.
func addStep[In, Out any](t *topology.Topology, name string, from topology.Stream[In], f func(notes, In, *topology.Emitter[Out]) error) *topology.BoltNode[In, Out] {
	return topology.AddBolt[topology.BoltFunc[In, Out]](t, name, func(n notes) (topology.BoltFunc[In, Out], error) {
		return func(_ context.Context, in In, out *topology.Emitter[Out]) error { return f(n, in, out) }, n.add(name+".pid", os.Getpid())
	}).From(topology.Shuffle(from))
}

// addEnd adds a sink that notes its process.
func addEnd[In any](t *topology.Topology, name string, from topology.Stream[In], f func(notes, []In) error) {
	topology.AddSink[topology.SinkFunc[In]](t, name, func(n notes) (topology.SinkFunc[In], error) {
		return func(_ context.Context, batch []In) error { return f(n, batch) }, n.add(name+".pid", os.Getpid())
	}).From(topology.Shuffle(from))
}

func passOn(_ notes, in int, out *topology.Emitter[int]) error {
	out.Emit(in)
	return nil
}

// requireApart checks that two components have each started once, in different workers.
func (n notes) requireApart(t *testing.T, a, b string) {
	t.Helper()
	pids := slices.Concat(n.await(t, a+".pid", 1), n.await(t, b+".pid", 1))
	require.Len(t, pids, 2, "a worker was restarted")
	require.NotEqual(t, pids[0], pids[1])
}
