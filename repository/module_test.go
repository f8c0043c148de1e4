package repository_test

import (
	"context"
	"maps"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/di/config"
	"github.com/upspout/upspout/internal/binding"
	"github.com/upspout/upspout/internal/testenv/dbtest"
	"github.com/upspout/upspout/internal/testenv/postgres"
	"github.com/upspout/upspout/internal/wiring"
	"github.com/upspout/upspout/ops"
	"github.com/upspout/upspout/repository"
)

func spec(values map[string]string, modules ...*di.Module) di.Spec {
	return di.Spec{Modules: modules, Config: config.Map(values)}
}

func TestAModulesMigrationsRunAfterThoseOfItsImports(t *testing.T) {
	t.Parallel()
	seeds := di.NewModule("seeds",
		repository.Migrations("seeds", fstest.MapFS{"1_seed.sql": migration("INSERT INTO example_users VALUES (1, '', '', 1);")}),
		di.Import(repository.UserModule),
	)
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		require.NoError(t, di.Invoke(t.Context(), spec(dbtest.Keys(config), seeds), func(users repository.UserRepository) error {
			_, err := users.FindByID(t.Context(), 1)
			return err
		}))
	})
}

func TestConfigurationAloneSaysWhetherDataLandsInSQLite(t *testing.T) {
	t.Parallel()
	for url, want := range map[string]bool{"": true, "postgres://127.0.0.1/db": false} {
		container, err := wiring.New(wiring.Spec{Modules: []*di.Module{repository.UserModule}, Config: binding.Map(map[string]string{"database.url": url})})
		require.NoError(t, err)
		bound, ok := wiring.Bound[repository.Config](container)
		require.True(t, ok)
		require.Equal(t, want, bound.Embedded())
	}
}

func TestAHealthCheckAloneOpensNoDatabase(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "upspout.db")
	require.NoError(t, di.Invoke(t.Context(), spec(map[string]string{"database.file": file}, repository.UserModule),
		func(checks di.Group[ops.Check]) error { return checks[0].Run(t.Context()) }))
	require.NoFileExists(t, file)
}

type warehouse struct{ *repository.DB }

var warehouseModule = repository.NewModule[warehouse]("warehouse", dbtest.Schema(itemsTable))

func TestASecondDatabaseHasItsOwnKeysAndTablesAndNoFallback(t *testing.T) {
	t.Parallel()
	values := map[string]string{"database.url": postgres.URL(t)}
	use := func(main *repository.DB, second warehouse, checks di.Group[ops.Check]) {
		require.NoError(t, newRepository[item](t, second.DB, "example_items").Save(t.Context(), item{"a", 1}))
		require.Error(t, newRepository[item](t, main, "example_items").Save(t.Context(), item{"a", 1}))
		require.Equal(t, []string{"database", "warehouse"}, []string{checks[0].Name, checks[1].Name})
		require.NoError(t, checks[1].Run(context.Background()))
	}
	err := di.Invoke(t.Context(), spec(maps.Clone(values), repository.Module, warehouseModule), use)
	require.ErrorContains(t, err, "warehouse.url")

	values["warehouse.url"] = postgres.URL(t)
	require.NoError(t, di.Invoke(t.Context(), spec(values, repository.Module, warehouseModule), use))
}
