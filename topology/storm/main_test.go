package storm_test

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	stormenv "github.com/upspout/upspout/internal/testenv/storm"
	"github.com/upspout/upspout/topology/storm"
	"github.com/upspout/upspout/topology/storm/internal/nimbus"
)

// patience bounds every wait. Only a failing test takes this long.
const patience = 4 * time.Minute

var shared *stormenv.Shared

// TestMain is also the main of the workers that run this package's own topologies: see programs.
func TestMain(m *testing.M) {
	if worker, err := storm.Engine().Launched(os.Args[1:]); worker != nil || err != nil {
		if err == nil {
			err = runWorker(worker)
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	shared = stormenv.NewShared(stormenv.Options{TLS: true})
	os.Unsetenv("UPSPOUT_TEST_DATABASE_URL") // no outside server can be reached from the cluster's network
	goleak.VerifyTestMain(m)
}

func cluster(t *testing.T) *stormenv.Cluster {
	t.Helper()
	return shared.Cluster(t)
}

// dial returns a client that stays usable during the test's clean-up.
func dial(t *testing.T) *nimbus.Client {
	t.Helper()
	cluster(t)
	client, err := nimbus.Dial(context.Background(), []string{stormenv.Nimbus}, nil)
	require.NoError(t, err)
	t.Cleanup(func() { client.Close() })
	return client
}

// eventually polls on the test's own goroutine, so that condition may use require.
func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(100 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "gave up waiting until %s", what)
	}
}
