package storm_test

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/internal/enginetest"
)

func TestTheEngineSuitePassesOnTwoWorkers(t *testing.T) {
	t.Parallel()
	dir := workerDir(t)
	settings := enginetest.Config(dir)
	settings["storm.workers"] = "2"
	j := submit(t, "suite", settings)
	enginetest.Run(t, dir, &clusterEngine{job: j})
	require.NotContains(t, j.Log(), "DATA RACE")
}

type clusterEngine struct {
	mu  sync.Mutex
	job *job
}

func (e *clusterEngine) Health() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.job.Errors()
}

// Stop gives the drain, which takes two seconds, time for a busy machine: Storm waits it out in full.
func (e *clusterEngine) Stop(t *testing.T) {
	require.NoError(t, e.job.Nimbus.Kill(t.Context(), e.job.Name, 30*time.Second))
	eventually(t, "the workers have stopped", func() bool { return len(e.job.Workers()) == 0 })
}
