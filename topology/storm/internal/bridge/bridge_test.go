package bridge_test

import (
	"bytes"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/upspout/upspout/internal/testenv"
	"github.com/upspout/upspout/internal/testenv/storm"
	"github.com/upspout/upspout/topology/storm/internal/bridge"
)

var update = flag.Bool("update", false, "write Bridge.class")

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestTheClassIsItsSourceCompiled(t *testing.T) {
	t.Parallel()
	home, err := storm.Home()
	if err != nil {
		testenv.Missing(t, "Storm", "run .ci/install-storm")
	}
	// Another release of the compiler may give other bytes.
	if version, _ := exec.Command("javac", "-version").Output(); !strings.HasPrefix(string(version), "javac 17") {
		testenv.Missing(t, "javac 17", "install openjdk-17-jdk-headless")
	}
	out := t.TempDir()
	output, err := exec.Command("javac", "--release", "17", "-proc:none", "-d", out,
		"-cp", filepath.Join(home, "lib-worker", "*"), "Bridge.java").CombinedOutput()
	require.NoError(t, err, "%s", output)
	classes, err := filepath.Glob(filepath.Join(out, "*", "*"))
	require.NoError(t, err)
	require.Equal(t, []string{filepath.Join(out, bridge.ClassEntry)}, classes)
	class, err := os.ReadFile(classes[0])
	require.NoError(t, err)
	if *update {
		require.NoError(t, os.WriteFile("Bridge.class", class, 0o644))
		return
	}
	require.True(t, string(class) == bridge.Class, "Bridge.class is stale: run go generate")
}

func TestFramesAreReadAsWritten(t *testing.T) {
	t.Parallel()
	sent := bridge.Frame{Kind: bridge.Batch, Task: 3, Peer: -1, ID: 1 << 63, Anchors: []uint64{7, 8}, Payload: []byte("data")}
	wire := sent.Append(nil)
	var got bridge.Frame
	r := bytes.NewReader(wire)
	require.NoError(t, got.Read(r))
	assert.Equal(t, sent, got)
	require.ErrorIs(t, got.Read(r), io.EOF)
	for cut := 1; cut < len(wire); cut++ {
		require.ErrorIs(t, got.Read(bytes.NewReader(wire[:cut])), io.ErrUnexpectedEOF)
	}
	require.ErrorContains(t, got.Read(strings.NewReader(strings.Repeat("text", 10))), "above the limit")
}

func TestOnlyBoltsHearFromDownstream(t *testing.T) {
	t.Parallel()
	wirings := bridge.Wire([]bridge.Component{{Name: "a"}, {Name: "b", Inputs: []string{"a", "a"}}, {Name: "c", Inputs: []string{"b"}}})
	assert.Empty(t, wirings["a"].Inputs)
	assert.Equal(t, map[bridge.Subscription]bool{{"a", "batches"}: true, {"a", "signals"}: true, {"c", "signals"}: true}, wirings["b"].Inputs)
	assert.Equal(t, map[bridge.Subscription]bool{{"b", "batches"}: true, {"b", "signals"}: true}, wirings["c"].Inputs)
}

func TestSettingsThatBreakDeliveryAreRefused(t *testing.T) {
	t.Parallel()
	require.NoError(t, bridge.Check(bridge.Defaults()))
	require.NoError(t, bridge.Check(map[string]any{"topology.acker.executors": 2.0, bridge.MessageTimeout: int64(3)}))
	for _, setting := range []string{
		"topology.acker.executors=0", "topology.enable.message.timeouts=false", "topology.message.timeout.secs=1",
		"topology.producer.batch.size=100", "topology.transfer.batch.size=2", "topology.max.spout.pending=1000",
		"topology.executor.receive.buffer.size=64",
	} {
		assert.ErrorContains(t, bridge.Check(bridge.Settings([]byte("a=1\n"+setting+"\n"))), setting+" is refused: ")
	}
}

func TestAProgramKnowsThatItIsAWorker(t *testing.T) {
	t.Parallel()
	launch, ok := bridge.Launched([]string{"--storm-worker", "/code", "6700"})
	assert.True(t, ok)
	assert.Equal(t, bridge.Launch{Resources: "/code", Slot: 6700}, launch)
	_, ok = bridge.Launched([]string{"storm", "kill", "6700"})
	assert.False(t, ok)
}
