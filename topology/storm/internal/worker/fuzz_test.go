package worker

import (
	"bytes"
	"context"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/topology/storm/internal/bridge"
)

func FuzzAMessageIsRefusedOrWrittenBackAsRead(f *testing.F) {
	f.Add(numbers(1, 2, 3).append(nil))
	f.Add(message{kind: endMark, edge: 1, start: -1, number: 1 << 63}.append(nil))
	f.Add([]byte("text"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if m, err := parseMessage(data); err == nil {
			require.Equal(t, data, m.append(nil))
		}
	})
}

type discarded struct{ io.Writer }

func (discarded) Close() error { return nil }

// The worker has the chain's spout and bolt, and its sink is elsewhere.
func FuzzAWorkerEndsCleanlyAfterAnyFrames(f *testing.F) {
	wire := func(frames ...bridge.Frame) (all []byte) {
		for _, frame := range frames {
			all = frame.Append(all)
		}
		return all
	}
	input := func(from int32, m message) bridge.Frame {
		return bridge.Frame{Kind: bridge.Input, Task: 2, Peer: from, ID: 1, Payload: m.append(nil)}
	}
	opening := wire(
		bridge.Frame{Kind: bridge.Place, Task: 1, Peer: 1, Payload: []byte("spout")},
		bridge.Frame{Kind: bridge.Place, Task: 2, Peer: 1, Payload: []byte("bolt")},
		bridge.Frame{Kind: bridge.Place, Task: 3, Payload: []byte("sink")},
		bridge.Frame{Kind: bridge.Open, Task: 1}, bridge.Frame{Kind: bridge.Open, Task: 2},
	)
	f.Add(wire(input(1, numbers(1, 7, 8)), input(1, message{kind: ping, start: 1, number: 1}), input(1, message{kind: endMark, start: 1})))
	f.Add(wire(input(3, message{kind: pong, number: 1}), input(1, message{kind: pauseMark}), input(1, message{kind: handedBatch, number: 1})))
	f.Add(wire(bridge.Frame{Kind: bridge.Activate}, bridge.Frame{Kind: bridge.Acked, ID: pingBit}, bridge.Frame{Kind: bridge.Failed, ID: 1}, bridge.Frame{Kind: bridge.Deactivate}))
	f.Fuzz(func(t *testing.T, frames []byte) {
		_, top := newChain()
		in := io.NopCloser(io.MultiReader(bytes.NewReader(opening), bytes.NewReader(frames)))
		if err := serve(context.Background(), in, discarded{io.Discard}, Options{Graph: task.GraphOf(top)}); err != nil {
			require.NotContains(t, err.Error(), "panic")
		}
	})
}
