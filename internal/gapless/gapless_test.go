package gapless_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/upspout/upspout/internal/gapless"
)

func TestAPositionPassesOnceAllBeforeItIsAcked(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		var (
			tracker       gapless.Tracker[int]
			open          []uint64 // in order
			added         int
			marks, passed []int
		)
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				n := rapid.IntRange(0, 150).Draw(t, "n")
				require.EqualValues(t, added, tracker.Add(n, added+n))
				for range n {
					open = append(open, uint64(added))
					added++
				}
				marks = append(marks, added)
			},
			"ack": func(t *rapid.T) {
				from := rapid.IntRange(0, len(open)).Draw(t, "from")
				to := rapid.IntRange(from, len(open)).Draw(t, "to")
				for _, number := range slices.Backward(open[from:to]) {
					tracker.Ack(number)
				}
				open = slices.Delete(open, from, to)
			},
			"ack what was never added": func(*rapid.T) { tracker.Ack(uint64(added)) },
			"": func(t *rapid.T) {
				tracker.Advance(func(position int) { passed = append(passed, position) })
				var want []int
				for _, mark := range marks {
					if len(open) == 0 || uint64(mark) <= open[0] {
						want = append(want, mark)
					}
				}
				require.Equal(t, want, passed)
				require.Equal(t, len(open) == 0, tracker.Settled())
			},
		})
	})
}
