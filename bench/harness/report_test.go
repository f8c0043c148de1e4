package harness_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/bench/harness"
)

func TestReportSaysWhichTargetsAreMissed(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	r := harness.NewReport(&out, "")
	r.Ratio("fast", "/s", 30_120_000, 10_000_000, harness.AtLeast(3))
	r.Ratio("slow", "/s", 20_000, 10_000, harness.AtLeast(3))
	r.Figure("late", "ms", 2.5, harness.AtMost(2))
	r.Figure("plain", "ms", 0.01234, harness.Target{})
	require.Equal(t, []string{
		"| fast | 30.1 M /s | 10 M /s | 3.01x | ≥ 3x | met |",
		"| slow | 20 k /s | 10 k /s | 2x | ≥ 3x | MISSED |",
		"| late | 2.5 ms |  |  | ≤ 2 ms | MISSED |",
		"| plain | 0.0123 ms |  |  |  |  |",
		"",
	}, strings.Split(out.String(), "\n")[2:])
	require.Equal(t, 2, r.Missed())
}
