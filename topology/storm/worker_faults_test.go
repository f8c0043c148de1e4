//go:build unix

package storm_test

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	stormenv "github.com/upspout/upspout/internal/testenv/storm"
)

func TestWorkersThatDieLoseNothingAndKeepEachKeysLastValue(t *testing.T) {
	t.Parallel()
	j, n := submitWithNotes(t, "faults", map[string]string{"storm.set.topology.subprocess.timeout.secs": "25"})
	n.requireApart(t, "a-versions", "b-pass")
	// flowing waits until the bolt's latest process has passed on enough that its death leaves a gap.
	flowing := func(starts int) int {
		pid := n.await(t, "b-pass.pid", starts)[starts-1]
		n.await(t, "a-versions.acks", len(n.read("a-versions.acks"))+1000)
		return pid
	}

	first := flowing(1)
	workers := j.Workers()
	at := slices.IndexFunc(workers, func(w stormenv.Worker) bool { return slices.Contains(w.Children, first) })
	require.NoError(t, syscall.Kill(workers[at].JVM, syscall.SIGKILL))
	eventually(t, "the killed JVM's Go process has gone", func() bool { return !stormenv.Alive(first) })
	assert.Equal(t, []int{first}, n.read("stopped"), "its stop hooks have run")

	second := flowing(2)
	require.NoError(t, syscall.Kill(second, syscall.SIGSTOP))
	eventually(t, "the silent Go process has gone", func() bool { return !stormenv.Alive(second) })
	assert.Contains(t, j.Errors(), "the Go process was silent for 25 s")

	flowing(3)
	require.NoError(t, n.add("enough", 1))
	total := n.awaitAcks(t, "a-versions")
	written, last := n.read("written"), map[int]int{}
	for _, version := range written {
		last[version%keys] = version
	}
	for key := range keys {
		assert.Equal(t, total-keys+key, last[key])
	}
	slices.Sort(written)
	assert.Len(t, slices.Compact(written), total)
	assert.True(t, strings.Contains(j.Log(), "replaying"), "the faults lost nothing, so they tested nothing")
}
