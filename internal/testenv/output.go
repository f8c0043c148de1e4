package testenv

import (
	"strings"
	"sync"
)

// Output collects what a program writes, and can be read meanwhile. The zero value is ready.
type Output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *Output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
