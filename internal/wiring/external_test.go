package wiring_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/fx"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/wiring"
)

func TestFxModulesAndOursSeeEachOther(t *testing.T) {
	t.Parallel()
	var log journal
	type params struct {
		fx.In
		Replica *database `name:"replica"`
		Tags    []string  `group:"tags"`
		Count   int
	}
	theirs := fx.Module("theirs",
		fx.Provide(func(lc fx.Lifecycle, db *database) repository { lc.Append(log.hook("repo")); return &sqlRepo{db} }),
		fx.Provide(fx.Annotate(func() *database { return &database{"replica"} }, fx.ResultTags(`name:"replica"`))),
		fx.Provide(fx.Annotate(func() string { return "a" }, fx.ResultTags(`group:"tags"`))),
		fx.Supply(7),
	)
	b := component("b", func(s *service, p params) *bolt {
		assert.Equal(t, params{Replica: &database{"replica"}, Tags: []string{"a"}, Count: 7}, p)
		return &bolt{service: s}
	})
	c := checked(t, with(specOf(
		di.Fx(theirs, fx.Decorate(func(db *database) *database { return &database{"decorated " + db.url} })),
		di.Provide(func(lc fx.Lifecycle) *database { lc.Append(log.hook("db")); return &database{"ours"} }),
		di.Provide(func() repository { return fakeRepo{} }, di.IfMissing()),
		di.Provide(newService),
	), b))
	assert.Empty(t, log.all())
	require.NoError(t, c.Boot(t.Context()))
	built, _ := build(t, c, b)
	require.NoError(t, c.Stop(t.Context()))

	assert.Equal(t, &sqlRepo{&database{"decorated ours"}}, built.service.repo)
	assert.Same(t, built.service.repo, resolve[repository](t, c))
	assert.Equal(t, []string{"start db", "start repo", "stop repo", "stop db"}, log.all())
}

func TestWhatFxProvidesCanBeReplaced(t *testing.T) {
	t.Parallel()
	c := booted(t, specOf(
		di.Fx(fx.Provide(func() repository { panic("constructed") })),
		di.Service("service", newService),
		di.Replace[repository](fakeRepo{}),
	))
	assert.Equal(t, "fake", resolve[*service](t, c).repo.Kind())
}

func TestFaultsOfFxOptionsAreFoundWithoutRunningThem(t *testing.T) {
	t.Parallel()
	ran := fx.Invoke(func() { t.Error("an invocation ran") })
	for want, spec := range map[string]wiring.Spec{
		"missing type: *wiring_test.database": specOf(di.Fx(ran, fx.Provide(newSQLRepo)), di.Service("s", func(*sqlRepo) {})),
		"missing type: wiring_test.repositor": specOf(di.Fx(ran, fx.Invoke(func(*service) {})), di.Provide(newService)),
		"provided twice: by di.Fx":            specOf(di.Fx(ran, fx.Provide(newDatabase)), di.Provide(newDatabase)),
		"must provide constructor":            specOf(di.Fx(ran, fx.Provide(42))),
	} {
		assert.Contains(t, faultsOf(t, spec), want)
	}
}

func TestAnFxConstructorsErrorEndsTheBoot(t *testing.T) {
	t.Parallel()
	refused := errors.New("refused")
	c := checked(t, specOf(di.Fx(fx.Provide(func() (*database, error) { return nil, refused })), di.Service("s", newSQLRepo)))
	err := c.Boot(t.Context())
	assert.ErrorIs(t, err, refused)
	assert.Contains(t, text(t, err), "external_test.go:N")
}
