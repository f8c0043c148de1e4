package multilang

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/upspout/upspout/internal/task"
)

const (
	// Emit blocks while this many tuples, or bytes of them, are unacked.
	windowTuples = 10_000
	windowBytes  = 64 << 20
	// burst is the most tuples that answer one "next", and so the most by which max.spout.pending is overshot.
	burst = 64
	// replayPause keeps a tuple that always fails from spinning the topology.
	replayPause = 100 * time.Millisecond
)

// A spout keeps what it has emitted until Storm acks it, since Storm never replays.
//
// To keep its source's order, it acks only up to the first gap, and after a failure sends all that follows again.
type spout struct {
	*host

	mu       sync.Mutex
	room     sync.Cond
	unacked  []*message // oldest first
	bytes    int
	sent     int // how many of unacked are with Storm
	inFlight map[string]*message
	lastID   uint64
	resumeAt time.Time
}

type message struct {
	tuple json.RawMessage
	batch task.Batch // on the last message of each
	id    string     // of its latest emit
	acked bool
}

func newSpout(h *host) *spout {
	s := &spout{host: h, inFlight: map[string]*message{}}
	s.room.L = &s.mu
	context.AfterFunc(h.run.Context(), func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.room.Broadcast()
	})
	return s
}

// Push is part of [task.Port].
func (s *spout) Push(batch task.Batch) {
	tuples := s.encode(batch)
	if len(tuples) == 0 {
		batch.Release()
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for (len(s.unacked) >= windowTuples || s.bytes >= windowBytes) && s.run.Context().Err() == nil {
		s.room.Wait()
	}
	for _, tuple := range tuples {
		s.unacked = append(s.unacked, &message{tuple: tuple})
		s.bytes += len(tuple)
	}
	s.unacked[len(s.unacked)-1].batch = batch
}

func (s *spout) read() error {
	for {
		var in struct{ Command, ID string }
		if _, err := s.conn.receive(&in); err != nil {
			return err
		}
		switch in.Command {
		case "next":
			s.next()
		case "ack":
			s.ack(in.ID)
		case "fail":
			s.fail(in.ID)
		case "activate":
			s.run.Activate()
		case "deactivate":
			s.run.Deactivate()
		default:
			return fmt.Errorf("a ShellSpout sends no command %q", in.Command)
		}
		s.conn.write(command{Command: "sync"}, true)
	}
}

func (s *spout) next() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Now().Before(s.resumeAt) {
		return
	}
	for _, m := range s.unacked[s.sent:min(s.sent+burst, len(s.unacked))] {
		s.sent++
		s.lastID++
		m.id = strconv.FormatUint(s.lastID, 10)
		s.inFlight[m.id] = m
		s.conn.write(emit(m.tuple, m.id, nil), false)
	}
}

func (s *spout) ack(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if m := s.inFlight[id]; m != nil {
		m.acked = true
		delete(s.inFlight, id)
	}
	for len(s.unacked) > 0 && s.unacked[0].acked {
		m := s.unacked[0]
		s.unacked[0] = nil
		s.unacked, s.sent, s.bytes = s.unacked[1:], s.sent-1, s.bytes-len(m.tuple)
		if m.batch != nil {
			m.batch.Release()
		}
	}
	if len(s.unacked) <= windowTuples-burst && s.bytes < windowBytes {
		s.room.Signal()
	}
}

func (s *spout) fail(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.inFlight[id] != nil { // forget the emits from the latest back to the one that failed
		s.sent--
		m := s.unacked[s.sent]
		m.acked = false
		delete(s.inFlight, m.id)
		s.resumeAt = time.Now().Add(replayPause)
	}
}
