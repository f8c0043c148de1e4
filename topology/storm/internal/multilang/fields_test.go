package multilang

import (
	"encoding/json"
	"math"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type stamped struct{ At time.Time }

type reading struct {
	stamped
	Sensor int64 `json:"id"`
	Value  float64
	Note   *string
	Cached int `json:"-"`
}

func values(t *testing.T, array string) (raw []json.RawMessage) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(array), &raw))
	return raw
}

func TestFieldsAreMatchedByNameInAnyOrderAndCase(t *testing.T) {
	t.Parallel()
	in, err := inputShape(reflect.TypeFor[*reading](), []string{"value", "extra", "ID", "note", "at"})
	require.NoError(t, err)
	out, err := outputShape(reflect.TypeFor[*reading](), []string{"at", "id", "value"})
	require.NoError(t, err)

	var r *reading
	require.NoError(t, in.decode(values(t, `[3, "ignored", 9007199254740993, null, "2026-01-02T03:04:05.000000006Z"]`), &r))
	encoded, err := out.encode(&r)

	require.NoError(t, err)
	assert.Equal(t, `["2026-01-02T03:04:05.000000006Z",9007199254740993,3.0]`, string(encoded))
}

func TestAStreamThatDoesNotFitIsRefused(t *testing.T) {
	t.Parallel()
	_, err := inputShape(reflect.TypeFor[reading](), []string{"id", "note", "at"})
	require.ErrorContains(t, err, `needs the fields ["Value"]`)
	_, err = outputShape(reflect.TypeFor[reading](), []string{"id", "valeu"})
	require.ErrorContains(t, err, `the field "valeu" is declared`)
	_, err = inputShape(reflect.TypeFor[string](), []string{"word", "count"})
	require.ErrorContains(t, err, "must have one field")
}

func TestAValueThatDoesNotFitIsAnErrorAndNeverZero(t *testing.T) {
	t.Parallel()
	s, err := inputShape(reflect.TypeFor[int8](), []string{"n"})
	require.NoError(t, err)
	for _, tuple := range []string{`[null]`, `["1"]`, `[1.5]`, `[300]`, `[]`, `[1, 2]`} {
		require.Error(t, s.decode(values(t, tuple), new(int8)), tuple)
	}
	_, err = s.encode(new(math.NaN()))
	assert.ErrorContains(t, err, "NaN")
}

func TestOnSeveralWorkersWhatStormCannotSerializeMustBeRegistered(t *testing.T) {
	t.Parallel()
	type order struct {
		ID    int64
		Lines []struct{ Price float64 }
	}
	check := func(conf string, fields ...string) error {
		var s setup
		require.NoError(t, json.Unmarshal([]byte(`{"conf": {`+conf+`}}`), &s))
		output, err := outputShape(reflect.TypeFor[order](), fields)
		require.NoError(t, err)
		return s.checkKryo(reflect.TypeFor[order](), output)
	}

	assert.NoError(t, check(`"topology.workers": 1`, "lines"))
	assert.NoError(t, check(`"topology.workers": 2`, "id"))
	assert.ErrorContains(t, check(`"topology.workers": 2, "topology.kryo.register": {"`+listClass+`": null}`, "lines"),
		"["+longFloatClass+" "+mapClass+"]")
}
