package wiring_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.uber.org/fx"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/wiring"
)

func TestAMissingTypeIsReportedWithItsChainBeforeAnythingRuns(t *testing.T) {
	t.Parallel()
	users := di.NewModule("users", di.Provide(newSQLRepo, di.As[repository]()), di.Provide(newService))
	spec := with(specOf(di.Import(users), di.Service("first", func() { t.Error("a constructor ran") })), component("filter", newBolt))
	assert.Equal(t, `wiring_test.newSQLRepo (faults_test.go:N, module users) needs *wiring_test.database, which no module provides
    wiring_test.repository is needed by wiring_test.newService (faults_test.go:N, module users)
    *wiring_test.service is needed by bolt "filter" (helpers_test.go:N)
    add the module that provides it (look for one in package wiring_test) to topology.New or di.Import, or add di.Provide with its constructor`,
		faultsOf(t, spec))
}

func TestAllFaultsComeTogether(t *testing.T) {
	t.Parallel()
	got := faultsOf(t, set(with(specOf(di.Provide(42), di.Config("greeter", GreeterConfig{})), component("a", newBolt)), "greeter.gretting", "x"))
	for _, want := range []string{"4 faults:", "a value of type int", "did you mean greeter.greeting?", "is required", "needs *wiring_test.service"} {
		assert.Contains(t, got, want)
	}
}

func TestWiringFaults(t *testing.T) {
	t.Parallel()
	type hidden struct {
		fx.In
		db *database //nolint:unused // its being unexported is the fault
	}
	needs := func(function any) di.Option { return di.Service("user", function) }
	perTask := di.Provide(func() *session { return nil }, di.PerTask())
	var twice []di.Option
	for range 2 {
		twice = append(twice, di.Import(di.NewModule("made")))
	}
	for want, spec := range map[string]wiring.Spec{
		"provides *wiring_test.database: take the pointer":   specOf(di.Provide(newDatabase), needs(func(database) {})),
		"provides wiring_test.database: take the value":      specOf(di.Provide(func() database { return database{} }), needs(newSQLRepo)),
		"which implements it: add di.As[wiring_test.reposit": specOf(di.Provide(newSQLRepo), needs(newService)),
		"whose pointer implements it":                        specOf(di.Provide(func() sqlRepo { return sqlRepo{} }), needs(newService)),
		"provides the interface wiring_test.repository":      specOf(di.Import(storage), needs(func(*sqlRepo) {})),
		"tagged `name:\"replica\"`":                          specOf(di.Provide(newDatabase, di.Named("replica")), needs(newSQLRepo)),
		"take di.Group[*wiring_test.database]":               specOf(di.Provide(newDatabase, di.Member(1)), needs(func([]*database) {})),
		"only in profile dev (active: none)":                 specOf(di.Provide(newDatabase, di.InProfile("dev")), needs(newSQLRepo)),
		"a constructor gets no context":                      specOf(needs(func(context.Context) {})),
		"put plain values in a struct":                       specOf(needs(func(string) {})),
		`di.Config("prefix", wiring_test.GreeterConfig{})`:   specOf(needs(func(GreeterConfig) {})),
		"needs *wiring_test.database, which no":              specOf(di.Provide(newSQLRepo), needs(func(di.Optional[*sqlRepo]) {})),
		"depends on itself":                                  specOf(needs(newSQLRepo), di.Provide(func(*sqlRepo) *database { return nil })),
		"*wiring_test.database is provided twice":            specOf(di.Import(storage), di.Provide(newDatabase)),
		"has the name of":                                    specOf(needs(func() {}), needs(func() {})),
		"which is provided by each of":                       specOf(di.Service("a", newDatabase), di.Service("b", newDatabase), needs(newSQLRepo)),
		"needs *wiring_test.task, which is per task":         specOf(needs(func(*task) {})),
		"a service is a singleton":                           specOf(di.Service("s", newDatabase, di.PerTask())),
		"has nil as its constructor":                         specOf(di.Provide(nil)),
		"returns no value":                                   specOf(di.Provide(func() error { return nil })),
		"returns an error before its last result":            specOf(di.Provide(func() (error, int) { return nil, 0 })), //nolint:staticcheck // the fault under test
		"put it in di.Fx":                                    specOf(di.Provide(fx.Annotate(newDatabase))),
		"which lacks the method Kind":                        specOf(di.Provide(newDatabase, di.As[repository]())),
		"whose field db is not exported":                     specOf(needs(func(hidden) {})),
		"take the fx.In struct by value":                     specOf(needs(func(*hidden) {})),
		"replaces nothing: no module provides wiring_test.f": specOf(di.Import(storage), di.Replace(fakeRepo{})),
		"is given a nil module":                              specOf(di.Import(nil)),
		`module "made" (faults_test.go:N) is made twice`:     specOf(twice...),
		"boot.timeout (0s)":                                  set(specOf(), "boot.timeout", "0"),
		"has a value of type int as its constructor":         with(specOf(), component("b", 42)),
		"it must return *wiring_test.bolt":                   with(specOf(), component("b", newDatabase)),
		"needs fx.Lifecycle, but it is made for each":        with(specOf(), component("b", func(fx.Lifecycle) *bolt { return nil })),
		`but only to bolt "a"`: with(specOf(),
			component("a", newBolt, di.Replace(&service{}), di.Provide(newService)), component("b", newBolt)),
		`service "user" (faults_test.go:N) needs *wiring_test.session, which is per task, from the provider of *wiring_test.session (`: specOf(perTask, needs(func(*session) {})),
		"does not take di.Group[*wiring_test.database]": with(
			specOf(needs(func(di.Group[*database]) {})), component("b", func() *bolt { return nil }, di.Provide(newDatabase, di.Member(0)))),
		"to make it one of di.Group[wiring_test.repository], add di.As[wiring_test.repository]()": specOf(
			needs(func(di.Group[repository]) {}), di.Provide(func() fakeRepo { return fakeRepo{} }, di.Member(0))),
		`has no effect on bolt "b"`: with(
			specOf(di.Import(storage), di.Provide(newService)), component("b", newBolt, di.Replace[repository](fakeRepo{}))),
	} {
		assert.Contains(t, faultsOf(t, spec), want)
	}
}
