package task

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

type panicsInMarshal struct{ N int }

func (panicsInMarshal) MarshalJSON() ([]byte, error) { panic("no") }

func TestOnlyAPayloadThatReadsBackWholeIsReplayable(t *testing.T) {
	t.Parallel()
	type hidden struct{ secret string }
	type loop struct{ Next *loop }
	cycle := new(loop)
	cycle.Next = cycle

	for _, whole := range []payload{
		payloadOf("a\x00b"),
		payloadOf(int64(9007199254740993)),
		payloadOf(struct{ At time.Time }{time.Now()}),
		payloadOf(&struct{ Tags []string }{[]string{}}),
	} {
		require.True(t, whole.replayable, whole.text)
		require.NotContains(t, whole.text, "\x00")
	}
	for text, dump := range map[string]payload{
		"NaN":       payloadOf(struct{ X float64 }{math.NaN()}),
		"kept":      payloadOf(hidden{"kept"}),
		`"caf\xe9"`: payloadOf([]string{"caf\xe9"}),
		"int(7)":    payloadOf(map[string]any{"n": 7}),
		"CYCLIC":    payloadOf(cycle),
		"N:5":       payloadOf(panicsInMarshal{5}),
	} {
		require.False(t, dump.replayable, dump.text)
		require.Contains(t, dump.text, text)
	}
}
