package rows_test

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/components/file/internal/rows"
)

type user struct {
	ID    int64  `db:"id"`
	Name  string `json:"full_name"`
	Email string `csv:"email"`
	Age   int
}

var (
	ada = user{1, "Ada", "ada@example.org", 36}
	bo  = user{2, "Bo", "bo@example.org", 17}
)

const header = "id,full_name,email,age\n"

type result[T any] struct {
	rows      []T
	bad       []string
	positions []rows.Position // after each row or bad row
	err       error
}

func readFrom[T any](text io.Reader, opts rows.Options) result[T] { return readAhead[T](text, opts, 0) }

// readAhead takes the short cut for up to that many rows at once, which then share the position of the last.
func readAhead[T any](text io.Reader, opts rows.Options, most int) (got result[T]) {
	opts.Prefix, opts.Format, opts.Limit = "input", cmp.Or(opts.Format, rows.CSV), cmp.Or(opts.Limit, 1<<20)
	var row T
	ahead := make([]T, most)
	reader, err := rows.NewReader(text, &row, opts)
	if err == nil {
		_, err = reader.ReadHeader()
	}
	for err == nil {
		err = reader.Read()
		if bad, ok := errors.AsType[*rows.BadRow](err); ok {
			got.bad, got.positions, err = append(got.bad, bad.Error()), append(got.positions, reader.Position()), nil
			continue
		}
		for some := []T{row}; err == nil && len(some) > 0; some = ahead[:reader.ReadAhead(ahead)] {
			for _, row := range some {
				got.rows, got.positions = append(got.rows, row), append(got.positions, reader.Position())
			}
		}
	}
	if !errors.Is(err, io.EOF) {
		got.err = err
	}
	return got
}

// read also checks that the result does not depend on the pieces in which the text arrives, or on the short cut.
func read[T any](t testing.TB, text string, opts rows.Options) result[T] {
	t.Helper()
	got := readFrom[T](strings.NewReader(text), opts)
	require.Equal(t, got, readFrom[T](iotest.OneByteReader(strings.NewReader(text)), opts))
	require.Equal(t, got, readAhead[T](strings.NewReader(text), opts, 1))
	inRuns := readAhead[T](strings.NewReader(text), opts, 50)
	require.Subset(t, got.positions, inRuns.positions)
	inRuns.positions = got.positions
	require.Equal(t, got, inRuns)
	return got
}

func TestFilesAsPeopleSaveThemGiveTheCleanResult(t *testing.T) {
	t.Parallel()
	const body = "1,Ada,ada@example.org,36\n2,Bo,bo@example.org,17\n"
	const clean = header + body
	for name, text := range map[string]string{
		"clean":                  clean,
		"CRLF":                   strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                     strings.ReplaceAll(clean, "\n", "\r"),
		"mixed line ends":        strings.Replace(clean, "\n", "\r\n", 1),
		"no final line end":      strings.TrimSpace(clean),
		"semicolons":             strings.ReplaceAll(clean, ",", ";"),
		"tabs":                   strings.ReplaceAll(clean, ",", "\t"),
		"bars":                   strings.ReplaceAll(clean, ",", "|"),
		"sep= line":              "sep=:\n" + strings.ReplaceAll(clean, ",", ":"),
		"padding":                strings.ReplaceAll(clean, ",", " ,\u00a0\t"),
		"header spelling":        "ID, Full Name ,E-Mail,AGE\n" + body,
		"line break in header":   "id,\"Full\nName\",email,age\n" + body,
		"field name":             "id,name,email,age\n" + body,
		"title":                  "\"Users, all\",,,\nExported;\"today\n\n" + clean,
		"empty rows":             strings.ReplaceAll(clean, "\n", "\n\n  \n,,,\n\"\",\"\"\n"),
		"trailing separator":     strings.ReplaceAll(clean, "\n", ",\n"),
		"rows with a trailer":    header + strings.ReplaceAll(body, "\n", ",\n"),
		"two files joined":       header + "1,Ada,ada@example.org,36\n\uFEFF" + header + "2,Bo,bo@example.org,17\n",
		"order and extra":        "age,note,email,,full_name,id\n36,x,ada@example.org,y,Ada,1\n17,,bo@example.org,,Bo,2\n",
		"the tag beats the name": "id,name,full_name,email,age\n1,a,Ada,ada@example.org,36\n2,b,Bo,bo@example.org,17\n",
		"quotes":                 header + `"1", "Ada" ,"ada@example.org"," 36"` + "\n" + `2.0,"Bo",bo@example.org,"17"`,
	} {
		got := read[user](t, text, rows.Options{})
		assert.NoError(t, got.err, name)
		assert.Empty(t, got.bad, name)
		assert.Equal(t, []user{ada, bo}, got.rows, name)
	}
}

func TestTextKeepsItsCharacters(t *testing.T) {
	t.Parallel()
	for cell, want := range map[string]string{
		`"Bo, ""Jr"""`:   `Bo, "Jr"`,
		"\"a\r\n\r\nb\"": "a\n\nb",
		`5" disk`:        `5" disk`,
		`" padded "`:     " padded ",
		"Zoe\u0308":      "Zoë",
		"\uFA19":         "\uFA19",
		"a\u00a0b":       "a b",
		"":               "",
	} {
		got := read[user](t, header+"1,"+cell+",e,3\n", rows.Options{})
		assert.Equal(t, []user{{1, want, "e", 3}}, got.rows, cell)
	}
	assert.Equal(t, " Zoe\u0308 ", read[user](t, header+"1, Zoe\u0308 ,e, 3\n", rows.Options{Verbatim: true}).rows[0].Name)
	assert.Equal(t, `"a" b`, read[user](t, header+`1,"a" b,e,3`, rows.Options{Quotes: "none"}).rows[0].Name)
}

func TestABadRowCostsOnlyItself(t *testing.T) {
	t.Parallel()
	for row, want := range map[string]string{
		"9,X,x,old":                        `line 3, column 4 (age): "old" is not a number`,
		"9,X,x,":                           "line 3, column 4 (age): the value is empty",
		"Total,,,53":                       `line 3, column 1 (id): "Total" is not a number`,
		"9,X,x":                            "line 3: the row has 3 cells, and the header has 4",
		"9,X, Y,4,":                        "line 3: the row has 5 cells, and the header has 4",
		"9,\"X,x,3":                        "line 3, column 2 (full_name): a quote opens here and is never closed",
		"9,\"X\" Y,x,3":                    "line 3, column 2 (full_name): text follows the closing quote",
		"9,Zo\xeb,x,3":                     "line 3, column 2 (full_name): the text is not valid in this encoding",
		"9,X,\uFFFD,3":                     "line 3, column 3 (email): the text is not valid in this encoding",
		"9,X\x00,x,3":                      "line 3, column 2 (full_name): the text holds a NUL byte",
		"9,\"X\n\xeb\",x,3":                "line 3, column 2 (full_name): the text is not valid in this encoding",
		"9,\"X,x,3\n8,Y,y,4\n7,Z\",z,5":    "line 3, column 2 (full_name): a quote opens here and closes in line 5, but these lines look like rows",
		"9," + strings.Repeat("x", 70_000): "line 3: the record is longer than 200 bytes",
	} {
		got := read[user](t, header+"1,Ada,ada@example.org,36\r\n"+row+"\r\n2,\"Bo\",bo@example.org,17\n", rows.Options{Limit: 200})
		assert.Equal(t, []user{ada, bo}, got.rows, want)
		if assert.Len(t, got.bad, 1, want) {
			assert.Contains(t, got.bad[0], want)
		}
	}
}

func TestAStrayQuoteDoesNotSwallowRows(t *testing.T) {
	t.Parallel()
	many := strings.Repeat("2,Bo,bo@example.org,17\n", 5000)
	for want, limit := range map[string]int{"never closed": 0, "not closed before the record is longer than 1000 bytes": 1000} {
		got := read[user](t, header+"9,\"X,x,3\n"+many+"x,,,\n", rows.Options{Limit: limit})
		assert.Len(t, got.rows, 5000)
		require.Len(t, got.bad, 2)
		assert.Contains(t, got.bad[0], want)
		assert.Contains(t, got.bad[1], "line 5003,")
	}

	got := read[user](t, header+"9,\"X,x,3\n2,Bo,bo@example.org,17\n8,Y,y\",4\n", rows.Options{})
	assert.Contains(t, got.rows, bo)
	assert.Contains(t, got.bad[0], "closes in line 4, which gives a row of 3 cells")

	got = read[user](t, header+"9,\"X,x,3\n7,Z\",z,5\n", rows.Options{Quotes: "strict"})
	assert.Equal(t, []user{{9, "X,x,3\n7,Z", "z", 5}}, got.rows)
}

func TestAQuoteInEveryLineTakesLinearTime(t *testing.T) {
	t.Parallel()
	got := readFrom[user](strings.NewReader(header+strings.Repeat("x\",\"y\n", 20_000)), rows.Options{})
	assert.Len(t, got.bad, 20_000)
}

func TestAHeaderThatDoesNotFitStopsTheRead(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"id;full_name;email\n1;a;b\n" + header: `the header in line 1 has no column named "Age": it reads "id;full_name;email"`,
		"Users\nid,x\n":                        `the header in line 2 has no column named "full_name" or "email" or "Age"`,
		"1,Ada,ada@example.org,36\n":           "no header with the columns id, full_name, email, Age: line 1 reads",
		"id,full_name,email,age,AGE\n":         `columns 4 and 5 are both named "Age"`,
		"\n \n":                                "the file is empty",
		`{"id":1}`:                             "set input.format to jsonl",
		"PK\x03\x04\x14\x00":                   "save or unpack it as CSV",
		"i\x00d\x00,\x00":                      "set input.encoding to utf-16le or utf-16be",
		strings.Repeat("x", 300):               "line 1, where the header should be, is longer than 200 bytes",
	} {
		got := read[user](t, text, rows.Options{Limit: 200})
		assert.ErrorContains(t, got.err, want)
		assert.Empty(t, got.rows)
	}
}

func TestColumnsStandInForAHeader(t *testing.T) {
	t.Parallel()
	opts := rows.Options{Columns: []string{"id", "name", "skipped", "email", "age"}, Separator: ';'}
	assert.Equal(t, []user{ada}, read[user](t, "1;Ada;x;ada@example.org;36\n", opts).rows)
	assert.ErrorContains(t, read[user](t, "", rows.Options{Columns: []string{"id", "name", "age"}}).err, `input.columns lacks "email"`)
}

func TestTypesThatDoNotFitTheFormatAreRefused(t *testing.T) {
	t.Parallel()
	type twice struct{ UserID, User_id int } //nolint:revive // the clash is the point
	assert.ErrorContains(t, read[int](t, "", rows.Options{}).err, "read into a struct, not into int")
	assert.ErrorContains(t, read[user](t, "", rows.Options{Format: rows.Lines}).err, "read as strings")
	assert.ErrorContains(t, read[twice](t, "", rows.Options{}).err, "two fields named")
	assert.ErrorContains(t, read[struct{ C chan int }](t, "", rows.Options{}).err, "can't be text")
}

func TestPlainLinesAreKeptAsTheyAre(t *testing.T) {
	t.Parallel()
	got := read[string](t, " a \r\n\n\"b\nc\xff\nlast", rows.Options{Format: rows.Lines})
	assert.Equal(t, []string{" a ", "", `"b`, "last"}, got.rows)
	require.Len(t, got.bad, 1)
	assert.Contains(t, got.bad[0], "line 4: the text is not valid")
}

func TestReadingGoesOnAfterAPosition(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	text.WriteString(header)
	for i := range 5000 {
		fmt.Fprintf(&text, "%d,\"two\r\nlines\",e,3\r\n", i)
	}
	all := readFrom[user](strings.NewReader(text.String()), rows.Options{After: &rows.Position{}})
	at := all.positions[3999]

	rest := readFrom[user](strings.NewReader(text.String()), rows.Options{After: &at})
	assert.Equal(t, all.rows[4000:], rest.rows)
	assert.Equal(t, all.positions[4000:], rest.positions)

	for _, other := range []string{text.String()[:at.Offset-1], strings.Replace(text.String(), "\n2000,", "\n2001,", 1)} {
		changed := readFrom[user](strings.NewReader(other), rows.Options{After: &at})
		assert.ErrorIs(t, changed.err, rows.ErrChanged)
		assert.Empty(t, changed.rows)
		assert.ErrorIs(t, at.Verify(strings.NewReader(other)), rows.ErrChanged)
	}
}

func TestARowThatWasCaughtHalfWrittenIsReadAgain(t *testing.T) {
	t.Parallel()
	half := read[user](t, header+"1,Ada,ada@example.org,3", rows.Options{After: &rows.Position{}})
	after := rows.Options{After: &half.positions[0]}
	assert.Equal(t, []user{ada}, read[user](t, header+"1,Ada,ada@example.org,36\n", after).rows)
	assert.Empty(t, read[user](t, header+"1,Ada,ada@example.org,3\n", after).rows)
}
