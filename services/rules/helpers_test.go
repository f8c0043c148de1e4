package rules_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"go.uber.org/zap"

	zktest "github.com/upspout/upspout/internal/testenv/zookeeper"
	"github.com/upspout/upspout/services/rules"
	"github.com/upspout/upspout/services/zookeeper"
)

const (
	patience = time.Minute
	tick     = 5 * time.Millisecond
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type item struct {
	Name  string
	Count int64
	Price float64
	At    time.Time
}

var items = rules.Schema[item]{Plugin: "shop", Fields: []rules.Field[item]{
	rules.Text("name", func(i item) string { return i.Name }),
	rules.Int("count", func(i item) int64 { return i.Count }),
	rules.Float("price", func(i item) float64 { return i.Price }),
	rules.Time("at", func(i item) time.Time { return i.At }),
}}

func when(field, operator, value string) rules.Condition {
	return rules.Condition{ParamName: field, Operator: operator, ParamValue: value}
}

func rule(id, handle string, conditions ...rules.Condition) rules.Rule {
	return rules.Rule{ID: id, PluginName: "shop", SelectorID: "all", Handle: handle, Conditions: conditions}
}

// shop returns the rules along with their plugin and a selector that takes every tuple.
func shop(list ...rules.Rule) rules.Set {
	return rules.Set{
		Plugins:   []rules.Plugin{{Name: "shop"}},
		Selectors: []rules.Selector{{ID: "all", PluginName: "shop"}},
		Rules:     list,
	}
}

// A place is where one test keeps its rules.
type place struct {
	config  rules.Config
	server  string // empty for a file
	chroot  string
	timeout time.Duration
}

func inFile(t *testing.T) place {
	config := rules.DefaultConfig()
	config.File = filepath.Join(t.TempDir(), "rules.yaml")
	require.NoError(t, os.WriteFile(config.File, []byte("plugins: []"), 0o600))
	return place{config: config}
}

func inZooKeeper(t *testing.T) place {
	return place{config: rules.Config{Root: "/r"}, server: zktest.Addr(t), chroot: zktest.Root(), timeout: patience}
}

func everywhere(t *testing.T, test func(*testing.T, place)) {
	t.Parallel()
	t.Run("file", func(t *testing.T) { t.Parallel(); test(t, inFile(t)) })
	t.Run("zookeeper", func(t *testing.T) { t.Parallel(); test(t, inZooKeeper(t)) })
}

func (p place) through(proxy *zktest.Proxy) place {
	p.server = proxy.Addr
	return p
}

func (p place) session(t *testing.T) *zookeeper.Session {
	if p.server == "" {
		return nil
	}
	config := zookeeper.Config{Servers: []string{p.server}, Chroot: p.chroot, SessionTimeout: p.timeout, CallTimeout: patience}
	s, err := zookeeper.Open(config, zap.NewNop())
	require.NoError(t, err)
	t.Cleanup(s.Close)
	return s
}

func (p place) editor(t *testing.T) *rules.Editor {
	e, err := rules.NewEditor(p.config, p.session(t), items)
	require.NoError(t, err)
	return e
}

type reader struct {
	*rules.Rules
	*rules.Matcher[item]

	mu     sync.Mutex
	events []string
}

func (p place) unstarted(t *testing.T) *reader {
	r, err := rules.New(p.config, p.session(t), zap.NewNop(), items)
	require.NoError(t, err)
	matcher, err := rules.NewMatcher(r, items)
	require.NoError(t, err)
	t.Cleanup(r.Stop)
	rd := &reader{Rules: r, Matcher: matcher}
	r.Listen(rules.ListenerFunc(func(e rules.Event) {
		rd.mu.Lock()
		defer rd.mu.Unlock()
		rd.events = append(rd.events, strings.TrimSpace(e.Type.String()+" "+e.Entry.Path))
	}))
	return rd
}

func (p place) reader(t *testing.T) *reader {
	r := p.unstarted(t)
	require.NoError(t, r.Start(t.Context()))
	return r
}

// loaded returns a reader of set.
func loaded(t *testing.T, set rules.Set) *reader {
	p := inFile(t)
	require.NoError(t, p.editor(t).Refresh(t.Context(), set))
	return p.reader(t)
}

// handle returns the label or the verdict for a tuple, or "default" if nothing matched.
func (r *reader) handle(i item) string {
	switch action := r.Match(i); {
	case action.Path == "":
		return "default"
	case action.Verdict == rules.Route:
		return action.Label
	default:
		return action.Verdict.String()
	}
}

func (r *reader) awaitHandle(t *testing.T, i item, want string) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.Equal(t, want, r.handle(i))
		assert.NoError(t, r.Status().Stale)
	}, patience, tick)
}

func (r *reader) awaitStale(t *testing.T, reason string) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) { assert.ErrorContains(c, r.Check(t.Context()), reason) }, patience, tick)
}

// awaitEvents checks the events since it was last called.
func (r *reader) awaitEvents(t *testing.T, want ...string) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if assert.Equal(t, want, r.events) {
			r.events = nil
		}
	}, patience, tick)
}

// A hand writes plain nodes below the root, as zkCli does.
type hand struct {
	t       *testing.T
	session *zookeeper.Session
}

func (p place) hand(t *testing.T) hand { return hand{t, p.session(t)} }

func (h hand) set(path, data string) {
	h.t.Helper()
	require.NoError(h.t, h.session.Ensure(h.t.Context(), "/r/"+path))
	require.NoError(h.t, h.session.Commit(h.t.Context(), zookeeper.Set("/r/"+path, []byte(data), zookeeper.AnyVersion)))
}

func (h hand) deleteAll(path string) {
	h.t.Helper()
	full := strings.TrimSuffix("/r/"+path, "/")
	for _, name := range h.children(path) {
		h.deleteAll(strings.TrimPrefix(path+"/"+name, "/"))
	}
	require.NoError(h.t, h.session.Commit(h.t.Context(), zookeeper.Delete(full, zookeeper.AnyVersion)))
}

func (h hand) children(path string) []string {
	h.t.Helper()
	names, err := h.session.Children(h.t.Context(), strings.TrimSuffix("/r/"+path, "/"))
	require.NoError(h.t, err)
	return names
}
