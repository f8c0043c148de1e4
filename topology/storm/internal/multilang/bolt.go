package multilang

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/upspout/upspout/internal/periodic"
	"github.com/upspout/upspout/internal/task"
)

// A bolt speaks for a bolt or a sink. Storm's id of an input, a 64-bit number, is also its token in the task.
type bolt struct {
	*host
	inputs map[stream]shape
}

type stream struct{ component, name string }

// input is a message from a ShellBolt.
type input struct {
	ID        int64             `json:"id,string"`
	Component string            `json:"comp"`
	Stream    string            `json:"stream"`
	Values    []json.RawMessage `json:"tuple"`
}

func newBolt(h *host, setup *setup) (*bolt, error) {
	b := &bolt{host: h, inputs: map[stream]shape{}}
	for component, streams := range setup.Context.Inputs {
		for name, fields := range streams {
			var err error
			if b.inputs[stream{component, name}], err = inputShape(h.task.Node().In, fields); err != nil {
				return nil, fmt.Errorf("the stream %q of %q: %w", name, component, err)
			}
		}
	}
	return b, nil
}

func (b *bolt) read() error {
	// Storm's heartbeats wait behind the tuples in the pipe. It takes any message for a sign of life, asked for or not.
	go periodic.Every(b.run.Context(), time.Second/2, func() { b.conn.send(command{Command: "sync"}) })
	select {
	case <-b.run.Opened():
	case <-b.run.Context().Done():
		return io.EOF
	}
	for {
		var in input
		raw, err := b.conn.receive(&in)
		if err != nil {
			return err
		}
		ack := func() { b.conn.send(command{Command: "ack", ID: strconv.FormatInt(in.ID, 10)}) }
		switch shape, subscribed := b.inputs[stream{in.Component, in.Stream}]; {
		case subscribed:
			b.task.PushForeign(raw, uint64(in.ID), ack, func(tuple any) error { return shape.decode(in.Values, tuple) })
		case in.Stream == "__heartbeat":
		case in.Component == "__system": // a tick of Storm's; the bolt's own come from TickEvery
			ack()
		default:
			return fmt.Errorf("a tuple came on the stream %q of %q, which Storm's handshake did not name", in.Stream, in.Component)
		}
	}
}

// Push is part of [task.Port].
func (b *bolt) Push(batch task.Batch) {
	var anchors []string
	for _, token := range batch.Anchors(nil) {
		anchors = append(anchors, strconv.FormatInt(int64(token), 10))
	}
	for _, tuple := range b.encode(batch) {
		b.conn.send(emit(tuple, "", anchors))
	}
	batch.Release()
}
