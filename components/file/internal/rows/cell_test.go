package rows_test

import (
	"database/sql"
	"net/netip"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/components/file/internal/rows"
)

// cell reads one cell into a T. It returns the message if the row is bad.
func cell[T any](t *testing.T, text, separator string, opts rows.Options) (T, string) {
	t.Helper()
	type row struct {
		K string
		V T
	}
	got := read[row](t, "k"+separator+"v\nk"+separator+`"`+strings.ReplaceAll(text, `"`, `""`)+`"`, opts)
	require.NoError(t, got.err)
	if len(got.bad) > 0 {
		return *new(T), got.bad[0]
	}
	return got.rows[0].V, ""
}

func expect[T any](t *testing.T, separator string, opts rows.Options, values map[string]T, messages map[string]string) {
	t.Helper()
	for text, want := range values {
		got, message := cell[T](t, text, separator, opts)
		assert.Empty(t, message, text)
		assert.Equal(t, want, got, text)
	}
	for text, want := range messages {
		_, message := cell[T](t, text, separator, opts)
		assert.Contains(t, message, want, text)
	}
}

func TestWholeNumbers(t *testing.T) {
	t.Parallel()
	expect(t, ",", rows.Options{}, map[string]int64{
		"007": 7, "+7": 7, "\u22127": -7, "12.0": 12, "12,00": 12, "1.2E+01": 12, "1e3": 1000, "1,234,567": 1234567,
		"３４": 34, "1 234": 1234,
		"1'234": 1234, "12,34,567": 1234567, "1.234,00": 1234, "9007199254740993.0": 9007199254740993,
	}, map[string]string{
		"1.000": "ambiguous", "1,000": "set input.decimal", "1.5": "not a whole number", "1.23457E+11": "lost digits",
		"9223372036854775808": "out of range for int64", "0x10": "not a number", "1_000": "not a number",
		"1,2,3": "not a number", "12 34": "not a number", "36 years": "not a number", ".": "not a number",
	})
	expect(t, ",", rows.Options{Decimal: "comma"}, map[string]int{"1.000": 1000, "1,000": 1}, nil)
	expect(t, ",", rows.Options{}, map[string]uint8{"255": 255, "+1.0": 1}, map[string]string{"256": "out of range", "-1": "out of range"})
}

func TestDecimalNumbers(t *testing.T) {
	t.Parallel()
	expect(t, ",", rows.Options{}, map[string]float64{
		"1.234": 1.234, "-.5": -0.5, "12,5": 12.5, "0,125": 0.125, "1234,567": 1234.567, "1,234.5": 1234.5,
		"1.234,5": 1234.5, "1\u00a0234,5": 1234.5, "1.234E+03": 1234, "1,234E+03": 1234, "1e-2": 0.01,
	}, map[string]string{
		"1,234": "ambiguous", "NaN": "not a number", "Inf": "not a number", "1e999": "out of range", "$5": "not a number",
	})
	expect(t, ";", rows.Options{}, map[string]float64{"1.25": 1.25, "1,25": 1.25}, map[string]string{"1.234": "ambiguous"})
	expect(t, ";", rows.Options{Decimal: "point"}, map[string]float64{"1.234": 1.234, "1,234": 1234}, map[string]string{"1,5": "decimal point"})
	expect(t, ";", rows.Options{Decimal: "comma"}, map[string]float64{"1.234": 1234, "1,234": 1.234}, map[string]string{"1.5": "decimal comma"})
}

func TestADecimalCommaCastsDoubtOnLaterPoints(t *testing.T) {
	t.Parallel()
	got := read[struct{ A, B float64 }](t, "a\tb\n1\t2,5\n1\t1.234\n", rows.Options{})
	assert.Len(t, got.rows, 1)
	assert.Contains(t, got.bad[0], "ambiguous")
}

func TestDates(t *testing.T) {
	t.Parallel()
	day := time.Date(2024, 1, 31, 0, 0, 0, 0, time.UTC)
	expect(t, ",", rows.Options{}, map[string]time.Time{
		"2024-01-31": day, "2024/1/31": day, "20240131": day, "31/01/2024": day, "1/31/2024": day, "31.01.2024": day,
		"31 Jan 2024": day, "31-JAN-2024": day, "January 31, 2024": day, "2024-01-31T00:00:00+00:00": day,
		"2024-01-31 09:30":            day.Add(9*time.Hour + 30*time.Minute),
		"1/31/2024 12:05:00 AM":       day.Add(5 * time.Minute),
		"1/31/2024 1:00 PM":           day.Add(13 * time.Hour),
		"2024-01-31 00:00:00.25 UTC":  day.Add(250 * time.Millisecond),
		"2024-01-31 00:00:00.5 -0530": time.Date(2024, 1, 31, 0, 0, 0, 5e8, time.FixedZone("", -19800)),
	}, map[string]string{
		"01/02/2024": "set input.date-order", "31/01/24": "four digits", "45322": "a number, not a date",
		"2023-02-29": "does not exist", "2024-01-31 25:00": "does not exist", "31 Foo 2024": "does not exist",
		"2024-01-31 09:30 EST": "not a date",
	})
	expect(t, ",", rows.Options{DateOrder: "mdy"}, map[string]time.Time{"02/01/2024": day.AddDate(0, 0, 1)},
		map[string]string{"31/01/2024": "does not exist"})

	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	expect(t, ",", rows.Options{DateOrder: "dmy", Zone: berlin},
		map[string]time.Time{"01.02.2024": time.Date(2024, 2, 1, 0, 0, 0, 0, berlin), "2024-01-31T00:00:00Z": day},
		map[string]string{"2024-03-31 02:30": "does not exist"})
}

type explosive struct{}

func (*explosive) UnmarshalText([]byte) error { panic("boom") }

func TestOtherTypes(t *testing.T) {
	t.Parallel()
	none := rows.Options{}
	expect(t, ",", none, map[string]bool{"TRUE": true, "Yes": true, "0": false}, map[string]string{"maybe": "neither", "": "empty"})
	expect(t, ",", none, map[string]time.Duration{"1m30s": 90 * time.Second}, map[string]string{"90": "with its unit"})
	expect(t, ",", none, map[string]*int{"": nil, "3": new(3)}, nil)
	expect(t, ",", none, map[string]sql.NullInt64{"": {}, "3": {Int64: 3, Valid: true}}, nil)
	expect(t, ",", none, map[string]netip.Addr{"::1": netip.IPv6Loopback()}, map[string]string{"x": "not a valid netip.Addr"})
	expect(t, ",", none, map[string][]string{`["a","b"]`: {"a", "b"}, "": nil}, map[string]string{"a": "not the JSON of a []string"})
	expect[explosive](t, ",", none, nil, map[string]string{"x": "panic while decoding: boom"})
}

func TestOptionalAndEmbeddedFields(t *testing.T) {
	t.Parallel()
	type row struct {
		user
		Score   int `csv:",optional"`
		Note    *string
		Derived int `csv:"-"`
	}
	assert.Equal(t, []row{{user: ada}}, read[row](t, header+"1,Ada,ada@example.org,36\n", rows.Options{}).rows)
}
