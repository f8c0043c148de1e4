//go:build unix

package jobs_test

import (
	"io"
	"log"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/components/jobs"
	"github.com/upspout/upspout/internal/testenv/crash"
	"github.com/upspout/upspout/internal/testenv/zookeeper"
)

// processes are three real nodes.
type processes struct {
	*cluster
	args  []string
	nodes [3]*crash.Process
	zk    *zk.Conn
	root  string
}

func startProcesses(t *testing.T) *processes {
	database, addr := onPostgres(t), zookeeper.Addr(t)
	p := &processes{cluster: newCluster(t, database, addNodeJobs), root: zookeeper.Root()}
	p.exec(nodeTables)
	var err error
	p.zk, _, err = zk.Connect([]string{addr}, 10*time.Second, zk.WithLogger(log.New(io.Discard, "", 0)))
	require.NoError(t, err)
	t.Cleanup(p.zk.Close)
	p.args = []string{
		"--database.url", database.URL, "--zookeeper.servers", addr + p.root, "--boot.timeout", "3m",
		"--zookeeper.session-timeout", "1s", "--jobs.lease", "1s", "--jobs.poll", "100ms",
	}
	for i := range p.nodes {
		p.nodes[i] = crash.Start(t, p.args)
	}
	return p
}

// nodeOf returns the index of the node whose pid ends text, or -1.
func (p *processes) nodeOf(text string) int {
	pid := text[strings.LastIndexAny(text, " :")+1:]
	return slices.IndexFunc(p.nodes[:], func(n *crash.Process) bool { return strconv.Itoa(n.OS().Pid) == pid })
}

// leader returns -1 unless the candidates are exactly the three nodes.
func (p *processes) leader() int {
	elections, _, err := p.zk.Children(p.root + "/upspout/jobs")
	if err != nil || len(elections) != 1 {
		return -1
	}
	dir := p.root + "/upspout/jobs/" + elections[0]
	names, _, _ := p.zk.Children(dir)
	slices.SortFunc(names, func(a, b string) int { return strings.Compare(a[len(a)-10:], b[len(b)-10:]) })
	var queue []int
	for _, name := range names {
		who, _, _ := p.zk.Get(dir + "/" + name)
		queue = append(queue, p.nodeOf(string(who)))
	}
	if !slices.Equal(slices.Sorted(slices.Values(queue)), []int{0, 1, 2}) {
		return -1
	}
	return queue[0]
}

// halfway waits for a run to reach the gate.
func (p *processes) halfway(after int64) (run jobs.Run) {
	await(p.t, func() bool {
		if runs := p.history(); len(runs) > 0 {
			run = runs[0]
		}
		return run.ID > after && run.Done > 0
	})
	return run
}

// strike kills or pauses a node, and returns what brings it back.
func (p *processes) strike(i int, kill bool) (revive func()) {
	if kill {
		p.nodes[i].Kill()
		return func() { p.nodes[i] = crash.Start(p.t, p.args) }
	}
	require.NoError(p.t, p.nodes[i].OS().Signal(syscall.SIGSTOP))
	return func() { require.NoError(p.t, p.nodes[i].OS().Signal(syscall.SIGCONT)) }
}

func TestKillingAndPausingNodesLeavesEachRunAndEachEffectOnce(t *testing.T) {
	t.Parallel()
	p, random := startProcesses(t), rand.New(rand.NewPCG(8, 8))

	var run jobs.Run
	await(t, func() bool { // all three execute slices of one run
		run = p.halfway(run.ID)
		p.exec("UPDATE example_gate SET run = $1", run.ID)
		return len(p.ints("SELECT run FROM example_effects GROUP BY run HAVING count(DISTINCT pid) = 3")) > 0
	})

	for round := range crash.Rounds {
		run = p.halfway(run.ID)
		var leader int
		await(t, func() bool { leader = p.leader(); return leader >= 0 })
		worker := p.nodeOf(run.Node) // which drives the run
		if worker < 0 || worker == leader {
			worker = (leader + 1 + random.IntN(2)) % 3
		}
		open := func() { p.exec("UPDATE example_gate SET run = $1", run.ID) }
		if round%5 < 3 { // in full flow, rather than in the middle of slices
			open()
			time.Sleep(time.Duration(random.IntN(40)) * time.Millisecond)
		}
		reviveLeader, reviveWorker := p.strike(leader, round%2 == 0), p.strike(worker, round%4 < 2)
		open()
		// The one that is left ends the run alone, and fires the next, before the others are back.
		expectSuccess(t, p.wait(run), nodeSlices)
		p.halfway(run.ID)
		reviveLeader()
		reviveWorker()
	}

	p.exec("UPDATE example_gate SET run = 1e9")
	for _, id := range []string{"job", "stream"} {
		_, err := p.Pause(t.Context(), id)
		require.NoError(t, err)
	}
	await(t, func() bool { return len(p.ints("SELECT 1 FROM upspout_queue")) == 0 && p.leader() >= 0 })
	runs := p.history()
	require.Greater(t, len(runs), crash.Rounds)
	expectOneRunASecond(t, runs)
	require.Empty(t, p.ints(`SELECT id FROM upspout_job_runs r WHERE stage <> 'succeeded' OR done <> $1
		OR ARRAY(SELECT item FROM example_effects WHERE run = r.id ORDER BY item) <> ARRAY(SELECT generate_series(0, $1::int - 1))`, nodeSlices))
	const sumOfSquares = (nodeSlices - 1) * nodeSlices * (2*nodeSlices - 1) / 6
	require.Equal(t, slices.Repeat([]int{sumOfSquares}, len(runs)), p.ints("SELECT sum FROM example_sums"))
	require.Equal(t, []int{len(runs)}, p.ints("SELECT count(DISTINCT run) FROM example_sums"))
	require.NotEmpty(t, p.ints("SELECT id FROM upspout_job_runs WHERE job = 'stream' AND claim > 1"), "a stream was taken over")
}
