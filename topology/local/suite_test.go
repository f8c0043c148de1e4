package local_test

import (
	"fmt"
	"maps"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"go.uber.org/zap"

	"github.com/upspout/upspout/internal/enginetest"
	"github.com/upspout/upspout/topology/local"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type suiteEngine struct{ *local.Cluster }

func (e suiteEngine) Health() string { return fmt.Sprint(e.Cluster.Health()) }

func (e suiteEngine) Stop(t *testing.T) { require.NoError(t, e.Close()) }

func TestEngineSuite(t *testing.T) {
	t.Parallel()
	for name, keys := range map[string]map[string]string{"defaults": {}, "tiny queues": {"engine.queue-size": "16"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			maps.Copy(keys, enginetest.Config(dir))
			cluster, err := local.NewCluster(local.Config(keys), local.Logger(zap.NewNop()))
			require.NoError(t, err)
			require.NoError(t, cluster.Submit(t.Context(), enginetest.Topology("suite")))
			enginetest.Run(t, dir, suiteEngine{cluster})
		})
	}
}
