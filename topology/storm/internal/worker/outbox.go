package worker

import (
	"context"
	"io"
	"sync"

	"github.com/upspout/upspout/topology/storm/internal/bridge"
)

// keptBuffer is the largest buffer that an outbox reuses.
const keptBuffer = 2 * remoteWindowBytes

// An outbox collects frames for the bridge. Sending never blocks: the links' windows bound what waits.
type outbox struct {
	mu     sync.Mutex
	frames []byte
	ready  chan struct{}
}

func newOutbox() *outbox { return &outbox{ready: make(chan struct{}, 1)} }

func (o *outbox) send(frame bridge.Frame) {
	o.mu.Lock()
	first := len(o.frames) == 0
	o.frames = frame.Append(o.frames)
	o.mu.Unlock()
	if first {
		o.ready <- struct{}{}
	}
}

// writeTo writes frames, as many at a time as have gathered, until ctx ends.
func (o *outbox) writeTo(ctx context.Context, w io.Writer) error {
	var spare []byte
	for {
		select {
		case <-o.ready:
		case <-ctx.Done():
			return nil
		}
		o.mu.Lock()
		frames := o.frames
		o.frames = spare
		o.mu.Unlock()
		if _, err := w.Write(frames); err != nil {
			return err
		}
		if spare = frames[:0]; cap(spare) > keptBuffer {
			spare = nil
		}
	}
}
