package task

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/upspout/upspout/deadletter"
)

// replayPage is how many letters a replay reads at a time.
const replayPage = 500

// Replay sends stored dead letters through their components again, and deletes each after its ack.
type Replay struct {
	filter deadletter.Filter
	// Replayed counts the letters that were acked and deleted; Skipped those that can't be replayed, which stay.
	Replayed, Skipped atomic.Int64
}

// NewReplay returns a replay of the letters that match filter. Letters that it makes itself are left for another.
func NewReplay(filter deadletter.Filter) *Replay {
	if now := time.Now(); filter.Before.IsZero() || filter.Before.After(now) {
		filter.Before = now
	}
	return &Replay{filter: filter}
}

// Graph returns the part of g that the letters of the named bolts and sinks go through: those components, each fed by a
// spout of its letters, and their descendants. It needs a provider of deadletter.Store.
func (r *Replay) Graph(g *Graph, components ...string) *Graph {
	part := *g
	part.Nodes = nil
	for _, node := range g.Nodes {
		kept := *node
		kept.Inputs = slices.DeleteFunc(slices.Clone(node.Inputs), func(e *Edge) bool { return part.Node(e.From) == nil })
		if node.input != nil && slices.Contains(components, node.Name) {
			spout, edge := node.input.replay(node, r)
			spout.Component.Namespace = g.Name
			part.Nodes, kept.Inputs = append(part.Nodes, spout), append(kept.Inputs, edge)
		}
		if len(kept.Inputs) > 0 {
			part.Nodes = append(part.Nodes, &kept)
		}
	}
	return &part
}

// replayed is a letter's tuple, with the task that it failed on, which is the one that its key belongs to.
type replayed[T any] struct {
	value T
	task  int
}

func (t *batchType[T]) replay(to *Node, r *Replay) (*Node, *Edge) {
	constructor := func(store deadletter.Store, log *zap.Logger) *replaySpout[T] {
		s := &replaySpout[T]{replay: r, store: store, log: log, filter: r.filter}
		s.filter.Topology, s.filter.Component, s.filter.Limit = to.Component.Namespace, to.Name, replayPage
		return s
	}
	same := func(o *Outlet[replayed[T]]) *Outlet[replayed[T]] { return o }
	spout := newSpout[*replaySpout[T]]("replay-"+to.Name, constructor, same)
	return spout, &Edge{From: spout.Name, To: to.Name, Grouping: "direct", newRoute: func(l *link) any {
		return replayRoute[T]{newDealer(&targets[T]{link: l, ports: l.ports, typ: t}, nil)}
	}}
}

type replayRoute[T any] struct{ *dealer[T] }

func (r replayRoute[T]) send(items []replayed[T], tags []uint32, from *origin) {
	values, picks := make([]T, len(items)), make([]int32, len(items))
	for i, item := range items {
		values[i], picks[i] = item.value, int32(item.task%len(r.ports))
	}
	r.deal(values, tags, picks, from)
	r.pushHands()
}

type replaySpout[T any] struct {
	replay *Replay
	store  deadletter.Store
	log    *zap.Logger
	filter deadletter.Filter
}

func (s *replaySpout[T]) Next(ctx context.Context, out *Outlet[replayed[T]]) error {
	letters, err := s.store.List(ctx, s.filter)
	if err != nil {
		return err
	}
	if len(letters) == 0 {
		return io.EOF
	}
	for _, letter := range letters {
		s.filter.AfterID = letter.ID
		if value, err := tupleOf[T](letter); err != nil {
			s.replay.Skipped.Add(1)
			s.log.Debug("dead letter skipped", zap.Int64("id", letter.ID), zap.Error(err))
		} else {
			out.EmitMessage(replayed[T]{value, max(letter.Task, 0)}, uint64(letter.ID))
		}
	}
	return nil
}

func tupleOf[T any](letter deadletter.Letter) (value T, err error) {
	if !letter.Replayable {
		return value, errors.New("it holds a dump, not the tuple")
	}
	decoder := json.NewDecoder(strings.NewReader(letter.Payload))
	decoder.DisallowUnknownFields() // or a field that the type has lost since would vanish with the letter
	if err := decoder.Decode(&value); err != nil {
		return value, fmt.Errorf("it no longer fits the component's input: %w", err)
	}
	return value, nil
}

func (s *replaySpout[T]) Ack(ctx context.Context, ids []uint64) error {
	for page := range slices.Chunk(ids, replayPage) {
		done := deadletter.Filter{IDs: make([]int64, len(page))}
		for i, id := range page {
			done.IDs[i] = int64(id)
		}
		deleted, err := s.store.Delete(ctx, done)
		if err != nil {
			return err
		}
		s.replay.Replayed.Add(deleted)
	}
	return nil
}
