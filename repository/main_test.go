package repository_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/upspout/upspout/internal/testenv/dbtest"
	"github.com/upspout/upspout/repository"
)

func TestMain(m *testing.M) {
	if os.Getenv(bootVariable) != "" {
		if err := bootAsChild(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	goleak.VerifyTestMain(m)
}

type item struct {
	ID    string `db:"id"`
	Count int    `db:"count"`
}

const itemsTable = `CREATE TABLE example_items (id text PRIMARY KEY, count integer CHECK (count >= 0));`

func openItems(t *testing.T, config repository.Config) (*repository.DB, *repository.Repository[item]) {
	t.Helper()
	db := dbtest.Open(t, config, dbtest.Schema(itemsTable))
	return db, newRepository[item](t, db, "example_items")
}

func newRepository[T any](t *testing.T, db *repository.DB, table string) *repository.Repository[T] {
	t.Helper()
	r, err := repository.New[T](db, table)
	require.NoError(t, err)
	return r
}

func all[T any](t *testing.T, r *repository.Repository[T]) []T {
	t.Helper()
	found, err := r.Find(t.Context(), repository.Query{})
	require.NoError(t, err)
	return found
}

func count[T any](t *testing.T, r *repository.Repository[T]) int {
	t.Helper()
	n, err := r.Count(t.Context(), repository.Query{})
	require.NoError(t, err)
	return int(n)
}

func numberedItems(n int) []item {
	items := make([]item, n)
	for i := range items {
		items[i] = item{fmt.Sprintf("%06d", i), i}
	}
	return items
}
