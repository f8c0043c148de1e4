package storm_test

import (
	"bytes"
	"crypto/tls"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	stormenv "github.com/upspout/upspout/internal/testenv/storm"
	"github.com/upspout/upspout/topology/storm/internal/nimbus"
)

// The test runs alone, since a second Nimbus copies every topology that is submitted while it lives.
func TestTheClientFollowsTheLeaderPastADeadSeedAndAStandby(t *testing.T) {
	stop, err := cluster(t).StartStandby(t.Context())
	require.NoError(t, err)
	defer stop()

	client, err := nimbus.Dial(t.Context(), []string{"127.0.0.1:1", stormenv.Standby}, nil)
	require.NoError(t, err)
	defer client.Close()

	assert.Equal(t, stormenv.Nimbus, client.Addr())
}

func TestNimbusGivesItsReasonForARefusal(t *testing.T) {
	t.Parallel()
	client := dial(t)
	jar, err := client.Upload(t.Context(), bytes.NewReader(make([]byte, 2<<20)))
	require.NoError(t, err)

	err = client.Submit(t.Context(), nimbus.Submission{Name: "refused", Jar: jar, Topology: nimbus.Topology{
		Bolts: map[string]nimbus.Component{"orphan": {
			Java:   &nimbus.JavaObject{Class: "Orphan"},
			Inputs: map[nimbus.StreamID]nimbus.Grouping{{Component: "nobody", Stream: "default"}: nimbus.Direct()},
		}},
	}})

	require.ErrorIs(t, err, nimbus.ErrInvalid)
	assert.ErrorContains(t, err, "nobody")
	assert.ErrorIs(t, client.Activate(t.Context(), "refused"), nimbus.ErrNotAlive)
}

func TestEachSeedIsNamedWhenNoneAnswers(t *testing.T) {
	t.Parallel()
	cluster(t)

	_, err := nimbus.Dial(t.Context(), []string{"127.0.0.1:1", stormenv.NimbusTLS}, nil)
	assert.ErrorContains(t, err, "nimbus at 127.0.0.1:1: dial tcp")
	assert.ErrorContains(t, err, "do both sides agree on TLS")

	_, err = nimbus.Dial(t.Context(), []string{stormenv.NimbusTLS}, &tls.Config{})
	assert.ErrorContains(t, err, "certificate")
}
