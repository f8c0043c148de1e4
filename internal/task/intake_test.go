package task

import (
	"testing"

	"github.com/stretchr/testify/require"
)

type wanting int

func (w wanting) size() int                   { return int(w) }
func (wanting) send([]int, []uint32, *origin) {}

func TestASelectionWantsAsManyTuplesAsYieldABatch(t *testing.T) {
	t.Parallel()
	oneIn := 100
	s := &selection[int, int]{next: wanting(10), f: func(n int) (int, bool) { return n, n%oneIn == 0 }}
	items, tags := make([]int, 10_000), make([]uint32, 10_000)
	for i := range items {
		items[i] = i
	}
	require.Equal(t, 10, s.size())

	s.send(items, tags, nil)
	require.InDelta(t, 1000, s.size(), 20)

	oneIn = 1
	for range 50 {
		s.send(items, tags, nil)
	}
	require.Equal(t, 10, s.size())
}
