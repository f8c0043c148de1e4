package admin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/upspout/upspout/deadletter"
	"github.com/upspout/upspout/internal/inprocess"
	"github.com/upspout/upspout/internal/task"
)

const (
	// replayPatience is how long a request waits for acks. The replay goes on afterwards.
	replayPatience = 5 * time.Second
	maxReplaying   = 10 * maxLetters

	replayed = "replayed" // acked, and deleted
	pending  = "pending"
	kept     = "kept"
)

// fate is what has become of one letter.
type fate struct {
	ID      int64  `json:"id"`
	Outcome string `json:"outcome"`
	Reason  string `json:"reason,omitempty"` // why it is kept
}

// claims are the letters that are being replayed, so that a second click sends none twice.
type claims struct {
	mu  sync.Mutex
	ids map[int64]bool
}

// take returns those of ids that were free.
func (c *claims) take(ids []int64) ([]int64, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.ids)+len(ids) > maxReplaying {
		return nil, refuse(http.StatusTooManyRequests, "%d replayed letters are still waiting for their acks", len(c.ids))
	}
	if c.ids == nil {
		c.ids = map[int64]bool{}
	}
	var taken []int64
	for _, id := range ids {
		if !c.ids[id] {
			c.ids[id], taken = true, append(taken, id)
		}
	}
	return taken, nil
}

func (c *claims) release(id int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.ids, id)
}

func (s *Server) replay(r *http.Request) ([]fate, error) {
	var request struct {
		IDs []int64 `json:"ids"`
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil || len(request.IDs) == 0 || len(request.IDs) > maxLetters {
		return nil, refuse(http.StatusBadRequest, `the body must be JSON such as {"ids": [1, 2]}, with 1 to %d IDs`, maxLetters)
	}
	slices.Sort(request.IDs)
	ids := slices.Compact(request.IDs)
	fates := make([]fate, len(ids))
	for i, id := range ids {
		fates[i] = fate{ID: id, Outcome: pending}
	}
	settled, count, err := s.beginReplay(r.Context(), ids)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), replayPatience)
	defer cancel()
	for ; count > 0 && ctx.Err() == nil; count-- {
		select {
		case f := <-settled:
			fates[slices.Index(ids, f.ID)] = f
		case <-ctx.Done():
		}
	}
	return fates, nil
}

// beginReplay returns a channel that is going to yield count fates.
func (s *Server) beginReplay(ctx context.Context, ids []int64) (settled <-chan fate, count int, err error) {
	booted, err := s.services()
	if err != nil {
		return nil, 0, err
	}
	// Letters are read only once they are claimed, or one could be acked and deleted in between, and go again.
	if ids, err = s.replaying.take(ids); len(ids) == 0 {
		return nil, 0, err
	}
	fates := make(chan fate, len(ids))
	settle := func(id int64, err error) {
		s.replaying.release(id)
		if err != nil {
			fates <- fate{id, kept, s.redact(err.Error())}
			return
		}
		s.program.Log.Info("replayed a dead letter", zap.Int64("id", id))
		fates <- fate{ID: id, Outcome: replayed}
	}
	letters, err := s.letters(ctx, deadletter.Filter{IDs: ids})
	for _, id := range ids {
		if !slices.ContainsFunc(letters, func(l deadletter.Letter) bool { return l.ID == id }) {
			settle(id, errors.New("this program has no such letter"))
		}
	}
	for _, g := range s.program.Graphs {
		own := slices.DeleteFunc(slices.Clone(letters), func(l deadletter.Letter) bool { return l.Topology != g.Name })
		switch {
		case len(own) == 0:
		case s.program.Worker:
			s.background.Go(func() { s.replayAside(booted, g, own, settle) })
		default:
			for _, letter := range own {
				s.background.Go(func() { settle(letter.ID, s.replayLive(booted, g, letter)) })
			}
		}
	}
	return fates, len(ids), err
}

// replayLive gives a letter to the running component.
func (s *Server) replayLive(booted *services, g *task.Graph, letter deadletter.Letter) error {
	booted.replays.RLock()
	defer booted.replays.RUnlock()
	if !letter.Replayable {
		return errors.New("it holds raw input or a dump, not a tuple")
	}
	run := s.monitor.Run(g)
	if run == nil {
		return errors.New("its topology has not started")
	}
	if err := run.Redeliver(letter); err != nil {
		return err
	}
	if _, err := booted.letters.Delete(s.ctx, deadletter.Filter{IDs: []int64{letter.ID}}); err != nil {
		return fmt.Errorf("it went through, but could not be deleted: %w", err)
	}
	return nil
}

// replayAside runs the letters through tasks of their own, as the command does. A worker can't use the running ones:
// they may be in other processes, and Storm reports an ack only to a spout.
func (s *Server) replayAside(booted *services, g *task.Graph, letters []deadletter.Letter, settle func(int64, error)) {
	var filter deadletter.Filter
	var components []string
	for _, l := range letters {
		filter.IDs, components = append(filter.IDs, l.ID), append(components, l.Component)
	}
	why := errors.New("it holds raw input or a dump, or no longer fits a component of this program")
	if part := task.NewReplay(filter).Graph(g, components...); len(part.Nodes) > 0 {
		running, err := inprocess.Start(s.ctx, s.program.Runtime, part, inprocess.Options{})
		if err == nil {
			err = running.Wait()
			s.program.Runtime.Forget(running.Run)
		}
		if err != nil {
			why = err
		}
	}
	left, err := booted.letters.List(s.ctx, filter)
	for _, id := range filter.IDs {
		if slices.ContainsFunc(left, func(l deadletter.Letter) bool { return l.ID == id }) {
			settle(id, why)
		} else {
			settle(id, err)
		}
	}
}
