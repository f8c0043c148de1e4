package repository_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jmoiron/sqlx/types"
	"github.com/lib/pq"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/fault"
	"github.com/upspout/upspout/internal/testenv/dbtest"
	"github.com/upspout/upspout/internal/testenv/postgres"
	"github.com/upspout/upspout/repository"
)

const awkward = "tab\t line\n return\r slash\\ \\N \\. \\x41 \"quote\" 'é' {a,b} NULL"

type Audit struct {
	Made time.Time `db:"made"`
}

type sample struct {
	ID int64 `db:"id"`
	Audit
	Text     string          `db:"text"`
	Bytes    []byte          `db:"bytes"`
	Document json.RawMessage `db:"document"`
	Labels   map[string]int  `db:"labels,json"`
	Ratio    float64         `db:"ratio"`
	Small    float32         `db:"small"`
	Flag     bool            `db:"flag"`
	Unsigned uint32          `db:"unsigned"`
	Maybe    *int            `db:"maybe"`
	Seen     *time.Time      `db:"seen"`
	Note     sql.NullString  `db:"note"`
	Ignored  chan int        `db:"-"`
}

func openSamples(t *testing.T, config repository.Config) *repository.Repository[sample] {
	t.Helper()
	special := "made timestamptz, bytes bytea, document jsonb, labels jsonb"
	if config.Embedded() {
		special = "made timestamp, bytes blob, document text, labels text"
	}
	db := dbtest.Open(t, config, dbtest.Schema(`CREATE TABLE example_samples (id bigint PRIMARY KEY, text text,
		ratio double precision, small real, flag boolean, unsigned bigint, maybe int, seen timestamp, note text, `+special+");"))
	return newRepository[sample](t, db, "example_samples")
}

func awkwardJSON(t *testing.T) []byte {
	t.Helper()
	text, err := json.Marshal([]string{awkward})
	require.NoError(t, err)
	return text
}

func TestValuesReadBackEqualByEachWritePath(t *testing.T) {
	t.Parallel()
	moment := time.Date(2026, 3, 29, 1, 2, 3, 456_789_000, time.FixedZone("", 5*3600+1800))
	kinds := []sample{
		{
			Audit: Audit{moment}, Text: awkward, Bytes: []byte("\x00\xff" + awkward), Document: awkwardJSON(t),
			Labels: map[string]int{awkward: 1}, Ratio: 0.1 + 1e-17, Small: 0.1, Flag: true, Unsigned: math.MaxUint32,
			Maybe: new(-1), Seen: &moment, Note: sql.NullString{String: awkward, Valid: true},
		},
		{Bytes: []byte(awkward), Text: `\N`, Ratio: math.Inf(1), Maybe: new(0), Note: sql.NullString{Valid: true}},
		{Bytes: []byte{}, Ratio: -math.MaxFloat64},
		{},
	}
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		samples := openSamples(t, config)
		for name, path := range map[string]struct {
			rows  int
			write func(context.Context, []sample) error
		}{"upsert": {4, samples.SaveAll}, "insert": {4, samples.InsertAll}, "copy": {400, samples.InsertAll}} {
			want := make([]sample, path.rows)
			for i := range want {
				want[i] = kinds[i%len(kinds)]
				want[i].ID = math.MinInt64 + int64(i)
			}
			require.NoError(t, path.write(t.Context(), want), name)
			require.Empty(t, cmp.Diff(want, all(t, samples)), name)
			_, err := samples.DeleteAll(t.Context())
			require.NoError(t, err)
		}
	})
}

func TestPostgresOwnTypesWorkAndNothingIsCutShort(t *testing.T) {
	t.Parallel()
	type row struct {
		ID, Mood, Price, Code, Short, Fixed string
		Tags                                pq.StringArray
		Day                                 time.Time
		Tiny                                int
	}
	db := dbtest.Open(t, repository.Config{URL: postgres.URL(t)}, dbtest.Schema(`
		CREATE TYPE example_mood AS ENUM ('calm');
		CREATE DOMAIN example_code AS varchar(3);
		CREATE TABLE example_rows (id uuid PRIMARY KEY, mood example_mood, price numeric(30, 2), code example_code,
			short varchar(3), fixed char(3), tags text[], day date, tiny smallint);`))
	rows := newRepository[row](t, db, "example_rows")
	good := row{
		"0b0e6a52-6f1c-4a0b-9d57-3c1f7e1d2a90", "calm", "12345678901234567890.12", "abc", "abc", "abc",
		[]string{awkward, ""}, time.Date(2026, 1, 2, 0, 0, 0, 0, time.FixedZone("", 9*3600)), 7,
	}
	require.NoError(t, rows.Save(t.Context(), good))
	want := good
	want.Day = time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)
	require.Empty(t, cmp.Diff([]row{want}, all(t, rows)))

	for _, spoil := range []func(*row){
		func(r *row) { r.Code = "abcd" }, func(r *row) { r.Short = "abcd" }, func(r *row) { r.Fixed = "abcd" },
		func(r *row) { r.Mood = "wild" }, func(r *row) { r.Tiny = 1 << 20 },
		func(r *row) { r.Short = "\x00" }, func(r *row) { r.Short = "\xff" },
	} {
		bad := good
		spoil(&bad)
		err := rows.Save(t.Context(), bad)
		require.True(t, fault.IsRejected(err), "%+v: %v", bad, err)
	}
}

func TestBytesInHandWrittenSQLMeanWhatTheyMeanToTheDriver(t *testing.T) {
	t.Parallel()
	db := dbtest.Open(t, repository.Config{URL: postgres.URL(t)})
	for _, value := range [][]byte{[]byte(`["plain"]`), awkwardJSON(t)} {
		var document, valued, bytes, binary []byte
		err := db.Conn(t.Context()).QueryRowxContext(t.Context(), "SELECT $1::jsonb, $2::jsonb, $3::bytea, $4::bytea; -- all",
			value, types.JSONText(value), value, []byte("\\\x00")).Scan(&document, &valued, &bytes, &binary)
		require.NoError(t, err)
		require.Equal(t, [][]byte{value, value, value, []byte("\\\x00")}, [][]byte{document, valued, bytes, binary})
	}
}

type fussy bool

func (f fussy) Value() (driver.Value, error) {
	if f {
		return nil, errors.New("not this one")
	}
	return 1.0, nil
}

func TestAValueThatCannotBeEncodedIsRejectedAndNothingIsStored(t *testing.T) {
	t.Parallel()
	type row struct {
		ID    int
		Count fussy
	}
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		db, items := openItems(t, config)
		rows := newRepository[row](t, db, "example_items")
		batch := make([]row, 300)
		for i := range batch {
			batch[i] = row{i, i == 299}
		}
		for _, err := range []error{rows.SaveAll(t.Context(), batch), rows.InsertAll(t.Context(), batch)} {
			require.True(t, fault.IsRejected(err), "%v", err)
			require.ErrorContains(t, err, `column "count": not this one`)
		}
		require.Zero(t, count(t, items))
	})
}

func TestSQLiteRejectsNaN(t *testing.T) {
	t.Parallel()
	samples := openSamples(t, repository.Config{File: t.TempDir() + "/test.db"})
	require.True(t, fault.IsRejected(samples.Save(t.Context(), sample{Ratio: math.NaN()})))
}
