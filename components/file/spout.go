package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"

	"github.com/upspout/upspout/components/file/internal/rows"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/topology"
)

// AddSpout adds a spout that emits a T for each row of the files at NAME.path. Its keys are those of [SpoutConfig].
//
// A column or JSON key fills the field whose csv, json or db tag, or whose own name, it matches, regardless of case,
// spaces, hyphens and underscores. A T of string takes plain lines. A row that can't be decoded becomes a dead letter.
//
// Rows keep their order: however many tasks the node has, only the first reads.
func AddSpout[T any](t *topology.Topology, name string, opts ...SpoutOption) *topology.SpoutNode[T] {
	defaults := defaultSpoutConfig()
	for _, opt := range opts {
		opt(&defaults)
	}
	return topology.AddSpout[*spout[T]](t, name, newSpout[T]).With(di.Import(repository.Module), di.Config(name, defaults))
}

type spout[T any] struct {
	config SpoutConfig
	feed   *feed[T] // nil in a task that does not read
	keeper *keeper  // nil without resume
	total  atomic.Int64
	nextID uint64

	stop    context.CancelCauseFunc
	workers sync.WaitGroup
	err     error // why the feed has ended; set before its channel closes
}

func newSpout[T any](config SpoutConfig, db repository.OnDemand, task *topology.Task) (_ *spout[T], err error) {
	s := &spout[T]{config: config}
	if task.Index() > 0 {
		return s, nil
	}
	if s.feed, err = newFeed[T](task.Component(), config, task.Logger()); err == nil && config.Resume {
		s.keeper, err = newKeeper(task.Topology(), task.Component(), config, db.DB, task.Logger())
	}
	return s, err
}

// Open checks every file that is there, and starts reading.
func (s *spout[T]) Open(ctx context.Context, task *topology.Task) error {
	if s.feed == nil {
		return nil
	}
	files := patternOf(s.config.Path)
	inputs, err := s.list(files)
	if err != nil {
		return fmt.Errorf("%s.path: %w", task.Component(), err)
	}
	var background context.Context
	background, s.stop = context.WithCancelCause(context.WithoutCancel(ctx))
	if err := s.prepare(ctx, background, inputs); err != nil {
		return errors.Join(err, s.Close(context.WithoutCancel(ctx)))
	}
	s.workers.Go(func() {
		defer close(s.feed.full)
		if s.config.Follow && (files.glob || !inputs[0].isStream()) {
			s.err = s.feed.follow(background, files)
		} else {
			s.err = s.feed.readAll(background, inputs)
		}
		if background.Err() != nil {
			s.err = context.Cause(background)
		}
	})
	return nil
}

func (s *spout[T]) list(files pattern) ([]input, error) {
	switch s.config.Path {
	case "":
		return []input{{name: s.config.sample.name, sample: s.config.sample}}, nil
	case standardStream:
		return []input{{name: "standard input"}}, nil
	}
	inputs, err := files.list()
	switch {
	case err != nil:
		return nil, err
	case len(inputs) == 0 && !s.config.Follow:
		return nil, fmt.Errorf("%s: %w, and none matches it as a glob", files.path, fs.ErrNotExist)
	case s.config.Resume && !files.glob && inputs[0].isStream():
		return nil, fmt.Errorf("%s is not a regular file, so it can't be resumed", files.path)
	}
	return inputs, nil
}

func (s *spout[T]) prepare(ctx, background context.Context, inputs []input) (err error) {
	if s.keeper != nil {
		if s.feed.positions, err = s.keeper.open(ctx, inputs, s.config.StartOver); err != nil {
			return err
		}
		// The lease is renewed from here on, since checking a large file may outlast it.
		s.workers.Go(func() { s.stop(s.keeper.keep(background)) })
	}
	var total int64
	for _, in := range inputs {
		err := s.feed.check(ctx, in)
		unfinished := errors.Is(err, rows.ErrEmpty) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && (!s.config.Follow || !unfinished) {
			return s.feed.explain(in.name, err)
		}
		total += in.size()
	}
	if !s.config.Follow {
		s.total.Store(total)
	}
	return nil
}

func (s *spout[T]) Next(ctx context.Context, out *topology.Source[T]) error {
	if s.feed == nil {
		return io.EOF
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case b, open := <-s.feed.full:
		switch {
		case open:
			s.emit(b, out)
			return nil
		case s.err != nil:
			return s.err
		}
		return io.EOF
	}
}

func (s *spout[T]) emit(b *batch[T], out *topology.Source[T]) {
	first, n := s.nextID, len(b.values)
	if b.bad != nil {
		n++
	}
	s.nextID += uint64(n)
	if s.keeper != nil {
		s.keeper.add(n, b.end)
	}
	for i, value := range b.values {
		out.Emit(value, first+uint64(i))
	}
	if b.bad != nil {
		out.Reject(b.bad.text, s.nextID-1, b.bad.err)
	}
	b.values, b.bad = b.values[:0], nil
	s.feed.free <- b
}

func (s *spout[T]) Ack(_ context.Context, ids []uint64) error {
	if s.keeper != nil {
		s.keeper.ack(ids)
	}
	return nil
}

// Progress counts bytes as they lie on the disk.
func (s *spout[T]) Progress() (done, total int64) {
	if s.feed == nil {
		return 0, 0
	}
	done, total = s.feed.bytesRead.Load(), s.total.Load()
	if total > 0 {
		total = max(total, done) // a file may have grown
	}
	return done, total
}

func (s *spout[T]) Close(ctx context.Context) error {
	if s.feed == nil {
		return nil
	}
	s.stop(nil)
	s.workers.Wait()
	if s.keeper == nil {
		return nil
	}
	return s.keeper.close(ctx)
}
