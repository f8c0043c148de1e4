package wiring_test

import (
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/fx"
	"go.uber.org/zap"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/fault"
	"github.com/upspout/upspout/internal/wiring"
)

func TestEachTaskGetsItsOwnValueAndClosesItOnce(t *testing.T) {
	t.Parallel()
	var log journal
	b := component("b", func(s *service, own, again *session) *bolt { assert.Same(t, own, again); return &bolt{s, own} })
	c := booted(t, with(specOf(
		di.Provide(func(lc fx.Lifecycle) *service { lc.Append(log.hook("service")); return &service{} }),
		di.Provide(func(*task) *session { log.add("open session"); return &session{&log} }, di.PerTask()),
	), b))
	var scopes []*wiring.Scope
	for range 4 {
		built, scope := build(t, c, b)
		assert.Same(t, built.session, resolve[*session](t, scope))
		scopes = append(scopes, scope)
	}
	for _, scope := range slices.Concat(scopes, scopes) {
		require.NoError(t, scope.Close(t.Context()))
	}
	require.NoError(t, c.Stop(t.Context()))

	four := func(event string) []string { return slices.Repeat([]string{event}, 4) }
	assert.Equal(t, slices.Concat([]string{"start service"}, four("open session"), four("close session"), []string{"stop service"}), log.all())
}

type panickingCloser struct{}

func (panickingCloser) Close() error { panic("closed badly") }

func TestAFailedBuildKeepsItsClassAndStillCloses(t *testing.T) {
	t.Parallel()
	var log journal
	failing := component("failing", func(panickingCloser) (*bolt, error) { return nil, fault.Transient(errors.New("down")) })
	panicking := component("panicking", func() *bolt { panic("boom") })
	empty := component("empty", func() *bolt { return nil })
	c := booted(t, with(specOf(
		di.Provide(func() *session { return &session{&log} }, di.PerTask()),
		di.Provide(func(*session) panickingCloser { return panickingCloser{} }, di.PerTask()),
	), failing, panicking, empty))

	scope := c.NewScope(failing)
	_, err := scope.Build()
	assert.True(t, fault.IsTransient(err))
	assert.ErrorContains(t, scope.Close(t.Context()), "closed badly")
	assert.Equal(t, []string{"close session"}, log.all())

	_, err = c.NewScope(panicking).Build()
	assert.Equal(t, `constructor (helpers_test.go:N): panic at scope_test.go:N: boom`, text(t, err))
	_, err = c.NewScope(empty).Build()
	assert.ErrorContains(t, err, "returned nil")
}

func TestAComponentGetsTheTasksLoggerAndASingletonTheProgramsLogger(t *testing.T) {
	t.Parallel()
	ofProgram, ofTask := zap.NewNop(), zap.NewNop()
	b := component("b", func(log *zap.Logger, own *task) *bolt {
		assert.Same(t, ofTask, log)
		assert.Equal(t, 3, own.index)
		return &bolt{}
	})
	spec := with(specOf(di.Service("s", func(log *zap.Logger) { assert.Same(t, ofProgram, log) })), b)
	spec.Logger = ofProgram
	_, err := booted(t, spec).NewScope(b).Build(ofTask, &task{3})
	require.NoError(t, err)
}

type inputConfig struct{ Path string }

func pathOf(t *testing.T, c *wiring.Container, component *wiring.Component) string {
	t.Helper()
	_, scope := build(t, c, component)
	return resolve[inputConfig](t, scope).Path
}

func reader(name, prefix string) *wiring.Component {
	return component(name, func(inputConfig) *bolt { return &bolt{} }, di.Config(prefix, inputConfig{"default"}))
}

func TestOneComponentTypeRunsTwiceWithDifferentSettings(t *testing.T) {
	t.Parallel()
	a, b, plain := reader("a", "a"), reader("b", "b"), component("plain", func(inputConfig) *bolt { return &bolt{} })
	c := booted(t, set(with(specOf(di.Config("all", inputConfig{"shared"})), a, b, plain), "a.path", "1", "b.path", "x", "main.b.path", "2"))
	assert.Equal(t, []string{"1", "2", "shared"}, []string{pathOf(t, c, a), pathOf(t, c, b), pathOf(t, c, plain)})

	c = booted(t, with(specOf(di.Replace(inputConfig{"replaced"})), a))
	assert.Equal(t, "replaced", pathOf(t, c, a), "a replacement at the root reaches private values")
}

func TestAPrefixOfTwoNamespacesNeedsTheNamespace(t *testing.T) {
	t.Parallel()
	first, second := reader("input", "input"), reader("input", "input")
	second.Namespace = "other"
	spec := with(specOf(), first, second)
	c := booted(t, set(spec, "other.input.path", "2"))
	assert.Equal(t, []string{"default", "2"}, []string{pathOf(t, c, first), pathOf(t, c, second)})
	assert.Contains(t, faultsOf(t, set(spec, "input.path", "1")), "did you mean main.input.path or other.input.path?")
}

func TestAPrivateProviderCanWrapTheModulesValue(t *testing.T) {
	t.Parallel()
	b := component("b", func(db *database) *bolt { assert.Equal(t, "wrapped real", db.url); return &bolt{} },
		di.Provide(func(db *database) *database { return &database{"wrapped " + db.url} }))
	build(t, booted(t, with(specOf(di.Provide(func() *database { return &database{"real"} })), b)), b)
}

func TestManyGoroutinesResolveOneService(t *testing.T) {
	t.Parallel()
	c := booted(t, specOf(di.Import(storage), di.Service("users", newService)))
	want := resolve[*service](t, c)
	var wg sync.WaitGroup
	for range 64 {
		wg.Go(func() {
			byType, _ := di.Resolve[*service](c)
			byName, _ := di.ResolveNamed[*service](c, "users")
			assert.Same(t, want, byType)
			assert.Same(t, want, byName)
		})
	}
	wg.Wait()
	assert.Same(t, want.repo, resolve[repository](t, c), "what a service needed can be resolved too")
}

func TestResolveDoesNotAllocate(t *testing.T) { // not parallel, since allocations are counted for the process
	b := component("b", newBolt)
	c := booted(t, with(specOf(di.Import(storage), di.Service("users", newService)), b))
	_, scope := build(t, c, b)
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		_, _ = di.Resolve[*service](c)
		_, _ = di.Resolve[repository](scope)
		_, _ = di.ResolveNamed[*service](scope, "users")
	}))
}

func TestAMissSaysWhatIsNear(t *testing.T) {
	t.Parallel()
	c := checked(t, specOf(
		di.Service("primary", newDatabase), di.Service("replica", newDatabase),
		di.Service("users", func() fakeRepo { return fakeRepo{} }),
		di.Provide(func() *session { return nil }),
	))
	failure := func(_ any, err error) string { return text(t, err) }
	assert.Contains(t, failure(di.Resolve[fakeRepo](c)), "has not booted")
	require.NoError(t, c.Boot(t.Context()))

	assert.Contains(t, failure(di.Resolve[*fakeRepo](c)), "take the value")
	assert.Contains(t, failure(di.Resolve[repository](c)), "which implements it")
	assert.Contains(t, failure(di.Resolve[*database](c)), "use di.ResolveNamed")
	assert.Contains(t, failure(di.Resolve[*session](c)), "declare it with di.Service")
	assert.Contains(t, failure(di.ResolveNamed[fakeRepo](c, "usres")), `provides wiring_test.fakeRepo named "users"`)
	assert.Contains(t, failure(di.ResolveNamed[int](c, "users")), "provides wiring_test.fakeRepo under that name")
	assert.Contains(t, failure(di.ResolveNamed[int](c, "nothing")), "the services are primary, replica, users")

	asInterface, err := di.ResolveNamed[repository](c, "users")
	require.NoError(t, err)
	assert.Equal(t, "fake", asInterface.Kind())
}

func TestAComponentsReplacementOfAServiceIsFoundByName(t *testing.T) {
	t.Parallel()
	type params struct {
		fx.In
		Users *service `name:"users"`
	}
	fake := &service{fakeRepo{}}
	b := component("b", func(p params) *bolt { return newBolt(p.Users) }, di.Replace(fake))
	built, scope := build(t, booted(t, with(specOf(di.Import(storage), di.Service("users", newService)), b)), b)
	assert.Same(t, fake, built.service)
	byName, err := di.ResolveNamed[*service](scope, "users")
	require.NoError(t, err)
	assert.Same(t, fake, byName)
}
