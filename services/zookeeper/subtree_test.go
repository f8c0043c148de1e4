package zookeeper_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	zktest "github.com/upspout/upspout/internal/testenv/zookeeper"
	"github.com/upspout/upspout/services/zookeeper"
)

type texts = map[string]string

func textsOf(nodes map[string]zookeeper.Node) texts {
	all := texts{}
	for name, node := range nodes {
		all[name] = string(node.Data)
	}
	return all
}

type watcher struct {
	mu    sync.Mutex
	nodes map[string]zookeeper.Node
	err   error
}

// watch follows tree, and shows each state of it to inspect.
func watch(t *testing.T, s *zookeeper.Session, tree zookeeper.Subtree, inspect func(texts)) *watcher {
	ctx, cancel := context.WithCancel(context.Background())
	w := &watcher{nodes: map[string]zookeeper.Node{}}
	var running sync.WaitGroup
	running.Go(func() {
		assert.NoError(t, s.Watch(ctx, tree, func(u zookeeper.Update) {
			w.mu.Lock()
			defer w.mu.Unlock()
			u.Apply(w.nodes)
			if w.err = u.Err; inspect != nil {
				inspect(textsOf(w.nodes))
			}
		}))
	})
	t.Cleanup(func() { cancel(); running.Wait() })
	return w
}

func (w *watcher) await(t *testing.T, want texts, problem string) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		w.mu.Lock()
		defer w.mu.Unlock()
		assert.Equal(t, want, textsOf(w.nodes))
		if problem == "" {
			assert.NoError(t, w.err)
		} else {
			assert.ErrorContains(t, w.err, problem)
		}
	}, patience, tick)
}

func TestASubtreeKeepsToItsBounds(t *testing.T) {
	t.Parallel()
	s, ctx := open(t, zktest.Addr(t)+zktest.Root()), t.Context()
	tree := zookeeper.Subtree{Root: "/t", Depth: 2, Only: []string{"a"}}
	w := watch(t, s, tree, nil)
	for _, path := range []string{"/t/other/x", "/tt/a", "/t/a/b/too-deep"} {
		require.NoError(t, s.Ensure(ctx, path))
	}
	want := texts{"": "", "a": "", "a/b": ""}
	w.await(t, want, "")
	nodes, err := s.Read(ctx, tree)
	require.NoError(t, err)
	assert.Equal(t, want, textsOf(nodes))
}

func TestAWatcherMissesNoChange(t *testing.T) {
	t.Parallel()
	server := zktest.Addr(t) + zktest.Root()
	writer, ctx := open(t, server), t.Context()
	require.NoError(t, writer.Ensure(ctx, "/"))
	w := watch(t, open(t, server), zookeeper.Subtree{Root: "/t", Depth: 2}, nil)

	random := rand.New(rand.NewPCG(1, 2))
	names := []string{"", "a", "b", "a/x", "a/y", "b/x"}
	path := func(name string) string { return map[bool]string{true: "/t", false: "/t/" + name}[name == ""] }
	want := texts{}
	for round := range 40 {
		for step := range 15 {
			name, text := names[random.IntN(len(names))], fmt.Sprint(round, step)
			_, exists := want[name]
			next, op := maps.Clone(want), zookeeper.Create(path(name), []byte(text))
			next[name] = text
			if exists && random.IntN(4) == 0 {
				op = zookeeper.Set(path(name), []byte(text), zookeeper.AnyVersion)
			} else if exists {
				op = zookeeper.Delete(path(name), zookeeper.AnyVersion)
				delete(next, name)
			}
			if err := writer.Commit(ctx, op); err == nil {
				want = next
			} else {
				require.ErrorIs(t, err, zookeeper.ErrConflict)
			}
		}
		w.await(t, want, "")
	}
}

func TestAWatcherSeesTransactionsWhole(t *testing.T) {
	t.Parallel()
	server := zktest.Addr(t) + zktest.Root()
	writer, ctx := open(t, server), t.Context()
	require.NoError(t, writer.Ensure(ctx, "/"))
	state := func(n string) texts { return texts{"": n, n: n, n + "/leaf": n} }
	w := watch(t, open(t, server), zookeeper.Subtree{Root: "/", Depth: 2}, func(seen texts) {
		if n := seen[""]; n != "" {
			assert.Equal(t, state(n), seen)
		}
	})
	for i := range 200 {
		n, old := strconv.Itoa(i), strconv.Itoa(i-1)
		ops := []zookeeper.Op{
			zookeeper.Create("/"+n, []byte(n)), zookeeper.Create("/"+n+"/leaf", []byte(n)), zookeeper.Set("/", []byte(n), int32(i)),
		}
		if i > 0 {
			ops = append(ops, zookeeper.Delete("/"+old+"/leaf", 0), zookeeper.Delete("/"+old, 0))
		}
		require.NoError(t, writer.Commit(ctx, ops...))
	}
	w.await(t, state("199"), "")
}

func TestAnEditReadsOneNode(t *testing.T) {
	t.Parallel()
	root, proxy, ctx := zktest.Root(), zktest.NewProxy(t, zktest.Addr(t)), t.Context()
	writer := open(t, zktest.Addr(t)+root)
	want := texts{"": ""}
	for i := range 20 {
		want[strconv.Itoa(i)] = ""
		require.NoError(t, writer.Ensure(ctx, "/"+strconv.Itoa(i)))
	}
	w := watch(t, open(t, proxy.Addr+root), zookeeper.Subtree{Root: "/", Depth: 1}, nil)
	w.await(t, want, "")
	before, _ := proxy.Traffic()

	want["7"] = "new"
	require.NoError(t, writer.Commit(ctx, zookeeper.Set("/7", []byte("new"), 0)))
	w.await(t, want, "")
	after, _ := proxy.Traffic()
	assert.EqualValues(t, 1, after-before)
}

func TestAWatcherSaysWhenItMayNotRead(t *testing.T) {
	t.Parallel()
	server := zktest.Addr(t) + zktest.Root()
	s, ctx := open(t, server), t.Context()
	require.NoError(t, s.Ensure(ctx, "/"))
	w := watch(t, s, zookeeper.Subtree{Root: "/", Depth: 1}, nil)
	w.await(t, texts{"": ""}, "")

	require.NoError(t, open(t, server, login("other", "secret")).Ensure(ctx, "/closed"))
	w.await(t, texts{"": ""}, "/closed: the node's ACL forbids it")
	require.NoError(t, s.Commit(ctx, zookeeper.Delete("/closed", 0), zookeeper.Create("/open", nil)))
	w.await(t, texts{"": "", "open": ""}, "")
}
