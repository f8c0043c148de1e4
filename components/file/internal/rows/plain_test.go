package rows_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/components/file/internal/rows"
)

type place struct {
	Floor int8
	City  string
}

type visit struct {
	Name string
	place
	ID    int64
	Price *float64
	Count int    `csv:",optional"`
	Note  string `csv:",optional"` // has no column
}

func TestTheShortCutAgreesWithTheLongWay(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(usual, rare []string) string {
		if random.IntN(40) == 0 {
			usual = rare
		}
		return usual[random.IntN(len(usual))]
	}
	text := func() string {
		return pick([]string{"", "a", " b ", `"c, d"`, `"e ""f"""`, `""`, "Zoë", "山田", "😀", strings.Repeat("x", random.IntN(70))},
			[]string{"e\u0301", "\u00A0", "\u3000x", "\xff", "\t", `5"`, `"g" `, `"h`, "\"i\nj\"", ",", strings.Repeat("y", 1500)})
	}
	number := func() string {
		return pick([]string{"0", "7", "-3", `"12"`, " 5", "007"}, []string{"", "1.0", "x", "1:", "/", "1.000", `"1,5"`, "99999999999999999999"})
	}
	for range 20 {
		var file strings.Builder
		file.WriteString("name,floor,city,ignored,id,price,count\n")
		for range 200 {
			fmt.Fprintf(&file, "%s,%s,%s,%s,%d,%s,%s%s", text(), number(), text(), text(), random.Int64()>>random.IntN(63), number(), number(),
				pick([]string{"\n", "\r\n", "\r"}, []string{"\n\n", "\n,,,,,,\n", "\nname,floor,city,ignored,id,price,count\n"}))
		}
		all := read[visit](t, file.String(), rows.Options{After: &rows.Position{}})
		require.NoError(t, all.err)
		require.Greater(t, len(all.rows), 100)

		stop := random.IntN(len(all.positions) - 1)
		rest := read[visit](t, file.String(), rows.Options{After: &all.positions[stop]})
		require.Equal(t, all.positions[stop+1:], rest.positions)
		require.Equal(t, all.rows[len(all.rows)-len(rest.rows):], rest.rows)
	}
}

func TestTheShortCutTakesQuotesAndAccentsAndOverwritesWholeRows(t *testing.T) {
	t.Parallel()
	text := "name,floor,city,id,price\r\n" + strings.Repeat("\"Zoë \"\"Z\"\"\",3,\"東京, JP\",12345678,\r\n", 101)
	reader, err := rows.NewReader(strings.NewReader(text), new(visit), rows.Options{Format: rows.CSV, Limit: 100})
	require.NoError(t, err)
	_, err = reader.ReadHeader()
	require.NoError(t, err)
	require.NoError(t, reader.Read())

	ahead := make([]visit, 200)
	ahead[99] = visit{Price: new(1.5), Count: 1, Note: "of another file"}
	require.Equal(t, 100, reader.ReadAhead(ahead))
	assert.Equal(t, visit{Name: `Zoë "Z"`, place: place{3, "東京, JP"}, ID: 12345678}, ahead[99])
}
