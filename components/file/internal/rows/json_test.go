package rows_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/components/file/internal/rows"
)

var jsonLines = rows.Options{Format: rows.JSONLines}

func TestJSONKeysMatchAsColumnsDo(t *testing.T) {
	t.Parallel()
	for _, line := range []string{
		`{"id":1,"full_name":"Ada","email":"ada@example.org","age":36}`,
		` { "AGE" : 36.0 , "Email":"ada@example.org", "fullName":"\u0041da", "id":"1" } `,
		`{"name":"x","id":1,"more":{"a":["}",1]},"full_name":"Ada","email":"ada@example.org","age":3.6e1,"Name":"y"}`,
	} {
		got := read[user](t, "\n"+line+"\r\n \n", jsonLines)
		assert.Empty(t, got.bad, line)
		assert.Equal(t, []user{ada}, got.rows, line)
	}
}

func TestABadJSONLineCostsOnlyItself(t *testing.T) {
	t.Parallel()
	const good = `{"id":1,"full_name":"Ada","email":"ada@example.org","age":36}` + "\n"
	for line, want := range map[string]string{
		`{"id":1,"full_name":"A","email":"e"}`: `line 2: the key "Age" is missing`,
		`{"age":null}`:                         `line 2, key "age": the value is empty`,
		`{"age":1.5}`:                          `key "age": "1.5" is not a whole number`,
		`{"age":[1]}`:                          `key "age": "[1]" is not the JSON of a int`,
		`{"age":1,"Age":2}`:                    "appears twice",
		`{"age":1,}`:                           "line 2, column 10: invalid JSON",
		`{"age":01}`:                           "column 8: invalid JSON",
		`{"age":1},`:                           "text follows the object",
		`{"email":"\ud83d"}`:                   "half of a surrogate pair",
		"{\"email\":\"\xff\"}":                 "not valid in this encoding",
		`// note`:                              "not a JSON object",
	} {
		got := read[user](t, good+line+"\n"+good, jsonLines)
		assert.Equal(t, []user{ada, ada}, got.rows, line)
		if assert.Len(t, got.bad, 1, line) {
			assert.Contains(t, got.bad[0], want)
		}
	}
	assert.ErrorContains(t, read[user](t, "[\n"+good+"]", jsonLines).err, "one JSON array")
}

func TestWhatEncodingJSONWritesIsReadBack(t *testing.T) {
	t.Parallel()
	type event struct {
		At    time.Time
		Took  time.Duration
		Blank *string
		Data  []byte
		Raw   json.RawMessage
		Inner struct{ Tags map[string]int }
		Count int64 `json:"n,string"`
		Gone  int   `json:",omitempty"`
	}
	want := event{At: time.Date(2024, 1, 2, 3, 4, 5, 6, time.UTC), Took: time.Second, Blank: new(""), Data: []byte{0, 255}, Raw: []byte(`[1]`), Count: 1<<53 + 1}
	want.Inner.Tags = map[string]int{"<😀>": 1}
	line, err := json.Marshal(want)
	require.NoError(t, err)
	assert.Equal(t, []event{want}, read[event](t, string(line), jsonLines).rows)
	assert.Equal(t, []map[string]int{{"a": 1}, {"b": 2}}, read[map[string]int](t, "{\"a\":1}\n{\"b\":2}", jsonLines).rows)
}
