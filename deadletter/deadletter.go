// Package deadletter defines what is kept of a tuple that could not be processed, and the store that keeps it.
package deadletter

import (
	"context"
	"time"
)

// Letter is a tuple that a component gave up on.
type Letter struct {
	ID        int64  `json:"id"` // set by the store; rises with each letter
	Topology  string `json:"topology"`
	Component string `json:"component"`
	Task      int    `json:"task"` // index within the component
	// Payload is the tuple as JSON if Replayable, and otherwise a readable dump or the source's raw input.
	Payload    string    `json:"payload"`
	Replayable bool      `json:"replayable"`
	Error      string    `json:"error"`
	Stack      string    `json:"stack,omitempty"` // of the panic, if there was one
	Attempts   int       `json:"attempts"`
	Time       time.Time `json:"time"`
}

// Filter selects the letters that match all of its non-zero fields.
type Filter struct {
	IDs       []int64
	Topology  string
	Component string
	AfterID   int64     // for paging: only letters with a greater ID
	Before    time.Time // only letters older than this
	Limit     int       // at most this many, lowest IDs first
}

// Writer is the part of a [Store] that a running topology needs.
type Writer interface {
	// Put stores all of the letters durably, or none. Their text may hold any bytes, zero and invalid UTF-8 too.
	Put(ctx context.Context, letters []Letter) error
}

// Store keeps dead letters. Its methods are safe for concurrent use.
type Store interface {
	Writer
	// List returns the matching letters in the order of their IDs.
	List(ctx context.Context, filter Filter) ([]Letter, error)
	// Delete removes the matching letters, and returns how many there were.
	Delete(ctx context.Context, filter Filter) (int64, error)
}
