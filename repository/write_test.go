package repository_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/fault"
	"github.com/upspout/upspout/internal/testenv/dbtest"
	"github.com/upspout/upspout/repository"
)

func TestOneCallSavesAnyNumberOfRows(t *testing.T) {
	t.Parallel()
	type wide struct {
		ID, A, B, C, D, E, F, G, H int
		I                          string
	}
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		db := dbtest.Open(t, config, dbtest.Schema(`CREATE TABLE example_wide
			(id int PRIMARY KEY, a int, b int, c int, d int, e int, f int, g int, h int, i text);`))
		rows := newRepository[wide](t, db, "example_wide")
		for _, n := range []int{0, 6553, 6554, 20_000} {
			values := make([]wide, n)
			for i := range values {
				values[i] = wide{ID: i, H: n, I: "text"}
			}
			require.NoError(t, rows.SaveAll(t.Context(), values))
			stored, err := rows.Count(t.Context(), repository.Where("h = $1", n))
			require.NoError(t, err)
			require.EqualValues(t, n, stored)
		}
	})
}

func TestTheLastValueOfARepeatedKeyWins(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		_, items := openItems(t, config)
		batch := []item{{"a", 1}, {"b", 2}, {"a", 3}}
		require.NoError(t, items.SaveAll(t.Context(), batch))
		require.Equal(t, []item{{"a", 3}, {"b", 2}}, all(t, items))
		require.Equal(t, []item{{"a", 1}, {"b", 2}, {"a", 3}}, batch, "the batch is left as it was")

		require.NoError(t, items.Save(t.Context(), item{"b", 4}))
		require.Equal(t, []item{{"a", 3}, {"b", 4}}, all(t, items))
	})
}

func TestOnlyAGreaterVersionReplacesARowHoweverTheBatchesFall(t *testing.T) {
	t.Parallel()
	type document struct {
		Owner   string `db:"owner,key"`
		Number  int    `db:"number,key"`
		Version int    `db:"version,version"`
		Writer  int    `db:"writer"`
	}
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		db := dbtest.Open(t, config, dbtest.Schema(
			`CREATE TABLE example_documents (owner text, number int, version int, writer int, PRIMARY KEY (owner, number));`))
		documents := newRepository[document](t, db, "example_documents")

		random := rand.New(rand.NewPCG(1, 2))
		want := make(map[[2]any]document)
		for round := range 30 {
			batch := make([]document, random.IntN(20))
			for i := range batch {
				d := document{string(rune('a' + random.IntN(3))), random.IntN(4), random.IntN(8), 100*round + i}
				if old, ok := want[[2]any{d.Owner, d.Number}]; !ok || old.Version < d.Version {
					want[[2]any{d.Owner, d.Number}] = d
				}
				batch[i] = d
			}
			require.NoError(t, documents.SaveAll(t.Context(), batch))
			require.ElementsMatch(t, slices.Collect(maps.Values(want)), all(t, documents))
		}
	})
}

func TestWritersWithKeysInOppositeOrdersNeverDeadlock(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		_, items := openItems(t, config)
		up, down := numberedItems(100), numberedItems(100)
		slices.Reverse(down)
		var writers sync.WaitGroup
		for _, batch := range [][]item{up, down} {
			writers.Go(func() {
				for range 200 {
					assert.NoError(t, items.SaveAll(t.Context(), batch))
				}
			})
		}
		writers.Wait()
		require.Equal(t, up, all(t, items))
	})
}

func TestABadRowRejectsItsWholeCall(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		_, items := openItems(t, config)
		batch := numberedItems(300)
		for i := range batch {
			batch[i].ID += strings.Repeat("x", 5000) // so that the rows need several statements
		}
		batch[299].Count = -1
		for _, err := range []error{items.SaveAll(t.Context(), batch), items.InsertAll(t.Context(), batch)} {
			require.True(t, fault.IsRejected(err), "%v", err)
			require.ErrorContains(t, err, "example_items")
			if !config.Embedded() {
				require.ErrorContains(t, err, "SQLSTATE 23514")
			}
		}
		require.Zero(t, count(t, items))
	})
}

func TestInsertRejectsAKeyThatIsTaken(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		_, items := openItems(t, config)
		require.NoError(t, items.InsertAll(t.Context(), numberedItems(1000)))
		require.True(t, fault.IsRejected(items.InsertAll(t.Context(), []item{{"new", 1}, {"000007", 1}})))
		require.Equal(t, numberedItems(1000), all(t, items))
	})
}

func TestAMissingColumnOrTableIsTransient(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		db, items := openItems(t, config)
		require.NoError(t, items.Save(t.Context(), item{"a", 1}))

		dbtest.Exec(t, db, `ALTER TABLE example_items RENAME count TO other`)
		_, findErr := items.FindByID(t.Context(), "a")
		_, tableErr := newRepository[item](t, db, "example_nothing").DeleteAll(t.Context())
		for _, err := range []error{items.Save(t.Context(), item{"a", 2}), items.Save(t.Context(), item{"a", 2}), findErr, tableErr} {
			require.True(t, fault.IsTransient(err), "%v", err)
		}

		dbtest.Exec(t, db, `ALTER TABLE example_items RENAME other TO count`)
		require.NoError(t, items.Save(t.Context(), item{"a", 2}))
	})
}

func TestNamesAreQuoted(t *testing.T) {
	t.Parallel()
	type odd struct {
		Order int    `db:"order,key"`
		Text  string `db:"The \"Text\"; --"`
	}
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		db := dbtest.Open(t, config)
		dbtest.Exec(t, db, `CREATE TABLE "example_Odd ""Table""" ("order" int PRIMARY KEY, "The ""Text""; --" text)`)
		rows := newRepository[odd](t, db, `example_Odd "Table"`)
		row := odd{1, "it's $1; --"}
		require.NoError(t, rows.Save(t.Context(), row))
		require.Equal(t, []odd{row}, all(t, rows))
	})
}

func TestAnEntityMayBeAllKeyOrHaveNone(t *testing.T) {
	t.Parallel()
	type tag struct{ ID string }
	type line struct{ Text string }
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		db := dbtest.Open(t, config, dbtest.Schema(
			"CREATE TABLE example_tags (id text PRIMARY KEY);\nCREATE TABLE example_lines (text text);"))
		tags := newRepository[tag](t, db, "example_tags")
		for range 2 {
			require.NoError(t, tags.Save(t.Context(), tag{"a"}))
		}
		require.Equal(t, []tag{{"a"}}, all(t, tags))

		lines := newRepository[line](t, db, "example_lines")
		require.ErrorContains(t, lines.Save(t.Context(), line{"a"}), "no key")
		require.NoError(t, lines.InsertAll(t.Context(), make([]line, 500)))
		require.Equal(t, 500, count(t, lines))
	})
}

func TestBadEntitiesAreRefusedWithTheFix(t *testing.T) {
	t.Parallel()
	db := dbtest.Open(t, repository.Config{File: t.TempDir() + "/unused.db"})
	for want, err := range map[string]error{
		"not a pointer to one":       refusal[*item](db, "t"),
		`tag it db:"tags,json"`:      refusal[struct{ Tags []string }](db, "t"),
		"neither a pointer nor JSON": refusal[struct{ ID *int }](db, "t"),
		"no field to write":          refusal[struct{}](db, "t"),
		"write TABLE or SCHEMA":      refusal[item](db, ""),
		"use key, version": refusal[struct {
			ID int `db:"id,primary"`
		}](db, "t"),
		`second one for column "id"`: refusal[struct {
			item
			Other int `db:"id"`
		}](db, "t"),
	} {
		require.ErrorContains(t, err, want)
	}
}

func refusal[T any](db *repository.DB, table string) error {
	_, err := repository.New[T](db, table)
	return err
}
