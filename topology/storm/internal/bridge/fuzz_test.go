package bridge_test

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/topology/storm/internal/bridge"
)

func FuzzFramesAreRefusedOrWrittenBackAsRead(f *testing.F) {
	batch := bridge.Frame{Kind: bridge.Batch, Task: 3, Peer: -1, ID: 1 << 63, Anchors: []uint64{7, 8}, Payload: []byte("data")}
	open := bridge.Frame{Kind: bridge.Open, Task: 1, Payload: []byte("topology.acker.executors=0\nx\n=\n")}
	f.Add(open.Append(batch.Append(new(bridge.Frame).Append(nil))))
	f.Add(batch.Append(nil)[:30])
	f.Add([]byte(strings.Repeat("text", 10)))
	f.Fuzz(func(t *testing.T, wire []byte) {
		var frame bridge.Frame // reused, as by a worker
		var again []byte
		r := bytes.NewReader(wire)
		err := frame.Read(r)
		for ; err == nil; err = frame.Read(r) {
			again = frame.Append(again)
			if refusal := bridge.Check(bridge.Settings(frame.Payload)); refusal != nil {
				require.ErrorContains(t, refusal, "is refused")
			}
		}
		require.True(t, bytes.HasPrefix(wire, again))
		require.Equal(t, len(again) == len(wire), errors.Is(err, io.EOF), "only an end between frames is orderly: %v", err)
	})
}
