package multilang

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/upspout/upspout/internal/periodic"
	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/internal/wiring"
	"github.com/upspout/upspout/topology/storm/internal/shutdown"
)

// reportEvery is how often lasting trouble and new dead letters go to Storm's error list.
const reportEvery = 5 * time.Second

// Run hosts a component of g on this process's standard input and output, until ctx or the input ends.
// Whatever else the process prints meanwhile goes to the worker's log.
func Run(ctx context.Context, spec wiring.Spec, g *task.Graph, component string) error {
	stdio, err := takeStdio()
	if err != nil {
		return fmt.Errorf("take over standard input and output: %w", err)
	}
	defer stdio.restoreStderr()
	c := newConn(stdio.in, stdio.out)
	setup, err := c.handshake()
	if err != nil {
		return err
	}
	go c.forward(stdio.printed)
	return serve(ctx, c, setup, spec, g, component)
}

// stdio is the process's standard streams, once the protocol has them to itself.
type stdio struct {
	in            io.Reader
	out           io.Writer
	printed       io.Reader // what anything else writes to standard output or error
	restoreStderr func()
}

// A host is the [task.Engine] of one task.
type host struct {
	conn   *conn
	run    *task.Run
	task   *task.Task
	output shape // nil if the component has no output that Storm knows of
	port   task.Port
}

// A role is the side of the protocol that a kind of component speaks.
type role interface {
	task.Port
	// read answers Storm until its input ends.
	read() error
}

func serve(ctx context.Context, c *conn, setup *setup, spec wiring.Spec, g *task.Graph, component string) error {
	index, tasks := setup.rank()
	g, node := g.Alone(component, tasks)
	runtime, err := task.NewRuntime(spec, g)
	if err != nil {
		return err
	}
	run, err := runtime.NewRun(ctx, g, []task.Placement{{Node: node, Tasks: []int{index}}}, task.Options{})
	if err != nil {
		return err
	}
	h := &host{conn: c, run: run, task: run.Tasks(node)[0]}
	role, err := h.newRole(setup)
	if err != nil {
		return fmt.Errorf("%s as Storm's %q: %w", node.Component.Label, setup.Context.Component, err)
	}
	h.port = role
	run.Start(h)

	go c.flushSoon(run.Context())
	go h.patrol(runtime.Container().Redact)
	read := make(chan error, 1)
	go func() { read <- role.read() }()
	select {
	case err = <-read:
		if errors.Is(err, io.EOF) {
			err = nil
		}
	case <-run.Failed():
		err = run.Err()
	case <-ctx.Done():
	}
	return errors.Join(err, shutdown.Run(ctx, run, runtime))
}

func (h *host) newRole(setup *setup) (role, error) {
	node := h.task.Node()
	isSpout := node.Kind == task.KindSpout
	if subscribes := len(setup.Context.Inputs) > 0; subscribes == isSpout {
		return nil, errors.New("a spout belongs in a ShellSpout, and a bolt or sink in a ShellBolt that has an input")
	}
	var err error
	switch names, declared := setup.Context.Outputs[defaultStream]; {
	case declared && node.Out != nil:
		if h.output, err = outputShape(node.Out, names); err != nil {
			return nil, err
		}
		if err := setup.checkKryo(node.Out, h.output); err != nil {
			return nil, err
		}
	case isSpout:
		return nil, errors.New("declare its fields on the default stream, in declareOutputFields")
	}
	if isSpout {
		return newSpout(h), nil
	}
	return newBolt(h, setup)
}

// Ports implements [task.Engine].
func (h *host) Ports(*task.Task, *task.Edge) []task.Port { return []task.Port{h.port} }

// Finished implements [task.Engine]. Storm has no end of input.
func (h *host) Finished(*task.Task) {}

// BatchSize is part of [task.Port]. Only in a batch of its own does a tuple have its own anchors and its own ack.
func (h *host) BatchSize() int { return 1 }

// Local is part of [task.Port].
func (h *host) Local() bool { return false }

// encode returns the batch's tuples as Storm takes them. Those that it cannot take become dead letters.
func (h *host) encode(b task.Batch) []json.RawMessage {
	if h.output == nil {
		return nil
	}
	tuples := make([]json.RawMessage, 0, b.Len())
	for i := range b.Len() {
		if tuple, err := h.output.encode(b.At(i)); err != nil {
			h.task.Unsendable(b, i, err)
		} else {
			tuples = append(tuples, tuple)
		}
	}
	return tuples
}

// patrol tells Storm what it cannot see: a retry looks like slowness to it, and a dead letter like an ack.
func (h *host) patrol(redact func(string) string) {
	var reported int64
	periodic.Every(h.run.Context(), reportEvery, func() {
		if trouble := h.task.Trouble(); trouble != nil {
			h.conn.send(command{Command: "error", Text: redact(trouble.Error())})
		}
		if letters := h.task.Stats().DeadLetters; letters > reported {
			h.conn.send(command{Command: "error", Text: fmt.Sprintf("%s has made dead letters: %d so far", h.task, letters)})
			reported = letters
		}
	})
}
