package jobs_test

import (
	"context"
	"os/exec"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/components/jobs"
	"github.com/upspout/upspout/components/jobs/election"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/di/config"
	"github.com/upspout/upspout/internal/testenv/zookeeper"
)

// counted is a real elector that counts who leads.
type counted struct {
	jobs.Elector
	leaders *atomic.Int32
}

func (c counted) Campaign(ctx context.Context, name string, lead func(context.Context) error) error {
	return c.Elector.Campaign(ctx, name, func(term context.Context) error {
		c.leaders.Add(1)
		defer c.leaders.Add(-1)
		return lead(term)
	})
}

// candidate is a node with a ZooKeeper session of its own.
func candidate(t *testing.T, servers string, timeout time.Duration, leaders *atomic.Int32) node {
	var elector jobs.Elector
	container, err := di.New(di.Spec{
		Modules: []*di.Module{election.Module},
		Options: []di.Option{di.Service("elector", func(e jobs.Elector) { elector = e })},
		Config:  config.Map(map[string]string{"zookeeper.servers": servers, "zookeeper.session-timeout": timeout.String()}),
	})
	require.NoError(t, err)
	require.NoError(t, container.Boot(t.Context()))
	t.Cleanup(func() { assert.NoError(t, container.Stop(context.Background())) })
	return node{options: []di.Option{di.Provide(func() jobs.Elector { return counted{elector, leaders} })}}
}

func (c *cluster) awaitAnotherRun() {
	c.t.Helper()
	c.awaitRow("SELECT 1 FROM upspout_job_runs WHERE stage = 'succeeded' AND id > $1", c.ints("SELECT coalesce(max(id), 0) FROM upspout_job_runs")[0])
}

func TestJobsFireAgainUnderOneLeaderAfterEachOutageOfZooKeeper(t *testing.T) {
	t.Parallel()
	const timeout = 500 * time.Millisecond
	server := zookeeper.Start(t)
	c := newCluster(t, onPostgres(t), idle.as(jobs.Config{Cron: everySecond, Missed: jobs.RunAll, History: 1000}))
	var leaders atomic.Int32
	for range 3 {
		c.start(candidate(t, server.Addr, timeout, &leaders))
	}
	c.awaitAnotherRun()
	for range 5 {
		server.Stop()
		await(t, func() bool { return leaders.Load() == 0 })
		before := len(c.history())
		time.Sleep(3 * timeout)
		require.LessOrEqual(t, len(c.history()), before+1, "only a commit that was under way may follow")
		require.NoError(t, server.Restart())
		c.awaitAnotherRun()
		await(t, func() bool { return leaders.Load() == 1 })
	}
	expectOneRunASecond(t, c.history())
}

func TestALeaderThatIsCutOffStepsDownAndAnotherFires(t *testing.T) {
	t.Parallel()
	addr, root := zookeeper.Addr(t), zookeeper.Root()
	proxy := zookeeper.NewProxy(t, addr)
	c := newCluster(t, onPostgres(t), idle.as(jobs.Config{Cron: everySecond}))
	var first, second atomic.Int32
	lost := proxy.LoseReply("candidate-", 1)
	c.start(candidate(t, proxy.Addr+root, time.Second, &first))
	<-lost
	c.awaitAnotherRun() // although the reply to its create was lost
	c.start(candidate(t, addr+root, time.Second, &second))
	proxy.Cut()
	defer proxy.Heal()
	await(t, func() bool { return first.Load() == 0 && second.Load() == 1 })
	c.awaitAnotherRun()
}

func TestProgramsWithDatabasesOfTheirOwnEachHaveALeader(t *testing.T) {
	t.Parallel()
	servers := zookeeper.Addr(t) + zookeeper.Root()
	for range 2 {
		c := newCluster(t, onPostgres(t), idle.as(jobs.Config{Cron: everySecond}))
		c.start(candidate(t, servers, 10*time.Second, new(atomic.Int32)))
		c.awaitAnotherRun()
	}
}

func TestJobsAloneDoNotLinkZooKeeper(t *testing.T) {
	t.Parallel()
	packages, err := exec.Command("go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	require.NotContains(t, string(packages), "zookeeper")
	require.Contains(t, string(packages), "time/tzdata")
}
