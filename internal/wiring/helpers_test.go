package wiring_test

import (
	"context"
	"reflect"
	"regexp"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/fx"
	"go.uber.org/goleak"
	"go.uber.org/zap"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/binding"
	"github.com/upspout/upspout/internal/wiring"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	database   struct{ url string }
	repository interface{ Kind() string }
	sqlRepo    struct{ db *database }
	fakeRepo   struct{}
	service    struct{ repo repository }
	session    struct{ log *journal }
	task       struct{ index int }
	bolt       struct {
		service *service
		session *session
	}
)

type GreeterConfig struct {
	Greeting string `validate:"required"`
	APIKey   string `config:"api-key,secret"`
}

func (*sqlRepo) Kind() string { return "sql" }
func (fakeRepo) Kind() string { return "fake" }

func (s *session) Close(context.Context) error {
	s.log.add("close session")
	return nil
}

func newDatabase() *database              { return &database{} }
func newSQLRepo(db *database) *sqlRepo    { return &sqlRepo{db} }
func newService(repo repository) *service { return &service{repo} }
func newBolt(s *service) *bolt            { return &bolt{service: s} }

// journal records events from any goroutine.
type journal struct {
	mu     sync.Mutex
	events []string
}

func (j *journal) add(event string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.events = append(j.events, event)
}

func (j *journal) all() []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.events)
}

func (j *journal) hook(name string) fx.Hook {
	return fx.StartStopHook(func() { j.add("start " + name) }, func() { j.add("stop " + name) })
}

func component(name string, constructor any, opts ...di.Option) *wiring.Component {
	return &wiring.Component{
		Label: `bolt "` + name + `"`, Namespace: "main", Site: wiring.Caller(),
		Constructor: constructor, Result: reflect.TypeFor[*bolt](), Options: opts,
	}
}

func specOf(opts ...di.Option) wiring.Spec {
	return wiring.Spec{Options: opts, TaskTypes: []reflect.Type{reflect.TypeFor[*task](), reflect.TypeFor[*zap.Logger]()}}
}

func with(spec wiring.Spec, components ...*wiring.Component) wiring.Spec {
	spec.Components = components
	return spec
}

// set gives the spec keys and values, in turn.
func set(spec wiring.Spec, pairs ...string) wiring.Spec {
	values := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		values[pair[0]] = pair[1]
	}
	spec.Config = binding.Map(values)
	return spec
}

func checked(t *testing.T, spec wiring.Spec) *wiring.Container {
	t.Helper()
	c, err := wiring.New(spec)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, c.Stop(context.Background())) })
	return c
}

func booted(t *testing.T, spec wiring.Spec) *wiring.Container {
	t.Helper()
	c := checked(t, spec)
	require.NoError(t, c.Boot(t.Context()))
	return c
}

func resolve[T any](t *testing.T, r di.Resolver) T {
	t.Helper()
	value, err := di.Resolve[T](r)
	require.NoError(t, err)
	return value
}

func build(t *testing.T, c *wiring.Container, component *wiring.Component) (*bolt, *wiring.Scope) {
	t.Helper()
	scope := c.NewScope(component)
	built, err := scope.Build(&task{}, zap.NewNop())
	require.NoError(t, err)
	return built.(*bolt), scope
}

var lineNumber = regexp.MustCompile(`_test\.go:\d+`)

// text returns the error's text with N for the line numbers of the tests' files.
func text(t *testing.T, err error) string {
	t.Helper()
	require.Error(t, err)
	require.NotRegexp(t, `reflect[."/]|goroutine \d|di#`, err.Error())
	return lineNumber.ReplaceAllString(err.Error(), "_test.go:N")
}

func faultsOf(t *testing.T, spec wiring.Spec) string {
	t.Helper()
	_, err := wiring.New(spec)
	require.ErrorAs(t, err, new(*di.Faults))
	return text(t, err)
}
