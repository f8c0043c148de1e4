package rows_test

import (
	"encoding/csv"
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/components/file/internal/rows"
)

func isText(s string) bool { return utf8.ValidString(s) && !strings.ContainsAny(s, "\x00\uFFFD") }

// Any text is read without a panic, the same in any pieces, and a position leads to exactly the rest.
func FuzzCSV(f *testing.F) {
	f.Add(header+"1,\"a\r\nb\",c,2\n3,\"x,y,4\n5,é,z,6", uint8(1))
	f.Add(header+strings.Repeat("1,a,b,2\r\n\"3\", é ,\"\",4\n,,,\n", 2), uint8(0))
	f.Add("sep=;\nTitle\nID;Name;Email;Age\r1;a;b;1.0\r"+strings.Repeat("x", 70)+"\r2;;;3", uint8(2))
	f.Fuzz(func(t *testing.T, text string, stop uint8) {
		all := read[user](t, text, rows.Options{Limit: 64, After: &rows.Position{}})
		for _, row := range all.rows {
			require.True(t, isText(row.Name+row.Email))
		}
		if n := int(stop); n < len(all.positions) {
			rest := read[user](t, text, rows.Options{Limit: 64, After: &all.positions[n]})
			require.NoError(t, rest.err)
			require.Equal(t, all.positions[n+1:], append([]rows.Position{}, rest.positions...))
		}
	})
}

// read compares the short cut for plain rows with the long way.
func FuzzPlainRows(f *testing.F) {
	f.Add("\"x\", é ,12\r\n\"a long, quoted, cell\",\",\",3\n,,\n\" \",,\na,b,n\n", uint8(0))
	f.Add("\"say \"\"hi\"\"\",山田,-5\r\n😀,\"\",123456789\rx,y,\"1,5\"\nx,y,1.000", uint8(33))
	f.Fuzz(func(t *testing.T, text string, choices uint8) {
		type row struct {
			A, B string
			N    int `csv:",optional"`
		}
		opts := rows.Options{Limit: 80, Verbatim: choices&1 != 0, After: &rows.Position{}}
		if choices&2 != 0 {
			opts.Quotes = "none"
		}
		shift := strings.Repeat("x", int(choices>>2)) // so that each character meets the edge of a stride
		read[row](t, "a,b,n\nfirst,row,1\n"+shift+",row,2\n"+text+"\nlast,row,3\n", opts)
	})
}

func FuzzCSVAgreesWithEncodingCSV(f *testing.F) {
	f.Add("a\"b", " x,\n", "")
	f.Fuzz(func(t *testing.T, a, b, c string) {
		if !isText(a+","+b+","+c) || strings.Contains(a+b+c, "\r") {
			t.Skip()
		}
		var text strings.Builder
		require.NoError(t, csv.NewWriter(&text).WriteAll([][]string{{"n", "a", "b", "c"}, {"1", a, b, c}}))
		type row struct{ A, B, C string }
		got := read[row](t, text.String(), rows.Options{Verbatim: true, Quotes: "strict"})
		require.Equal(t, []row{{a, b, c}}, got.rows)
	})
}

func FuzzJSONAgreesWithEncodingJSON(f *testing.F) {
	f.Add(`{"s":"a\n\u00e9\ud83d\ude00","x":[1,{"y":null}],"z":-1.5e+3, "t" : true}`)
	f.Fuzz(func(t *testing.T, line string) {
		if line = strings.TrimSpace(line); !strings.HasPrefix(line, "{") || strings.ContainsAny(line, "\r\n") {
			t.Skip()
		}
		type row struct {
			S string `json:"s,omitempty"`
		}
		got := read[row](t, line, jsonLines)
		var want map[string]json.RawMessage
		err := json.Unmarshal([]byte(line), &want)
		if len(got.rows) == 0 {
			explained := len(got.bad) == 1 && (!strings.Contains(got.bad[0], "invalid JSON") || strings.Contains(got.bad[0], "surrogate"))
			require.True(t, err != nil || explained, got.bad)
			return
		}
		require.NoError(t, err)
		var s string
		if json.Unmarshal(want["s"], &s) == nil {
			require.Equal(t, s, got.rows[0].S)
		}
	})
}

func FuzzCells(f *testing.F) {
	for _, seed := range []string{"1.234,5", "-1.2E+01", "31 Jan 2024 1:02 pm +01", "2024-01-31T09:30:00.5Z"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.ContainsAny(text, "\r\n") {
			t.Skip()
		}
		whole, notWhole := cell[int32](t, text, ",", rows.Options{})
		decimal, notDecimal := cell[float64](t, text, ",", rows.Options{})
		if notWhole == "" {
			require.Empty(t, notDecimal)
			require.InDelta(t, whole, decimal, 0)
		}
		if want, err := strconv.ParseFloat(text, 64); err == nil && notDecimal == "" {
			require.InDelta(t, want, decimal, 0)
		}
		date, _ := cell[time.Time](t, text, ",", rows.Options{})
		if want, err := time.Parse(time.RFC3339, text); err == nil {
			require.True(t, want.Equal(date))
		}
	})
}
