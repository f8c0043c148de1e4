package worker

import (
	"context"
	"io"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/upspout/upspout/internal/binding"
	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/internal/wiring"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/storm/internal/bridge"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const patience = 2 * time.Minute

// A script plays the bridge, for the orders of events that a real cluster can't be made to produce.
type script struct {
	*testing.T
	toWorker io.WriteCloser
	frames   chan bridge.Frame
	result   func() error
	inputs   uint64
}

// play runs one task of a topology whose components have one task each, numbered from 1.
func play(t *testing.T, top *topology.Topology, local int32, stormSettings string, keys map[string]string) *script {
	in, toWorker := io.Pipe()
	fromWorker, out := io.Pipe()
	graph, result := task.GraphOf(top), make(chan error, 1)
	s := &script{T: t, toWorker: toWorker, frames: make(chan bridge.Frame, 1<<16), result: sync.OnceValue(func() error { return <-result })}
	go func() {
		result <- serve(context.Background(), in, out, Options{Graph: graph, Spec: wiring.Spec{Config: binding.Map(keys)}})
	}()
	go func() {
		for f := (bridge.Frame{}); f.Read(fromWorker) == nil; f = (bridge.Frame{}) {
			s.frames <- f
		}
	}()
	t.Cleanup(func() {
		toWorker.Close()
		_ = s.result() // a test that cares has looked
	})
	for i, node := range graph.Nodes {
		place := bridge.Frame{Kind: bridge.Place, Task: int32(i + 1), Payload: []byte(node.Name)}
		if place.Task == local {
			place.Peer = 1
		}
		s.send(place)
	}
	s.send(bridge.Frame{Kind: bridge.Open, Task: local, Payload: []byte(stormSettings)})
	return s
}

func (s *script) send(f bridge.Frame) {
	s.Helper()
	_, err := s.toWorker.Write(f.Append(nil))
	require.NoError(s, err)
}

// deliver returns the id of the input.
func (s *script) deliver(from, to int32, m message) uint64 {
	s.Helper()
	s.inputs++
	s.send(bridge.Frame{Kind: bridge.Input, Task: to, Peer: from, ID: s.inputs, Payload: m.append(nil)})
	return s.inputs
}

// await skips to the next frame that matches.
func (s *script) await(matches func(bridge.Frame) bool) bridge.Frame {
	s.Helper()
	for {
		if f := receive(s.T, s.frames); matches(f) {
			return f
		}
	}
}

func ofKind(kind bridge.Kind) func(bridge.Frame) bool {
	return func(f bridge.Frame) bool { return f.Kind == kind }
}

func signalling(kind messageKind) func(bridge.Frame) bool {
	return func(f bridge.Frame) bool { return f.Kind == bridge.Signal && messageKind(f.Payload[0]) == kind }
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		t.Fatal("gave up waiting")
	}
	return value
}

// numbers is an encoded batch of bytes.
func numbers(start int64, values ...byte) message {
	return message{kind: encodedBatch, start: start, tuples: append([]byte{byte(len(values)), 0, 0, 0}, values...)}
}

func numbersIn(f bridge.Frame) []byte { return f.Payload[messageHeader+4:] }
