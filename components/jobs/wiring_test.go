package jobs_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/components/jobs"
	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/internal/wiring"
	"github.com/upspout/upspout/topology"
)

func check(p program) error {
	_, err := task.NewRuntime(wiring.Spec{}, task.GraphOf(topologyOf(p)))
	return err
}

func TestFaultsAreFoundBeforeAnythingRuns(t *testing.T) {
	t.Parallel()
	type hidden struct{ id int }
	type loose struct{ Values map[string]any }
	type missing struct{}
	for want, p := range map[string]program{
		"hidden.id is unexported":      distributed[[]hidden]{slice: listOf([]hidden{{id: 1}})}.as(jobs.Config{}),
		"loose.Values is an interface": distributed[*loose]{}.as(jobs.Config{}),
		"is a chan":                    distributed[chan int]{}.as(jobs.Config{}),
		`write "0 0 * * * ?"`:          idle.as(jobs.Config{Cron: "0 0 * * * *"}),
		"unknown time zone":            idle.as(jobs.Config{Zone: "Local"}),
		"job.concurrency":              idle.as(jobs.Config{Concurrency: -1}),
		"needs jobs_test.missing": func(t *topology.Topology) {
			jobs.AddSimple[simple](t, "job", func(missing) simple { return idle }, jobs.Config{})
		},
		"needs jobs_test.simple": func(t *topology.Topology) {
			jobs.AddSimple[simple](t, "job", func() missing { return missing{} }, jobs.Config{})
		},
		"can't have that name": func(t *topology.Topology) {
			jobs.AddSimple[simple](t, "a b", func() simple { return idle }, jobs.Config{})
		},
	} {
		assert.ErrorContains(t, check(p), want)
	}
}

func TestTwoTopologiesCannotShareAJobsID(t *testing.T) {
	t.Parallel()
	other := topology.New("other")
	jobs.AddSimple[simple](other, "job", func() simple { return idle }, jobs.Config{})
	_, err := task.NewRuntime(wiring.Spec{}, task.GraphOf(topologyOf(idle.as(jobs.Config{}))), task.GraphOf(other))
	require.ErrorContains(t, err, `"job job"`)
}

func TestTypesThatJSONKeepsWholeAreAccepted(t *testing.T) {
	t.Parallel()
	type embedded struct{ ID int }
	type tree struct {
		embedded
		At       time.Time
		Raw      json.RawMessage
		Children map[string]*tree
		Cache    func() `json:"-"`
	}
	require.NoError(t, check(distributed[tree]{}.as(jobs.Config{})))
}

func TestATopologyOfSeveralWorkersRunsInOneProcess(t *testing.T) {
	t.Parallel()
	var reduced calls[[]int]
	job := mapReduce{50, func(_ context.Context, item int) (int, error) { return item, nil }, reduced.add}
	c := newCluster(t, onPostgres(t), func(t *topology.Topology) { job.as(jobs.Config{})(t.Workers(3)) })
	expectSuccess(t, c.runOnce(), 50)
	require.Equal(t, [][]int{upTo(50)}, reduced.all())
	for _, n := range task.GraphOf(topologyOf(c.program)).Nodes {
		require.Equal(t, 3, n.Executors)
		require.NoError(t, n.CheckCodec())
	}
}

func TestTheAdminRoutesListAndSteerJobs(t *testing.T) {
	t.Parallel()
	d := newDay(t, idle.as(jobs.Config{Cron: hourly, Description: "<b>"}))
	mux := http.NewServeMux()
	for _, route := range d.routes {
		mux.Handle(route.Pattern, route.Handler)
	}
	ask := func(method, path string, status int) string {
		w := httptest.NewRecorder()
		mux.ServeHTTP(w, httptest.NewRequest(method, path, nil))
		require.Equal(t, status, w.Code, w.Body.String())
		require.Equal(t, "application/json", w.Header().Get("Content-Type"))
		return w.Body.String()
	}
	require.JSONEq(t, `[{"id": "job", "topology": "test", "kind": "simple", "group": "default", "description": "<b>",
		"cron": "0 0 * * * ?", "zone": "UTC", "concurrency": 8, "missed": "latest", "paused": false, "running": false,
		"nextFire": "2150-01-05T09:00:00Z", "lastRun": null}]`, ask("GET", "/api/jobs", 200))
	require.JSONEq(t, `[]`, ask("GET", "/api/jobs/job/history", 200))
	require.Contains(t, ask("POST", "/api/jobs/job/pause", 200), `"paused":true`)
	require.Contains(t, ask("POST", "/api/jobs/job/resume", 200), `"paused":false`)

	const run = `{"id": 1, "job": "job", "fireTime": "2150-01-05T08:59:00Z", "manual": true, "state": "waiting", "node": "",
		"started": null, "finished": null, "slices": 0, "done": 0, "failed": 0, "error": ""}`
	require.JSONEq(t, run, ask("POST", "/api/jobs/job/run", 200))
	require.JSONEq(t, "["+run+"]", ask("GET", "/api/jobs/job/history?limit=1", 200))
	require.Contains(t, ask("POST", "/api/jobs/jobs/run", 404), `did you mean \"job\"?`)
	require.Contains(t, ask("GET", "/api/jobs/job/history?limit=5000", 400), "from 1 to 1000")
}
