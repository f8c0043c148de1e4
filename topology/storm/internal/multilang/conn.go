package multilang

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sync"

	"github.com/upspout/upspout/internal/codec"
)

// command is a message to Storm.
type command struct {
	Command string          `json:"command"`
	ID      string          `json:"id,omitempty"`
	Text    string          `json:"msg,omitempty"`
	Tuple   json.RawMessage `json:"tuple,omitempty"`
	Anchors []string        `json:"anchors,omitempty"`
	// NeedTaskIDs points to false in each emit, or Storm would answer it.
	NeedTaskIDs *bool `json:"need_task_ids,omitempty"`
}

func emit(tuple json.RawMessage, id string, anchors []string) command {
	return command{Command: "emit", Tuple: tuple, ID: id, Anchors: anchors, NeedTaskIDs: new(false)}
}

// A conn is the two pipes to Storm. One goroutine receives, and any may send.
// A failed write is not reported, since the reading side then ends too.
type conn struct {
	in *bufio.Scanner

	mu      sync.Mutex
	out     *bufio.Writer
	encoder *json.Encoder
	written chan struct{}
}

func newConn(in io.Reader, out io.Writer) *conn {
	c := &conn{in: bufio.NewScanner(in), out: bufio.NewWriterSize(out, 64<<10), written: make(chan struct{}, 1)}
	c.in.Buffer(make([]byte, 64<<10), codec.MaxSize)
	c.encoder = json.NewEncoder(c.out)
	c.encoder.SetEscapeHTML(false)
	return c
}

// stringOrNaN finds the one thing that Storm writes and JSON lacks. It matches strings only to step over them.
var stringOrNaN = regexp.MustCompile(`"(?:\\.|[^"\\])*"|NaN`)

// receive decodes the next message, which Storm writes on one line, and returns its text. At the end it returns io.EOF.
func (c *conn) receive(into any) ([]byte, error) {
	for c.in.Scan() {
		line := c.in.Bytes()
		if string(line) == "end" {
			continue
		}
		err := json.Unmarshal(line, into)
		if errors.As(err, new(*json.SyntaxError)) {
			err = json.Unmarshal(stringOrNaN.ReplaceAllFunc(line, func(match []byte) []byte {
				if bytes.HasPrefix(match, []byte(`"`)) {
					return match
				}
				return []byte(`"NaN"`)
			}), into)
		}
		if err != nil {
			return nil, fmt.Errorf("this is not a message of Storm's multilang protocol: %w", err)
		}
		return line, nil
	}
	if errors.Is(c.in.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("a tuple from Storm is larger than the limit of %d MiB", codec.MaxSize>>20)
	}
	return nil, io.EOF
}

// send leaves the flush to flushSoon, so that the messages of a busy task share a write.
func (c *conn) send(message any) {
	c.write(message, false)
	select {
	case c.written <- struct{}{}:
	default:
	}
}

func (c *conn) write(message any, flush bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if message != nil && c.encoder.Encode(message) == nil {
		_, _ = c.out.WriteString("end\n") // the encoder has ended the line
	}
	if flush {
		_ = c.out.Flush()
	}
}

func (c *conn) flushSoon(ctx context.Context) {
	for {
		select {
		case <-c.written:
			c.write(nil, true)
		case <-ctx.Done():
			return
		}
	}
}

// forward puts each line of output in the worker's log, long ones in pieces.
func (c *conn) forward(output io.Reader) {
	lines := bufio.NewReaderSize(output, 64<<10)
	for {
		line, _, err := lines.ReadLine()
		if err != nil {
			return
		}
		if len(line) > 0 {
			c.send(command{Command: "log", Text: string(line)})
		}
	}
}
