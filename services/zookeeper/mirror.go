package zookeeper

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-zookeeper/zk"
)

// pipeline is how many reads are on the wire at once.
const pipeline = 128

// A mirror tracks a subtree over one link. Each node that it knows has a watch on its data, which also tells of its
// deletion, and each node above the last level has one on its children.
type mirror struct {
	link     *link
	root     string
	tree     Subtree
	watching bool

	known    map[string]bool // by name; true once the node has been part of an update
	changed  map[string]Node
	deleted  map[string]struct{}
	reported bool

	mu      sync.Mutex
	due     map[query]struct{}
	stirred chan struct{}
}

// A query is a read of one node's data or children.
type query struct {
	name     string
	children bool
}

type answer struct {
	query
	node  Node
	names []string
	err   error
}

func newMirror(l *link, root string, tree Subtree, watching bool) *mirror {
	return &mirror{
		link: l, root: root, tree: tree, watching: watching,
		known: map[string]bool{}, changed: map[string]Node{}, deleted: map[string]struct{}{},
		due: map[query]struct{}{{}: {}}, stirred: make(chan struct{}, 1),
	}
}

func depth(name string) int {
	if name == "" {
		return 0
	}
	return 1 + strings.Count(name, "/")
}

func (m *mirror) covers(q query) bool {
	top, _, _ := strings.Cut(q.name, "/")
	if top != "" && len(m.tree.Only) > 0 && !slices.Contains(m.tree.Only, top) {
		return false
	}
	if q.children {
		return depth(q.name) < m.tree.Depth
	}
	return depth(q.name) <= m.tree.Depth
}

func (m *mirror) schedule(q query) {
	if m.covers(q) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.due[q] = struct{}{}
	}
}

func (m *mirror) settled() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.due) == 0
}

// hear schedules the reads whose watches an event has used up.
func (m *mirror) hear(event zk.Event) {
	name, below := strings.CutPrefix(event.Path, strings.TrimSuffix(m.root, "/")+"/")
	if event.Path == m.root {
		name = ""
	} else if !below {
		return
	}
	if event.Type != zk.EventNodeChildrenChanged {
		m.schedule(query{name, false})
	}
	if event.Type == zk.EventNodeChildrenChanged || event.Type == zk.EventNodeDeleted {
		m.schedule(query{name, true})
	}
	select {
	case m.stirred <- struct{}{}:
	default:
	}
}

// step makes all reads that are due. Those that fail stay due.
func (m *mirror) step(ctx context.Context) error {
	m.mu.Lock()
	answers := make([]answer, 0, len(m.due))
	for q := range m.due {
		answers = append(answers, answer{query: q})
	}
	m.due = map[query]struct{}{}
	m.mu.Unlock()

	var (
		next    atomic.Int64
		readers sync.WaitGroup
	)
	for range min(pipeline, len(answers)) {
		readers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(answers)); i = next.Add(1) - 1 {
				q := answers[i].query
				a, err := ask(ctx, m.link, func() (answer, error) { return m.read(q) })
				answers[i] = answer{q, a.node, a.names, err}
			}
		})
	}
	readers.Wait()

	// Listings come last: one may name a node that was missing a moment before, and must then bring it back.
	var failure error
	for _, listings := range []bool{false, true} {
		for _, a := range answers {
			if a.children == listings {
				failure = cmp.Or(failure, m.note(a))
			}
		}
	}
	return failure
}

func (m *mirror) read(q query) (a answer, err error) {
	conn, full := m.link.conn, path.Join(m.root, q.name)
	switch {
	case q.children && m.watching:
		a.names, _, _, err = conn.ChildrenW(full)
	case q.children:
		a.names, _, err = conn.Children(full)
	case m.watching:
		a.node, err = m.watchData(full)
	default:
		a.node, err = nodeOf(conn.Get(full))
	}
	return a, err
}

func (m *mirror) watchData(full string) (Node, error) {
	for {
		data, stat, _, err := m.link.conn.GetW(full)
		if full != m.root || !errors.Is(err, zk.ErrNoNode) {
			return nodeOf(data, stat, err)
		}
		// No parent is watched for the root's creation.
		if exists, _, _, err := m.link.conn.ExistsW(full); !exists {
			return Node{}, cmp.Or(err, zk.ErrNoNode)
		}
	}
}

func (m *mirror) note(a answer) error {
	reported, known := m.known[a.name]
	switch {
	case errors.Is(a.err, zk.ErrNoNode) && a.children:
		// A node that was made again between the two reads is left with no watch on its children.
		if known {
			m.schedule(query{a.name, false})
			m.schedule(a.query)
		}
	case errors.Is(a.err, zk.ErrNoNode):
		delete(m.known, a.name)
		delete(m.changed, a.name)
		if reported {
			m.deleted[a.name] = struct{}{}
		}
	case a.err != nil:
		m.schedule(a.query)
		return explain("read", path.Join(m.root, a.name), a.err)
	case a.children:
		m.discover(a.name, a.names)
	default:
		if !known {
			_, m.known[a.name] = m.deleted[a.name]
			delete(m.deleted, a.name)
			m.schedule(query{a.name, true})
		}
		m.changed[a.name] = a.node
	}
	return nil
}

func (m *mirror) discover(parent string, children []string) {
	if parent != "" {
		parent += "/"
	}
	for _, child := range children {
		if _, known := m.known[parent+child]; !known {
			m.schedule(query{parent + child, false})
		}
	}
}

// take returns what has changed since it was last called.
func (m *mirror) take() Update {
	update := Update{Reset: !m.reported, Changed: m.changed}
	for name := range m.changed {
		m.known[name] = true
	}
	for name := range m.deleted {
		update.Deleted = append(update.Deleted, name)
	}
	m.changed, m.deleted, m.reported = map[string]Node{}, map[string]struct{}{}, true
	return update
}
