package rules

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/upspout/upspout/fault"
	"github.com/upspout/upspout/services/zookeeper"
)

// contendFor is how long a writer tries again while others get in its way.
const contendFor = time.Minute

type zooStore struct {
	session *zookeeper.Session
	root    string
}

func (z *zooStore) String() string { return "zookeeper " + z.root }

// subtree leaves out what else a gateway keeps under the root, such as its credentials.
func (z *zooStore) subtree() zookeeper.Subtree {
	return zookeeper.Subtree{Root: z.root, Depth: 3, Only: []string{pluginDir, selectorDir, ruleDir, controlNode}}
}

func (z *zooStore) follow(ctx context.Context, f func(news)) error {
	var (
		nodes = map[string]zookeeper.Node{}
		last  state
		plain tree // the last tree, if it is nodes with nothing laid over them
	)
	return z.session.Watch(ctx, z.subtree(), func(update zookeeper.Update) {
		if update.Err != nil {
			f(news{err: update.Err})
			return
		}
		if update.Apply(nodes); update.Reset {
			last.pages, plain = nil, nil
		}
		now, err := understand(nodes, last.pages)
		if err != nil {
			plain = nil
			f(news{err: err})
			return
		}
		n := news{nodes: plain, refreshed: update.Reset || now.control.Refreshes != last.control.Refreshes}
		if plain == nil || now.control.Committed {
			n.nodes = now.tree()
		} else {
			n.touched = slices.AppendSeq(update.Deleted, maps.Keys(update.Changed))
			for _, path := range n.touched {
				now.copyNode(plain, path)
			}
		}
		if last, plain = now, n.nodes; now.control.Committed {
			plain = nil
		}
		f(n)
	})
}

// state reads the subtree, and fails with a conflict if a writer was at work meanwhile.
func (z *zooStore) state(ctx context.Context) (state, error) {
	before, err := z.controlRevision(ctx)
	if err != nil {
		return state{}, err
	}
	nodes, err := z.session.Read(ctx, z.subtree())
	if err != nil {
		return state{}, err
	}
	after, err := z.controlRevision(ctx)
	if err != nil {
		return state{}, err
	}
	if before != after {
		return state{}, fmt.Errorf("another writer is at work: %w", zookeeper.ErrConflict)
	}
	return understand(nodes, nil)
}

func (z *zooStore) controlRevision(ctx context.Context) (int64, error) {
	node, err := z.session.Get(ctx, path.Join(z.root, controlNode))
	if errors.Is(err, zookeeper.ErrNoNode) {
		return 0, nil
	}
	return node.Revision, err
}

// contend calls f until it meets no conflict.
func (z *zooStore) contend(ctx context.Context, f func(state) error) error {
	pauses := &backoff.ExponentialBackOff{
		InitialInterval: 10 * time.Millisecond, MaxInterval: 5 * time.Second, Multiplier: 2, RandomizationFactor: 0.9,
	}
	for deadline := time.Now().Add(contendFor); ; {
		s, err := z.state(ctx)
		if err == nil {
			err = f(s)
		}
		if !errors.Is(err, zookeeper.ErrConflict) || time.Now().After(deadline) || !wait(ctx, pauses.NextBackOff()) {
			return err
		}
	}
}

func (z *zooStore) read(ctx context.Context) (nodes tree, err error) {
	err = z.contend(ctx, func(s state) error { nodes = s.tree(); return nil })
	return nodes, err
}

func (z *zooStore) write(ctx context.Context, refresh bool, edit func(tree) (tree, error)) error {
	var committed, attempted bool
	err := z.contend(ctx, func(s state) error {
		w := &writer{zooStore: z, state: s, version: s.nodes[controlNode].Version}
		if committed {
			return w.finish(ctx)
		}
		if len(s.pages) > 0 {
			if err := w.clean(ctx); err != nil {
				return err
			}
			return fmt.Errorf("an earlier write was cut short: %w", zookeeper.ErrConflict)
		}
		from := s.tree()
		to, err := edit(from)
		pages := s.diff(from, to, z.root)
		if err != nil || len(pages) == 0 {
			return err
		}
		attempted = true
		if err := w.commit(ctx, pages, refresh); err != nil {
			return err
		}
		committed = true
		if err := w.finish(ctx); err != nil {
			return err
		}
		w.prune(ctx, from, to)
		return nil
	})
	switch {
	case err != nil && committed:
		return fmt.Errorf("the change is in force, and the next write will finish storing it: %w", err)
	case attempted && (fault.IsTransient(err) || errors.Is(err, context.Canceled)):
		return fmt.Errorf("the change is in force either whole or not at all, so make it again: %w", err)
	}
	return err
}

// A writer changes the tree from the state that it read, and fails with a conflict if anyone else has written since.
type writer struct {
	*zooStore
	state
	version int32 // of the control node
}

func (w *writer) transact(ctx context.Context, ops ...zookeeper.Op) error {
	w.control.Format = journalFormat
	fence := zookeeper.Set(path.Join(w.root, controlNode), encodeJSON(w.control), w.version)
	w.version++
	return w.session.Commit(ctx, append([]zookeeper.Op{fence}, ops...)...)
}

// commit puts pages into force in one step, and leaves in w.pages those that are still to be applied.
func (w *writer) commit(ctx context.Context, pages []page, refresh bool) error {
	if err := w.session.Ensure(ctx, path.Join(w.root, controlNode)); err != nil {
		return err
	}
	for i, p := range pages {
		if i == len(pages)-1 && refresh {
			w.control.Refreshes++
		}
		if len(pages) == 1 {
			return w.apply(ctx, p.changes)
		}
		w.control.Committed = i == len(pages)-1
		if err := w.transact(ctx, zookeeper.Create(path.Join(w.root, p.name), encodeJSON(p.changes))); err != nil {
			return err
		}
	}
	w.pages = pages
	return nil
}

// finish applies a committed journal.
func (w *writer) finish(ctx context.Context) error {
	if !w.control.Committed {
		return nil
	}
	return w.clean(ctx)
}

// clean deletes the journal, applying it on the way if it is committed.
func (w *writer) clean(ctx context.Context) error {
	for i, p := range w.pages {
		changes := w.pending(p)
		w.control.Committed = w.control.Committed && i < len(w.pages)-1
		if err := w.apply(ctx, changes, zookeeper.Delete(path.Join(w.root, p.name), zookeeper.AnyVersion)); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) apply(ctx context.Context, changes []change, ops ...zookeeper.Op) error {
	ensured := map[string]bool{}
	for _, c := range changes {
		full, version := path.Join(w.root, c.Path), w.nodes[c.Path].Version
		switch dir := path.Dir(full); {
		case c.Data == nil:
			ops = append(ops, zookeeper.Delete(full, version))
		case c.Base != 0:
			ops = append(ops, zookeeper.Set(full, c.Data, version))
		default:
			if !ensured[dir] {
				if err := w.session.Ensure(ctx, dir); err != nil {
					return err
				}
				ensured[dir] = true
			}
			ops = append(ops, zookeeper.Create(full, c.Data))
		}
	}
	return w.transact(ctx, ops...)
}

// prune deletes the folders of the plugins that are gone. One that is in use again stays.
func (w *writer) prune(ctx context.Context, from, to tree) {
	for name := range from {
		if dir, plugin, _, _ := locate(name); dir == pluginDir && to[name] == nil {
			for _, dir := range []string{selectorDir, ruleDir} {
				_ = w.session.Commit(ctx, zookeeper.Delete(path.Join(w.root, dir, plugin), zookeeper.AnyVersion))
			}
		}
	}
}
