package zookeeper

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/go-zookeeper/zk"
)

var (
	// ErrNoNode means that the node which a call reads does not exist.
	ErrNoNode = errors.New("the node does not exist")
	// ErrConflict means that a transaction did not find the tree as it expected, and changed nothing.
	ErrConflict = errors.New("the tree is not as the transaction expects")
)

const (
	// AnyVersion makes [Set] or [Delete] apply whatever the node's version is.
	AnyVersion = -1

	// A server with default settings hangs up on a request of 1 MiB.
	maxTransaction = 1000 << 10
	opOverhead     = 64
)

// Node is a node's content at one moment.
type Node struct {
	Data     []byte
	Version  int32 // how often Data has been set since the node was created
	Revision int64 // the transaction that last wrote Data (mzxid); never 0, and rising across the whole ensemble
}

func nodeOf(data []byte, stat *zk.Stat, err error) (Node, error) {
	if err != nil {
		return Node{}, err
	}
	return Node{Data: data, Version: stat.Version, Revision: stat.Mzxid}, nil
}

// Get reads a node.
func (s *Session) Get(ctx context.Context, path string) (Node, error) {
	return call(ctx, s, "read", path, func(l *link, full string) (Node, error) {
		return ask(ctx, l, func() (Node, error) { return nodeOf(l.conn.Get(full)) })
	})
}

// Children returns the names of a node's children, sorted.
func (s *Session) Children(ctx context.Context, path string) ([]string, error) {
	return call(ctx, s, "list", path, func(l *link, full string) ([]string, error) { return l.children(ctx, full) })
}

func (l *link) children(ctx context.Context, full string) ([]string, error) {
	return ask(ctx, l, func() ([]string, error) {
		names, _, err := l.conn.Children(full)
		slices.Sort(names)
		return names, err
	})
}

// Ensure creates a node and its ancestors, the chroot included, where they are missing. They hold no data.
func (s *Session) Ensure(ctx context.Context, path string) error {
	_, err := call(ctx, s, "create", path, func(l *link, full string) (struct{}, error) {
		return struct{}{}, l.ensure(ctx, full, s.acl)
	})
	return err
}

func (l *link) ensure(ctx context.Context, full string, acl []zk.ACL) error {
	// Looking first spares the caller the right to create in an ancestor that is not its own.
	exists, err := ask(ctx, l, func() (bool, error) {
		exists, _, err := l.conn.Exists(full)
		return exists, err
	})
	if exists || err != nil {
		return err
	}
	if err := l.ensure(ctx, path.Dir(full), acl); err != nil {
		return err
	}
	_, err = ask(ctx, l, func() (string, error) { return l.conn.Create(full, []byte{}, zk.FlagPersistent, acl) })
	if errors.Is(err, zk.ErrNodeExists) {
		return nil
	}
	return err
}

// Op is one step of a transaction.
type Op struct {
	path    string
	size    int
	request func(full string, acl []zk.ACL) any
}

// Create makes a persistent node, whose parent must exist.
func Create(path string, data []byte) Op {
	return Op{path, len(data), func(full string, acl []zk.ACL) any {
		return &zk.CreateRequest{Path: full, Data: data, Acl: acl}
	}}
}

// Set replaces the data of a node that is at the given version.
func Set(path string, data []byte, version int32) Op {
	return Op{path, len(data), func(full string, _ []zk.ACL) any {
		return &zk.SetDataRequest{Path: full, Data: data, Version: version}
	}}
}

// Delete removes a node that is at the given version and has no children.
func Delete(path string, version int32) Op {
	return Op{path, 0, func(full string, _ []zk.ACL) any { return &zk.DeleteRequest{Path: full, Version: version} }}
}

// Commit applies all of ops or none. Together they may take up 1000 KiB. After a transient error it is unknown which of
// the two happened.
func (s *Session) Commit(ctx context.Context, ops ...Op) error {
	if len(ops) == 0 {
		return nil
	}
	requests, size := make([]any, len(ops)), 0
	for i, op := range ops {
		full, err := s.resolve(op.path)
		if err != nil {
			return err
		}
		requests[i] = op.request(full, s.acl)
		size += len(full) + op.size + opOverhead
	}
	if size > maxTransaction {
		return fmt.Errorf("zookeeper: a transaction of %d bytes is over the limit of %d: split it", size, maxTransaction)
	}
	l, err := s.await(ctx)
	if err != nil {
		return err
	}
	results, err := ask(ctx, l, func() ([]zk.MultiResponse, error) { return l.conn.Multi(requests...) })
	culprit := max(0, slices.IndexFunc(results, func(r zk.MultiResponse) bool { return r.Error != nil }))
	if isAny(err, zk.ErrNoNode, zk.ErrNodeExists, zk.ErrBadVersion, zk.ErrNotEmpty) {
		return fmt.Errorf("zookeeper: write %s: %w (%w)", s.chroot+ops[culprit].path, ErrConflict, err)
	}
	return explain("write", s.chroot+ops[culprit].path, err)
}

// resolve returns a caller's path as the server knows it.
func (s *Session) resolve(p string) (string, error) {
	if err := CheckPath(p); err != nil {
		return "", fmt.Errorf("zookeeper: %w", err)
	}
	return path.Join(s.chroot, p), nil
}

func call[T any](ctx context.Context, s *Session, verb, path string, f func(l *link, full string) (T, error)) (T, error) {
	var none T
	full, err := s.resolve(path)
	if err != nil {
		return none, err
	}
	l, err := s.await(ctx)
	if err != nil {
		return none, err
	}
	value, err := f(l, full)
	return value, explain(verb, full, err)
}

func explain(verb, full string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, zk.ErrNoNode):
		err = ErrNoNode
	case errors.Is(err, zk.ErrNoAuth):
		err = errors.New("the node's ACL forbids it: check zookeeper.username and zookeeper.password")
	}
	return fmt.Errorf("zookeeper: %s %s: %w", verb, full, err)
}
