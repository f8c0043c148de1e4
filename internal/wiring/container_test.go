package wiring_test

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/fx"
	"go.uber.org/zap"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/wiring"
)

var storage = di.NewModule("storage", di.Provide(newDatabase), di.Provide(newSQLRepo, di.As[repository]()))

func TestTasksThatStartTogetherShareOneBoot(t *testing.T) {
	t.Parallel()
	var constructions atomic.Int32
	bolts := []*wiring.Component{component("a", newBolt), component("b", newBolt), component("c", newBolt)}
	c := checked(t, with(specOf(di.Provide(func() *service {
		constructions.Add(1)
		return &service{}
	})), bolts...))

	var wg sync.WaitGroup
	built := make([]any, 24)
	for i := range built {
		wg.Go(func() {
			err := c.Boot(t.Context())
			if assert.NoError(t, err) {
				built[i], err = c.NewScope(bolts[i%3]).Build()
				assert.NoError(t, err)
			}
		})
	}
	wg.Wait()

	distinct := map[any]bool{}
	for _, b := range built {
		distinct[b] = true
		assert.Same(t, resolve[*service](t, c), b.(*bolt).service)
	}
	assert.Len(t, distinct, 24)
	assert.EqualValues(t, 1, constructions.Load())
}

func TestAModuleOnTwoImportPathsCountsOnce(t *testing.T) {
	t.Parallel()
	var log journal
	shared := di.NewModule("shared",
		di.Service("db", func(lc fx.Lifecycle) *database { lc.Append(log.hook("db")); return &database{} }),
		di.Provide(func() string { return "member" }, di.Member(1)),
		di.Fx(fx.Invoke(func() { log.add("invoke") })),
		di.Attach("command"),
	)
	left, right := di.NewModule("left", di.Import(shared)), di.NewModule("right", di.Import(shared))
	spec := specOf(di.Service("all", func(g di.Group[string]) []string { return g }))
	spec.Modules = []*di.Module{left, right, shared}
	c := booted(t, spec)
	require.NoError(t, c.Stop(t.Context()))

	assert.Equal(t, []string{"member"}, resolve[[]string](t, c))
	assert.Equal(t, []string{"invoke", "start db", "stop db"}, log.all())
	assert.Equal(t, []string{"command"}, wiring.Attached[string](left, right))
}

func TestAttachedTakesAPlainFunctionForItsNamedType(t *testing.T) {
	t.Parallel()
	type command func() string
	m := di.NewModule("m", di.Attach(func() string { return "plain" }), di.Attach(7), di.Attach(nil))
	commands := wiring.Attached[command](m, nil)
	require.Len(t, commands, 1)
	assert.Equal(t, "plain", commands[0]())
}

func TestGroupsKeepTheOrderOfTheirRanks(t *testing.T) {
	t.Parallel()
	member := func(rank, value int) di.Option { return di.Provide(func() int { return value }, di.Member(rank)) }
	spec := specOf(member(30, 30), member(10, 10), member(20, 20), member(20, 21),
		di.Service("all", func(g di.Group[int], none di.Group[string]) []int { assert.Empty(t, none); return g }))
	for range 100 {
		c := booted(t, spec)
		require.Equal(t, []int{10, 20, 21, 30}, resolve[[]int](t, c))
		require.Equal(t, di.Group[int]{10, 20, 21, 30}, resolve[di.Group[int]](t, c))
	}
}

func TestAReplacedProviderAndWhatOnlyItNeedsNeverRun(t *testing.T) {
	t.Parallel()
	c := booted(t, specOf(
		di.Provide(func(*task) *database { panic("dialled") }),
		di.Service("users", func(*database) *sqlRepo { panic("constructed") }, di.As[repository]()),
		di.Service("service", newService),
		di.Replace[repository](&sqlRepo{}),
		di.Replace[repository](fakeRepo{}),
	))
	assert.Equal(t, "fake", resolve[*service](t, c).repo.Kind())
	byName, err := di.ResolveNamed[repository](c, "users")
	require.NoError(t, err)
	assert.Equal(t, "fake", byName.Kind())
}

func TestAProviderIsChosenByConfiguration(t *testing.T) {
	t.Parallel()
	spec := specOf(
		di.Provide(func() *database { panic("dialled") }),
		di.Provide(newSQLRepo, di.As[repository](), di.When("store", "postgres")),
		di.Provide(func() repository { return fakeRepo{} }, di.When("store", "memory")),
		di.Service("service", newService),
	)
	assert.Equal(t, "fake", resolve[*service](t, booted(t, set(spec, "store", "memory"))).repo.Kind())
	assert.Contains(t, faultsOf(t, set(spec, "store", "typo")), `store (program): "typo" must be one of memory, postgres`)
	assert.Contains(t, faultsOf(t, spec), `provides it only when store is "postgres" (it is "")`)
}

func TestAConditionSeesAConfigsDefaultAndBooleans(t *testing.T) {
	t.Parallel()
	type settings struct{ Kind string }
	spec := specOf(
		di.Config("store", settings{"memory"}),
		di.Service("kind", func() string { return "in memory" }, di.When("store.kind", "memory")),
		di.Service("cache", func() int { return 1 }, di.When("cache", "true")),
	)
	assert.Equal(t, "in memory", resolve[string](t, booted(t, set(spec, "cache", "false"))))
	assert.Equal(t, 1, resolve[int](t, booted(t, set(spec, "cache", "yes"))))
}

func TestProfilesAndFallbacks(t *testing.T) {
	t.Parallel()
	value := func(v string, opts ...di.ProvideOption) di.Option {
		return di.Provide(func() string { return v }, opts...)
	}
	spec := specOf(
		value("fallback", di.IfMissing()),
		value("later fallback", di.IfMissing()),
		value("dev", di.InProfile("dev", "test"), di.InProfile("!cloud")),
		di.Service("user", func(string) {}),
	)
	for profile, want := range map[string]string{"": "fallback", "test": "dev", "x,dev": "dev", "dev,cloud": "fallback"} {
		assert.Equal(t, want, resolve[string](t, booted(t, set(spec, "profile", profile))), profile)
	}
}

func TestNamedOptionalAndStructParameters(t *testing.T) {
	t.Parallel()
	type results struct {
		fx.Out
		Primary *database
		Archive *database `name:"archive"`
		Tag     string    `group:"tags"`
	}
	type params struct {
		fx.In
		Primary *database
		Replica *database `name:"replica"`
		Archive *database `name:"archive"`
		Session *session  `optional:"true"`
		Tags    []string  `group:"tags"`
		Count   di.Optional[int]
	}
	var got params
	booted(t, specOf(
		di.Provide(func() (results, int, error) {
			return results{Primary: &database{"primary"}, Archive: &database{"archive"}, Tag: "a"}, 7, nil
		}),
		di.Provide(func(...string) *database { return &database{"replica"} }, di.Named("replica")),
		di.ReplaceNamed("archive", &database{"fake archive"}),
		di.Service("user", func(p params, repo di.Optional[repository], log *zap.Logger) {
			got = p
			_, present := repo.Get()
			assert.False(t, present)
			assert.NotNil(t, log)
		}),
	))
	assert.Equal(t, params{
		Primary: &database{"primary"}, Replica: &database{"replica"}, Archive: &database{"fake archive"},
		Tags: []string{"a"}, Count: di.Some(7),
	}, got)
}

func TestBoundReadsConfigurationBeforeBoot(t *testing.T) {
	t.Parallel()
	c := checked(t, set(specOf(di.Config("greeter", GreeterConfig{Greeting: "hello"})), "greeter.api-key", "k"))
	got, ok := wiring.Bound[GreeterConfig](c)
	assert.True(t, ok)
	assert.Equal(t, GreeterConfig{"hello", "k"}, got)
	_, ok = wiring.Bound[string](c)
	assert.False(t, ok)
}

func TestExtensionsShareSingletonsAndStopWithTheirRoot(t *testing.T) {
	t.Parallel()
	var log journal
	shared := di.NewModule("shared",
		di.Provide(func(lc fx.Lifecycle) *service { lc.Append(log.hook("service")); return &service{} }),
		di.Fx(fx.Invoke(func() { log.add("invoke") })))
	root := checked(t, wiring.Spec{})
	var bolts []*bolt
	var extensions []*wiring.Container
	for _, name := range []string{"a", "b"} {
		own := component(name, newBolt, di.Service(name, func(lc fx.Lifecycle) { lc.Append(log.hook(name)) }))
		extension, err := root.Extend(wiring.Spec{Modules: []*di.Module{shared}, Components: []*wiring.Component{own}})
		require.NoError(t, err)
		require.NoError(t, extension.Boot(t.Context()))
		b, _ := build(t, extension, own)
		bolts, extensions = append(bolts, b), append(extensions, extension)
	}
	assert.Same(t, bolts[0].service, bolts[1].service)

	require.NoError(t, extensions[0].Stop(t.Context()))
	require.NoError(t, root.Stop(t.Context()))
	assert.Equal(t, []string{"invoke", "start service", "start a", "start b", "stop a", "stop b", "stop service"}, log.all())
	assert.ErrorContains(t, root.Boot(t.Context()), "has been stopped")
}

func TestAMemberThatComesAfterItsGroupWasTakenIsRefused(t *testing.T) {
	t.Parallel()
	root := booted(t, specOf(di.Service("migrator", func(di.Group[string]) {})))
	late, err := root.Extend(specOf(di.Provide(func() string { return "late" }, di.Member(0))))
	require.NoError(t, err)
	assert.Contains(t, text(t, late.Boot(t.Context())),
		`the provider of string (container_test.go:N) comes too late for service "migrator" (container_test.go:N)`)
}

func TestInvokeBuildsOnlyWhatTheFunctionNeeds(t *testing.T) {
	t.Parallel()
	var log journal
	spec := specOf(
		di.Provide(func(lc fx.Lifecycle) *database { lc.Append(log.hook("db")); return &database{} }),
		di.Service("other", func() { log.add("other") }),
	)
	refused := errors.New("refused")
	assert.Same(t, refused, wiring.Invoke(t.Context(), spec, func(*database) error { log.add("call"); return refused }))
	assert.Equal(t, []string{"start db", "call", "stop db"}, log.all())

	assert.Contains(t, text(t, wiring.Invoke(t.Context(), spec, func(*session) {})), "the command (container_test.go:N) needs *wiring_test.session")
	assert.ErrorContains(t, wiring.Invoke(t.Context(), spec, func() int { return 0 }), "must return nothing, or an error")

	spec.Options = append(spec.Options, di.Config("greeter", GreeterConfig{}), di.Service("broken", newService))
	assert.NoError(t, wiring.Invoke(t.Context(), spec, func(*database) {}), "faults elsewhere are not in the way")
	assert.ErrorContains(t, wiring.Invoke(t.Context(), spec, func(GreeterConfig) {}), "greeter.greeting is required")
}

func TestDescribeShowsWhatIsInjectedWhere(t *testing.T) {
	t.Parallel()
	spec := with(specOf(di.Import(storage), di.Service("service", newService), di.Provide(func() int { return 0 })), component("b", newBolt))
	nodes := checked(t, spec).Describe().Wiring
	var lines []string
	for _, n := range nodes {
		line := fmt.Sprint(n.Kind, n.Provides, n.Module, " ", n.Used)
		for _, id := range n.Needs {
			line += " <- " + nodes[id].Label
		}
		lines = append(lines, line)
	}
	assert.ElementsMatch(t, []string{
		`component[*wiring_test.bolt] true <- service "service"`,
		`service[*wiring_test.service] true <- wiring_test.newSQLRepo`,
		`provider[wiring_test.repository]storage true <- wiring_test.newDatabase`,
		`provider[*wiring_test.database]storage true`,
		`provider[int] false`,
	}, lines)

	description, err := wiring.Describe(specOf(di.Config("greeter", GreeterConfig{})))
	require.ErrorContains(t, err, "greeter.greeting is required")
	assert.Len(t, description.Keys, 5)
}
