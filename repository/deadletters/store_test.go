package deadletters_test

import (
	"net/url"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/upspout/upspout/deadletter"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/di/config"
	"github.com/upspout/upspout/internal/testenv/dbtest"
	"github.com/upspout/upspout/internal/testenv/postgres"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/repository/deadletters"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func TestALetterComesBackWhateverBytesItHolds(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		store, err := deadletters.New(dbtest.Open(t, config, deadletters.Schema()))
		require.NoError(t, err)
		letters := []deadletter.Letter{
			{
				Topology: "signups", Component: "store", Task: 3, Payload: `{"name":"a\tb"}`, Replayable: true,
				Error: "too long", Stack: "main.go:1\n", Attempts: 3, Time: noon,
			},
			{Payload: "zero \x00 and \xff", Error: "bad byte \x00\xff", Time: noon},
		}
		require.NoError(t, store.Put(t.Context(), letters))

		letters[0].ID, letters[1].ID = 1, 2
		letters[1].Error = "bad byte \uFFFD\uFFFD"
		listed, err := store.List(t.Context(), deadletter.Filter{})
		require.NoError(t, err)
		require.Equal(t, letters, listed)
	})
}

func TestFiltersSelectWhatIsListedAndDeleted(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		store, err := deadletters.New(dbtest.Open(t, config, deadletters.Schema()))
		require.NoError(t, err)
		require.NoError(t, store.Put(t.Context(), []deadletter.Letter{
			{Topology: "a", Component: "x", Time: noon},
			{Topology: "a", Component: "y", Time: noon.Add(time.Millisecond)},
			{Topology: "b", Component: "x", Time: noon.Add(time.Hour).In(time.FixedZone("", -5*3600))},
		}))
		ids := func(filter deadletter.Filter) (ids []int64) {
			letters, err := store.List(t.Context(), filter)
			require.NoError(t, err)
			for _, letter := range letters {
				ids = append(ids, letter.ID)
			}
			return ids
		}
		require.Equal(t, []int64{1, 2}, ids(deadletter.Filter{Topology: "a"}))
		require.Equal(t, []int64{3}, ids(deadletter.Filter{Topology: "b", Component: "x"}))
		require.Equal(t, []int64{1, 3}, ids(deadletter.Filter{IDs: []int64{3, 1, 9}}))
		require.Equal(t, []int64{2}, ids(deadletter.Filter{AfterID: 1, Limit: 1}))
		require.Equal(t, []int64{1}, ids(deadletter.Filter{Before: noon.Add(time.Millisecond)}))

		deleted, err := store.Delete(t.Context(), deadletter.Filter{Component: "x", Limit: 1})
		require.NoError(t, err)
		require.EqualValues(t, 1, deleted)
		require.Equal(t, []int64{2, 3}, ids(deadletter.Filter{}))

		_, err = store.Delete(t.Context(), deadletter.Filter{})
		require.NoError(t, err)
		require.NoError(t, store.Put(t.Context(), make([]deadletter.Letter, 1)))
		require.Equal(t, []int64{4}, ids(deadletter.Filter{}), "an ID is never used again")
	})
}

func TestTheModuleOpensTheDatabaseForTheFirstLetter(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "upspout.db")
	spec := di.Spec{Modules: []*di.Module{deadletters.Module}, Config: config.Map(map[string]string{"database.file": file})}
	require.NoError(t, di.Invoke(t.Context(), spec, func(store deadletter.Store) {
		require.NoFileExists(t, file)
		require.NoError(t, store.Put(t.Context(), make([]deadletter.Letter, 1)))
		require.FileExists(t, file)
	}))
}

func TestAWrongURLIsFoundAtTheStart(t *testing.T) {
	t.Parallel()
	core, warnings := observer.New(zap.WarnLevel)
	start := func(address string) error {
		spec := di.Spec{Modules: []*di.Module{deadletters.Module}, Config: config.Map(map[string]string{"database.url": address}), Logger: zap.New(core)}
		return di.Invoke(t.Context(), spec, func(deadletter.Store) {})
	}
	require.ErrorContains(t, start("localhost:5432/db"), "database.url (program): not a Postgres URL")

	require.NoError(t, start("postgres:///db?host="+url.QueryEscape(t.TempDir())), "an outage may be over before the first letter")
	require.Equal(t, 1, warnings.FilterMessageSnippet("starting without the database").Len())

	address, err := url.Parse(postgres.URL(t))
	require.NoError(t, err)
	require.NoError(t, start(address.String()))
	address.Path = "/no_such_database"
	// On a busy machine, the probe can run out of time before the server has answered.
	require.Eventually(t, func() bool { err = start(address.String()); return err != nil }, time.Minute, time.Millisecond)
	require.ErrorContains(t, err, "create the database, or correct its name in database.url")
}
