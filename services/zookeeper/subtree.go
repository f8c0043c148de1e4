package zookeeper

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/upspout/upspout/fault"
)

// Subtree says which nodes to read.
type Subtree struct {
	Root  string
	Depth int      // how many levels below Root
	Only  []string // if not empty, the children of Root to include
}

// Update is news of a watched [Subtree]. Nodes are named by their path below the root, such as "a/b"; the root is "".
type Update struct {
	// Err is not nil if the watcher has fallen behind the server. The other fields are then empty, and the next update
	// without an error says that it has caught up.
	Err error
	// Reset says that Changed is the whole subtree, and replaces all that came before. The first update is a reset, and so
	// is the first after a lost connection.
	Reset   bool
	Changed map[string]Node
	Deleted []string
}

// Apply brings nodes, the sum of all earlier updates, up to date.
func (u Update) Apply(nodes map[string]Node) {
	if u.Reset {
		clear(nodes)
	}
	maps.Copy(nodes, u.Changed)
	for _, name := range u.Deleted {
		delete(nodes, name)
	}
}

// Read returns the nodes of a subtree by their path below its root; none if the root is missing. It sees all that was
// written before the call, and may see part of what is written during it.
func (s *Session) Read(ctx context.Context, tree Subtree) (map[string]Node, error) {
	full, err := s.resolve(tree.Root)
	if err != nil {
		return nil, err
	}
	l, err := s.await(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := ask(ctx, l, func() (string, error) { return l.conn.Sync(full) }); err != nil {
		return nil, explain("read", full, err)
	}
	m := newMirror(l, full, tree, false)
	for !m.settled() {
		if err := m.step(ctx); err != nil {
			return nil, err
		}
	}
	return m.take().Changed, nil
}

// Watch follows a subtree, whose root need not exist, and calls f on this goroutine with each change.
//
// After each update, the sum of the updates is the subtree as the server held it at one instant: a transaction is seen
// whole or not at all. Changes that come faster than they are read are merged, and none is missed. Only the nodes that
// changed are read again, and the names of a node's children when one is added or removed.
//
// Watch outlasts any outage. It returns nil when ctx ends, and an error if the session is closed or not configured.
func (s *Session) Watch(ctx context.Context, tree Subtree, f func(Update)) error {
	full, err := s.resolve(tree.Root)
	if err != nil {
		return err
	}
	for {
		l, err := s.await(ctx)
		if err == nil {
			err = follow(ctx, newMirror(l, full, tree, true), f)
		}
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // the end of ctx is how a watch is stopped
		case !fault.IsTransient(err):
			return err
		}
		f(Update{Err: err})
	}
}

// follow reports a mirror's changes until its link or ctx ends.
func follow(ctx context.Context, m *mirror, f func(Update)) error {
	defer m.link.observe(m.hear)()
	for {
		if err := catchUp(ctx, m, f); err != nil {
			return err
		}
		f(m.take())
		for m.settled() {
			select {
			case <-m.stirred:
			case <-m.link.alive.Done():
				return explain("watch", m.root, m.link.lost())
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
}

var errRestless = errors.New("it changes faster than it can be read")

// catchUp reads until no watch has fired. A server sends an event before any reply that reflects the change, so at that
// point every node is as it was when the last reply was made.
func catchUp(ctx context.Context, m *mirror, f func(Update)) error {
	patience := time.Now().Add(m.link.timeout)
	for !m.settled() {
		err := m.step(ctx)
		switch {
		case err == nil:
			if m.reported && time.Now().After(patience) {
				f(Update{Err: fault.Transient(fmt.Errorf("zookeeper: watch %s: %w", m.root, errRestless))})
				patience = time.Now().Add(m.link.timeout)
			}
		case ctx.Err() != nil || fault.IsTransient(err):
			return err
		default:
			// No event tells of a change to an ACL, so a refused read is polled.
			f(Update{Err: err})
			sleep(ctx, time.Second)
			patience = time.Now().Add(m.link.timeout)
		}
	}
	return nil
}
