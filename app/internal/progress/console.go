package progress

import (
	"io"
	"strings"
	"sync"
)

// Console is a stream of whole lines, such as a log's, that keeps a status line below them. Until it is given one, it
// adds nothing to what is written. It is safe for concurrent use.
type Console struct {
	mu     sync.Mutex
	out    io.Writer
	status string
}

// NewConsole returns a console that writes to out.
func NewConsole(out io.Writer) *Console { return &Console{out: out} }

// Write puts p above the status line.
func (c *Console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.status == "" {
		return c.out.Write(p)
	}
	c.print(c.eraser())
	defer c.print(c.status)
	return c.out.Write(p)
}

// Sync does nothing, as nothing is buffered.
func (c *Console) Sync() error { return nil }

// show replaces the status line, which is ASCII. An empty one removes it.
func (c *Console) show(status string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch status {
	case c.status:
	case "":
		c.print(c.eraser())
	default:
		c.print("\r" + status)
	}
	c.status = status
}

func (c *Console) eraser() string { return "\r" + strings.Repeat(" ", len(c.status)) + "\r" }

func (c *Console) print(text string) {
	_, _ = io.WriteString(c.out, text) // a terminal that has gone must not fail the run
}
