package topologytest

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest"

	"github.com/upspout/upspout/deadletter"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/binding"
	"github.com/upspout/upspout/internal/inprocess"
	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/internal/wiring"
	"github.com/upspout/upspout/topology"
)

// Harness runs a topology for one test. It starts at the first step (a Send, Tick or Finish), and each step returns
// when all that it set off has been processed. A failure of the run fails the test.
type Harness struct {
	tb       testing.TB
	graph    *task.Graph
	settings settings
	dir      string // removed after the clean-up, which is registered later
	letters  *MemoryStore
	seen     int      // dead letters that the test has been given
	endFeeds []func() // each ends a fed spout

	runtime  *task.Runtime
	running  *inprocess.Topology
	finished bool
}

// New returns a harness for t, which it leaves unchanged. The run is stopped at the end of the test at the latest.
func New(tb testing.TB, t *topology.Topology, opts ...Option) *Harness {
	h := &Harness{tb: tb, graph: task.GraphOf(t), letters: new(MemoryStore), dir: tb.TempDir()}
	h.settings = settings{config: map[string]string{"engine.backoff": "0s"}, timeout: 30 * time.Second}
	h.settings.engine.ManualTicks = true
	for _, opt := range opts {
		opt(&h.settings)
	}
	tb.Cleanup(h.cleanUp)
	return h
}

func (h *Harness) start() {
	h.tb.Helper()
	if h.finished {
		h.tb.Fatal("the topology has already finished")
	}
	if h.running != nil {
		return
	}
	if h.settings.engine.Recode {
		for _, node := range h.graph.Nodes {
			h.must(node.CheckCodec())
		}
	}
	store := []di.Option{
		di.Provide(func() deadletter.Store { return h.letters }, di.IfMissing()),
		di.Replace[deadletter.Store](h.letters),
	}
	spec := wiring.Spec{
		Options: append(store, h.settings.options...),
		Config:  binding.Map(h.settings.config),
		Logger:  zaptest.NewLogger(h.tb, zaptest.Level(zap.InfoLevel)),
	}
	spec.Config = h.defaults(spec).With(spec.Config)
	var err error
	h.runtime, err = task.NewRuntime(spec, h.graph)
	h.must(err)
	h.running, err = inprocess.Start(context.Background(), h.runtime, h.graph, h.settings.engine)
	h.must(err)
	h.step(func() bool {
		select {
		case <-h.running.Started():
			return true
		case <-h.running.Done():
			return false
		}
	})
}

// defaults gives a topology that has a database a file of the test's own, so that no test sees another's rows.
func (h *Harness) defaults(spec wiring.Spec) *binding.Values {
	const fileKey = "database.file"
	described, _ := wiring.Describe(task.Spec(spec, h.graph)) // the runtime reports the faults
	if !slices.ContainsFunc(described.Keys, func(key binding.Key) bool { return key.Name == fileKey }) {
		return nil
	}
	return binding.Map(map[string]string{fileKey: filepath.Join(h.dir, "upspout.db")})
}

func (h *Harness) must(err error) {
	h.tb.Helper()
	if err != nil {
		h.tb.Fatal(err)
	}
}

// step runs wait, which reports false if the run has ended, and fails the test if the run has failed.
func (h *Harness) step(wait func() bool) {
	h.tb.Helper()
	timeout := time.AfterFunc(h.settings.timeout, func() {
		h.running.Abort(fmt.Errorf("a step took over %s: %w", h.settings.timeout, h.running.Holdup()))
	})
	defer timeout.Stop()
	if wait() && h.running.Err() == nil {
		return
	}
	if err := h.running.Wait(); err != nil {
		h.finished = true
		h.tb.Fatal(err)
	}
}

func (h *Harness) node(name string) *task.Node {
	h.tb.Helper()
	node := h.graph.Node(name)
	if node == nil {
		var names []string
		for _, n := range h.graph.Nodes {
			names = append(names, n.Name)
		}
		h.tb.Fatalf("topology %q has no component %q, only %q", h.graph.Name, name, names)
	}
	return node
}

// Tick calls Tick on each task of a bolt. No other ticks happen.
func (h *Harness) Tick(bolt string, now time.Time) {
	h.tb.Helper()
	node := h.node(bolt)
	if node.TickEvery == 0 {
		h.tb.Fatalf("%s has no TickEvery, so it would never tick", node.Component.Label)
	}
	h.start()
	for _, t := range h.running.Tasks(node) {
		t.Tick(now)
	}
	h.step(h.running.Settle)
}

// Finish ends the fed spouts and waits for the others to end. When it returns, the bolts have flushed, all is acked,
// and the tasks have closed. The services live until the end of the test.
func (h *Harness) Finish() {
	h.tb.Helper()
	h.start()
	for _, end := range h.endFeeds {
		end()
	}
	h.step(func() bool { <-h.running.Done(); return false })
	h.finished = true
}

// Services starts the topology if need be, and returns its container, for di.Resolve.
func (h *Harness) Services() di.Resolver {
	h.tb.Helper()
	if h.running == nil {
		h.start()
	}
	return h.runtime.Container()
}

// DeadLetters returns the dead letters so far.
func (h *Harness) DeadLetters() []deadletter.Letter {
	letters := h.letters.Letters()
	h.seen = len(letters)
	return letters
}

func (h *Harness) cleanUp() {
	if h.running == nil {
		return
	}
	var err error
	if !h.finished {
		if slices.ContainsFunc(h.graph.Nodes, func(n *task.Node) bool { return h.running.Stats(n).Held > 0 }) {
			h.running.Abort(nil) // a drain could wait for a tick that the test has not given
		}
		h.running.Stop()
		timeout := time.AfterFunc(h.settings.timeout, func() { h.running.Abort(h.running.Holdup()) })
		err = h.running.Wait()
		timeout.Stop()
	}
	if err = errors.Join(err, h.runtime.Stop(context.Background())); err != nil {
		h.tb.Error(err)
	}
	if unseen := h.letters.Letters()[h.seen:]; len(unseen) > 0 {
		first := unseen[0]
		h.tb.Errorf("%d dead letters that the test did not ask for with DeadLetters; the first is of %q:\n%s\n%s\n%s",
			len(unseen), first.Component, first.Payload, first.Error, first.Stack)
	}
}
