package bridge

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Kind says what a frame means.
type Kind uint8

// The frames from Java to Go.
const (
	// Place names Task's component in Payload. Peer is 1 if it runs in this worker. All precede the first Open.
	Place Kind = iota + 1
	// Open says that Task was opened or prepared. ID stands for its executor, and Payload holds its [Settings].
	Open
	// Input brings Task a tuple from the task Peer. Go must answer ID with Ack or Fail, once.
	Input
	// Acked and Failed tell the spout Task how the tree of ID ended.
	Acked
	Failed
	// Activate and Deactivate tell the spout Task to start and to pause.
	Activate
	Deactivate
)

// The frames from Go to Java.
const (
	// Batch and Signal emit Payload from Task to the task Peer, each on its stream.
	// A bolt's tuple is anchored to its inputs in Anchors. A spout's is tracked as ID, unless that is 0.
	Batch Kind = iota + Deactivate + 1
	Signal
	// Ack and Fail settle Task's input ID.
	Ack
	Fail
	// Renew resets the timeout of every unsettled input of the worker. It also serves as Go's heartbeat.
	Renew
	// Error adds Payload to Task's errors.
	Error
	// Count sets Task's metric that is named in Payload to ID.
	Count
)

// Frame is a message between the bridge and Go. On the wire it is its fields in this order, big-endian,
// with the lengths of the last two, as 32 bits each, ahead of them both.
type Frame struct {
	Kind       Kind
	Task, Peer int32
	ID         uint64
	Anchors    []uint64
	Payload    []byte
}

const headerSize = 25

// maxPayload is above the largest batch: a full one, and then a tuple of the largest size.
const maxPayload = 128 << 20

// Append adds the frame to buf.
func (f *Frame) Append(buf []byte) []byte {
	buf = append(buf, byte(f.Kind))
	buf = binary.BigEndian.AppendUint32(buf, uint32(f.Task))
	buf = binary.BigEndian.AppendUint32(buf, uint32(f.Peer))
	buf = binary.BigEndian.AppendUint64(buf, f.ID)
	buf = binary.BigEndian.AppendUint32(buf, uint32(len(f.Anchors)))
	buf = binary.BigEndian.AppendUint32(buf, uint32(len(f.Payload)))
	for _, anchor := range f.Anchors {
		buf = binary.BigEndian.AppendUint64(buf, anchor)
	}
	return append(buf, f.Payload...)
}

// Read overwrites f with the next frame, and reuses the memory of its slices. It returns io.EOF only between frames.
func (f *Frame) Read(r io.Reader) error {
	header := slices.Grow(f.Payload[:0], headerSize)[:headerSize]
	if _, err := io.ReadFull(r, header); err != nil {
		return err
	}
	f.Kind = Kind(header[0])
	f.Task = int32(binary.BigEndian.Uint32(header[1:]))
	f.Peer = int32(binary.BigEndian.Uint32(header[5:]))
	f.ID = binary.BigEndian.Uint64(header[9:])
	anchors, length := uint64(binary.BigEndian.Uint32(header[17:])), uint64(binary.BigEndian.Uint32(header[21:]))
	size := 8*anchors + length
	if size > maxPayload {
		return fmt.Errorf("a frame of %d bytes is above the limit of %d MiB", size, maxPayload>>20)
	}
	body := slices.Grow(header[:0], int(size))[:size]
	if _, err := io.ReadFull(r, body); err != nil {
		return fmt.Errorf("%w: %v", io.ErrUnexpectedEOF, err) //nolint:errorlint // an EOF here is not the orderly one
	}
	f.Anchors = f.Anchors[:0]
	for i := range anchors {
		f.Anchors = append(f.Anchors, binary.BigEndian.Uint64(body[8*i:]))
	}
	f.Payload = body[8*anchors:]
	return nil
}

// Settings returns what an [Open] frame holds: those of Storm's settings that are numbers or booleans, as text.
func Settings(payload []byte) map[string]any {
	settings := map[string]any{}
	for line := range strings.Lines(string(payload)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		settings[key] = value
	}
	return settings
}
