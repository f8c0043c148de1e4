package jobs

import (
	"embed"
	"time"

	"go.uber.org/zap"

	"github.com/upspout/upspout/components/internal/queuespout"
	"github.com/upspout/upspout/deadletter"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/ops"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/repository/queue"
	"github.com/upspout/upspout/topology"
)

//go:embed migrations
var migrations embed.FS

// Module provides the [*Control], the tables, the command "jobs", the admin routes and the health check "jobs".
// Adding a job imports it.
var Module = di.NewModule("jobs",
	di.Import(queue.Module),
	repository.Migrations("jobs", migrations),
	di.Config("jobs", settings{Lease: 10 * time.Second, Poll: time.Second}),
	di.Provide(newControl),
	di.Provide(func(c *Control) ops.Check { return ops.Check{Name: "jobs", Run: c.check} }, di.Member(0)),
	route("GET /api/jobs", serveList),
	route("GET /api/jobs/{id}/history", serveHistory),
	route("POST /api/jobs/{id}/pause", servePause),
	route("POST /api/jobs/{id}/resume", serveResume),
	route("POST /api/jobs/{id}/run", serveRun),
	di.Attach(ops.Command(newCommand)),
)

// triggerNode names the one spout of a topology that fires all its jobs.
const triggerNode = "job-triggers"

// add gives a job its components, with a task of each for each of the topology's workers:
//
//	ID-runs                          takes a run from its queue, slices it, and sees it to its end
//	ID-slices -> ID -> ID-results    takes slices from theirs, executes them, and records what came of them
func add[J any](t *topology.Topology, d definition, constructor any, erase func(J) work) {
	d.Config, d.topology = d.withDefaults(), t.Name()
	id, graph := d.id, task.GraphOf(t)
	module := di.NewModule("job "+id, di.Import(Module),
		di.Config(id, d, di.Member(0)),
		di.Service("job "+id, func() {}), // so that a second job with this id is a wiring fault
	)
	instance := []di.Option{di.Provide(constructor, di.PerTask()), di.Provide(erase, di.PerTask())}

	if graph.Node(triggerNode) == nil {
		topology.AddSpout[*trigger](t, triggerNode, newTrigger).Executors(topology.PerWorker)
	}
	topology.AddSpout[*driver](t, id+"-runs", func(c *Control, w work, log *zap.Logger) *driver {
		return &driver{job: c.byID[id], slice: w.slice, log: log}
	}).Executors(topology.PerWorker).With(di.Import(module)).With(instance...)

	slices := topology.AddSpout[topology.Spout[leased]](t, id+"-slices", func(c *Control) (topology.Spout[leased], error) {
		j := c.byID[id]
		options := queue.Options{Lease: j.Lease, Poll: j.Poll, MinLeased: j.Concurrency}
		return queuespout.New(j.db, j.slicesQueue(), options, queuespout.Whole[slice])
	}).Executors(topology.PerWorker)

	outcomes := topology.AddBolt[*executor](t, id, func(c *Control, w work) *executor {
		return &executor{job: c.byID[id], work: w}
	}).Executors(topology.PerWorker).With(instance...).From(topology.LocalOrShuffle(slices))

	topology.AddSink[recorder](t, id+"-results", func(c *Control, letters di.Optional[deadletter.Store]) recorder {
		store, _ := letters.Get()
		return newRecorder(c.byID[id], store)
	}).Executors(topology.PerWorker).From(topology.LocalOrShuffle(outcomes))
}
