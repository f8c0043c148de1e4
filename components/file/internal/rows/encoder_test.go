package rows_test

import (
	"database/sql"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/components/file/internal/rows"
)

func encode[T any](t testing.TB, row T, format rows.Format, verbatim bool) (string, error) {
	t.Helper()
	encoder, err := rows.NewEncoder(&row, format, verbatim)
	require.NoError(t, err)
	out, err := encoder.Append(encoder.Header())
	return string(out), err
}

func TestTextStaysTextInASpreadsheet(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@x": "'@x", "＝1": "'＝1", "\u3000=1": "'\u3000=1", "\tx": "\"'\tx\"",
		"a;=1": `"a;=1"`, `a"b`: `"a""b"`, "a=b": "a=b", "": "",
	} {
		got, err := encode(t, user{ID: -1, Name: name}, rows.CSV, false)
		require.NoError(t, err)
		assert.Equal(t, "id,full_name,email,Age\n-1,"+want+",,0\n", got)
	}
}

func TestWrittenRowsAreReadBack(t *testing.T) {
	t.Parallel()
	type row struct {
		Text    string
		Price   float64
		Yes     bool
		At      time.Time
		Took    time.Duration
		Some    *uint
		None    *int
		Null    sql.NullString
		NotNull sql.Null[int]
		List    []string
	}
	want := row{
		Text: " =a,\"b\"\n\t\\ufffd", Price: -1.234, Yes: true, At: time.Date(2024, 1, 2, 3, 4, 5, 6, time.UTC), Took: -time.Minute,
		Some: new(uint(3)), NotNull: sql.Null[int]{V: 4, Valid: true}, List: []string{"x"},
	}
	for _, format := range []rows.Format{rows.CSV, rows.TSV, rows.JSONLines} {
		text, err := encode(t, want, format, true)
		require.NoError(t, err)
		got := read[row](t, text, rows.Options{Format: format})
		assert.Empty(t, got.bad)
		assert.Equal(t, []row{want}, got.rows, text)

		_, err = encode(t, row{Text: "\xff"}, format, false)
		assert.ErrorContains(t, err, "not valid UTF-8")
		_, err = encode(t, row{Price: math.NaN()}, format, false)
		assert.ErrorContains(t, err, "NaN")
	}
}
