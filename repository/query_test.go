package repository_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/internal/testenv/dbtest"
	"github.com/upspout/upspout/repository"
)

func TestFindSelectsOrdersAndPages(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		_, items := openItems(t, config)
		require.NoError(t, items.SaveAll(t.Context(), []item{{"d", 2}, {"a", 1}, {"c", 3}, {"b", 2}, {"e", 0}}))

		query := repository.Where("count >= $2 AND id <> $1", "' OR 1=1 --", 1).OrderBy("-count")
		for number, want := range [][]item{{{"c", 3}, {"b", 2}, {"d", 2}}, {{"a", 1}}, nil} {
			page, err := items.Find(t.Context(), query.Page(number, 3))
			require.NoError(t, err)
			require.Equal(t, want, page)
		}
		total, err := items.Count(t.Context(), query.Page(0, 3))
		require.NoError(t, err)
		require.EqualValues(t, 4, total)

		for least, want := range map[int]bool{3: true, 4: false} {
			exists, err := items.Exists(t.Context(), repository.Where("count >= $1", least))
			require.NoError(t, err)
			require.Equal(t, want, exists)
		}

		_, err = items.Find(t.Context(), query.OrderBy("count; DROP TABLE example_items"))
		require.ErrorContains(t, err, `the columns are "id", "count"`)
		_, err = items.Find(t.Context(), query.Page(0, 0))
		require.ErrorContains(t, err, "at least 1 row")
	})
}

func TestRowsAreFoundAndDeletedByKeyOrCondition(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		_, items := openItems(t, config)
		require.NoError(t, items.SaveAll(t.Context(), []item{{"a", 1}, {"b", 2}, {"c", 3}, {"d", 4}}))

		found, err := items.FindByID(t.Context(), "b")
		require.NoError(t, err)
		require.Equal(t, item{"b", 2}, found)
		for _, want := range []bool{true, false} {
			deleted, err := items.DeleteByID(t.Context(), "b")
			require.NoError(t, err)
			require.Equal(t, want, deleted)
		}
		_, err = items.FindByID(t.Context(), "b")
		require.ErrorIs(t, err, repository.ErrNotFound)

		_, err = items.DeleteByID(t.Context())
		require.ErrorContains(t, err, `got 0 values for the key ("id")`)
		_, err = items.Delete(t.Context(), repository.Query{})
		require.ErrorContains(t, err, "call DeleteAll")
		_, err = items.Delete(t.Context(), repository.Where("count > 0").Page(0, 1))
		require.ErrorContains(t, err, "has a page")

		deleted, err := items.Delete(t.Context(), repository.Where("count > $1", 2))
		require.NoError(t, err)
		require.EqualValues(t, 2, deleted)
		require.Equal(t, []item{{"a", 1}}, all(t, items))
	})
}

func TestUserRepository(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		users, err := repository.NewUserRepository(dbtest.Open(t, config, repository.UserSchema()))
		require.NoError(t, err)
		first := repository.User{ID: 1 << 60, Name: "First", Email: "first@example.com", Age: 30}
		require.NoError(t, users.SaveAll(t.Context(), []repository.User{first, {ID: 2}}))

		found, err := users.FindByID(t.Context(), first.ID)
		require.NoError(t, err)
		require.Equal(t, first, found)
		stored, err := users.Count(t.Context())
		require.NoError(t, err)
		deleted, err := users.DeleteAll(t.Context())
		require.NoError(t, err)
		require.Equal(t, []int64{2, 2}, []int64{stored, deleted})
	})
}
