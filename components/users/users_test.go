package users_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/upspout/upspout/components/users"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/testenv/dbtest"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/services"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/topologytest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestOfTheAllowedRowsWithOneIDTheLastIsStored(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		top := topology.New("signups", services.Module)
		rows := topology.AddSpoutFunc[repository.User](top, "input", nil)
		kept := topology.AddBolt[*users.FilterBolt](top, "filter", users.NewFilterBolt).
			Executors(2).Tasks(4).From(topology.Fields(rows, users.ID))
		topology.AddSink[*users.StoreBolt](top, "store", users.NewStoreBolt).From(topology.Fields(kept, users.ID))

		h := topologytest.New(t, top, topologytest.Config(dbtest.Keys(config)))
		topologytest.Feed[repository.User](h, "input").Send(
			repository.User{ID: 1, Name: "first", Age: 20},
			repository.User{ID: 2, Name: "young", Age: 17},
			repository.User{ID: 1, Name: "second", Age: 21},
			repository.User{ID: 1, Name: "blocked", Email: "a@Spam.Example", Age: 22},
		)
		stored, err := di.Resolve[repository.UserRepository](h.Services())
		require.NoError(t, err)
		found, err := stored.Find(t.Context(), repository.Query{})
		require.NoError(t, err)
		require.Equal(t, []repository.User{{ID: 1, Name: "second", Age: 21}}, found)
	})
}
