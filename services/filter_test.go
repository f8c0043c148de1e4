package services_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/di/config"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/services"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestFilterKeepsAdultsOutsideBlockedDomains(t *testing.T) {
	t.Parallel()
	filter := services.NewFilterService(
		services.FilterConfig{MinAge: 18, BlockedDomains: []string{" Spam.Example", ""}}, nil, di.Optional[services.UserRules]{})
	for user, want := range map[repository.User]bool{
		{Age: 18, Email: "a@example.com"}:              true,
		{Age: 17, Email: "a@example.com"}:              false,
		{Age: 30, Email: "a@spam.example"}:             false,
		{Age: 30, Email: "a@SPAM.example. "}:           false,
		{Age: 30, Email: `"a@b"@spam.example`}:         false,
		{Age: 30, Email: "a@nospam.example"}:           true,
		{Age: 30, Email: "a@mail.spam.example"}:        true,
		{Age: 30, Email: "spam.example@other.example"}: true,
		{Age: 30, Email: "a@"}:                         true,
	} {
		require.Equal(t, want, filter.Allows(user), "%+v", user)
	}
}

type evenIDs struct{}

func (evenIDs) Allows(user repository.User) bool { return user.ID%2 == 0 }

func TestTheServiceIsFoundByNameWithItsRepositoryAndRules(t *testing.T) {
	t.Parallel()
	container, err := di.New(di.Spec{
		Modules: []*di.Module{services.Module},
		Options: []di.Option{di.Provide(func() services.UserRules { return evenIDs{} })},
		Config:  config.Map(map[string]string{"database.file": t.TempDir() + "/test.db", "filter.min-age": "21"}),
	})
	require.NoError(t, err)
	require.NoError(t, container.Boot(t.Context()))
	defer func() { require.NoError(t, container.Stop(t.Context())) }()
	filter, err := di.ResolveNamed[*services.FilterService](container, "filterService")
	require.NoError(t, err)

	require.True(t, filter.Allows(repository.User{ID: 2, Age: 21}))
	require.False(t, filter.Allows(repository.User{ID: 1, Age: 21}))
	require.False(t, filter.Allows(repository.User{ID: 2, Age: 20}))
	require.False(t, filter.Allows(repository.User{ID: 2, Age: 21, Email: "a@spam.example"}))

	users, err := di.Resolve[repository.UserRepository](container)
	require.NoError(t, err)
	require.NoError(t, users.SaveAll(t.Context(), []repository.User{{ID: 1}, {ID: 2}}))
	deleted, err := filter.DeleteAll(t.Context())
	require.NoError(t, err)
	require.EqualValues(t, 2, deleted)
}

func TestADomainThatCouldNeverMatchIsRefused(t *testing.T) {
	t.Parallel()
	for _, domain := range []string{"@spam.example", "*.spam.example", "a.example b.example"} {
		require.ErrorContains(t, services.FilterConfig{BlockedDomains: []string{domain}}.Validate(), "not one domain")
	}
}
