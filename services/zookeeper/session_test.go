package zookeeper_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"go.uber.org/zap"

	"github.com/upspout/upspout/fault"
	zktest "github.com/upspout/upspout/internal/testenv/zookeeper"
	"github.com/upspout/upspout/services/zookeeper"
)

const (
	patience     = time.Minute
	tick         = 5 * time.Millisecond
	shortSession = time.Second
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// open returns a session that a loaded machine does not break.
func open(t *testing.T, server string, edits ...func(*zookeeper.Config)) *zookeeper.Session {
	t.Helper()
	config := zookeeper.Config{Servers: strings.Split(server, ","), SessionTimeout: patience, CallTimeout: patience}
	for _, edit := range edits {
		edit(&config)
	}
	s, err := zookeeper.Open(config, zap.NewNop())
	require.NoError(t, err)
	t.Cleanup(s.Close)
	return s
}

func impatient(c *zookeeper.Config) { c.SessionTimeout = shortSession }

func login(user, password string) func(*zookeeper.Config) {
	return func(c *zookeeper.Config) { c.Username, c.Password = user, password }
}

func TestASessionWithNoServersSaysSo(t *testing.T) {
	t.Parallel()
	s, err := zookeeper.Open(zookeeper.DefaultConfig(), zap.NewNop())
	require.NoError(t, err)
	defer s.Close()

	assert.False(t, s.Configured())
	assert.NoError(t, s.Check(t.Context()))
	_, err = s.Get(t.Context(), "/a")
	assert.ErrorIs(t, err, zookeeper.ErrNotConfigured)
	assert.ErrorIs(t, s.Campaign(t.Context(), "/a", nil), zookeeper.ErrNotConfigured)
	assert.ErrorIs(t, s.Watch(t.Context(), zookeeper.Subtree{Root: "/a"}, nil), zookeeper.ErrNotConfigured)
}

func TestBadSettingsAreNamed(t *testing.T) {
	t.Parallel()
	for want, edit := range map[string]func(*zookeeper.Config){
		`holds "a:port"`:     func(c *zookeeper.Config) { c.Servers = []string{"a:port"} },
		`holds ""`:           func(c *zookeeper.Config) { c.Servers = []string{"a", ""} },
		"looks like a URL":   func(c *zookeeper.Config) { c.Servers = []string{"zk://u:hunter2@a:1"} },
		"keep one":           func(c *zookeeper.Config) { c.Servers, c.Chroot = []string{"a/x"}, "/y" },
		"begin with a slash": func(c *zookeeper.Config) { c.Chroot = "app" },
		"only dots":          func(c *zookeeper.Config) { c.Chroot = "/a/../b" },
		"U+0009":             func(c *zookeeper.Config) { c.Chroot = "/a\tb" },
		"both or neither":    func(c *zookeeper.Config) { c.Password = "hunter2" },
		"holds a colon":      login("u:hunter2", "x"),
		"session-timeout":    func(c *zookeeper.Config) { c.SessionTimeout = 10 },
		"call-timeout":       func(c *zookeeper.Config) { c.CallTimeout = 0 },
	} {
		config := zookeeper.DefaultConfig()
		edit(&config)
		err := config.Validate()
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestPathsLieUnderTheChroot(t *testing.T) {
	t.Parallel()
	addr, root, ctx := zktest.Addr(t), zktest.Root(), t.Context()
	byKey := open(t, addr, func(c *zookeeper.Config) { c.Chroot = root })
	bySuffix := open(t, addr+root)

	require.NoError(t, byKey.Ensure(ctx, "/a"))
	require.NoError(t, bySuffix.Commit(ctx, zookeeper.Create("/a/b", []byte("x"))))

	node, err := open(t, addr).Get(ctx, root+"/a/b")
	require.NoError(t, err)
	assert.Equal(t, "x", string(node.Data))
	_, err = byKey.Get(ctx, "/../zookeeper")
	assert.ErrorContains(t, err, "only dots")
}

func TestATransactionAppliesWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	s, ctx := open(t, zktest.Addr(t)+zktest.Root()), t.Context()
	require.NoError(t, s.Ensure(ctx, "/a"))

	err := s.Commit(ctx, zookeeper.Create("/b", nil), zookeeper.Set("/a", nil, 7))
	require.ErrorIs(t, err, zookeeper.ErrConflict)
	assert.ErrorContains(t, err, "/a:")
	_, err = s.Get(ctx, "/b")
	assert.ErrorIs(t, err, zookeeper.ErrNoNode)

	assert.ErrorContains(t, s.Commit(ctx, zookeeper.Create("/b", make([]byte, 1<<20))), "over the limit")
	assert.NoError(t, s.Commit(ctx, zookeeper.Create("/b", make([]byte, 999<<10))))
}

func TestNodesMadeWithALoginAreClosedToOthers(t *testing.T) {
	t.Parallel()
	server, ctx := zktest.Addr(t)+zktest.Root(), t.Context()
	require.NoError(t, open(t, server, login("app", "right")).Ensure(ctx, "/a"))

	_, err := open(t, server, login("app", "right")).Get(ctx, "/a")
	assert.NoError(t, err)
	_, err = open(t, server, login("app", "wrong")).Get(ctx, "/a")
	assert.ErrorContains(t, err, "check zookeeper.username")
	assert.False(t, fault.IsTransient(err))
	assert.ErrorContains(t, open(t, server).Campaign(ctx, "/a", nil), "check zookeeper.username")
}

func TestADeadServerIsPassedOver(t *testing.T) {
	t.Parallel()
	dead := zktest.NewProxy(t, zktest.Addr(t))
	dead.Cut()
	for range 3 {
		s := open(t, dead.Addr+","+zktest.Addr(t), impatient)
		assert.Eventually(t, func() bool { return s.Check(t.Context()) == nil }, patience, tick)
	}
}

func TestCallsToASilentServerEnd(t *testing.T) {
	t.Parallel()
	proxy := zktest.NewProxy(t, zktest.Addr(t))
	s := open(t, proxy.Addr, func(c *zookeeper.Config) { c.CallTimeout = time.Second })
	works := func() bool { _, err := s.Get(t.Context(), "/"); return err == nil }
	require.Eventually(t, works, patience, tick)

	proxy.Cut()
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	_, err := s.Get(ctx, "/")
	assert.Error(t, err)
	_, err = s.Get(t.Context(), "/")
	assert.True(t, fault.IsTransient(err), "%v", err)
	assert.ErrorContains(t, s.Check(t.Context()), "not connected to "+proxy.Addr)

	proxy.Heal()
	assert.Eventually(t, works, patience, tick)
}
