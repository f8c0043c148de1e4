package admin_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/app/internal/monitor"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/ops"
)

func routeModule(pattern string) *di.Module {
	hello := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "hello ", r.PathValue("name")) })
	return di.NewModule("route", di.Provide(func() ops.Route { return ops.Route{Pattern: pattern, Handler: hello} }, di.Member(0)))
}

func TestWithoutAnAddressThereIsARegistryButNoServerAndNoCheck(t *testing.T) {
	t.Parallel()
	s := newShop(di.NewModule("m",
		di.Provide(func() ops.Check { panic("a check was built") }, di.Member(0)),
		di.Service("counts", NewMetrics),
	))
	p := launch(t, nil, s.Topology)
	s.send("word")
	eventually(t, "the word is stored", func() bool { return s.count("word") == 1 })

	assert.Zero(t, p.stop(), p.output())
	assert.NotContains(t, p.output(), "admin")
}

func TestAnAddressWithNoHostIsLoopback(t *testing.T) {
	t.Parallel()
	for _, addr := range []string{"0", ":0", "localhost:0"} {
		assert.Regexp(t, `^http://127\.0\.0\.1:\d+$`, listen(t, []string{"--admin.addr", addr}, newShop().Topology).url)
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"--admin.addr=0.0.0.0:8080":                       "set admin.token too",
		"--admin.addr=[::]:8080":                          "set admin.token too",
		"--admin.addr=shop.example:8080":                  "set admin.token too",
		"--admin.addr=0.0.0.0:8080 --admin.token=hunter2": "at least 16 characters",
		"--admin.addr=localhost":                          "must be a port such as 8080, or HOST:PORT",
		"--admin.addr=70000":                              "must be a port such as 8080, or HOST:PORT",
		"--admin.addr=0 --admin.hosts=*.example":          "admin.hosts takes whole names",
	} {
		p := launch(t, append([]string{"check"}, strings.Fields(args)...), newShop().Topology)
		assert.Equal(t, 2, p.wait(), args)
		assert.Contains(t, p.output(), want)
		assert.NotContains(t, p.output(), "hunter2")
	}
	assert.Zero(t, launch(t, []string{"check", "--admin.addr=0.0.0.0:8080", "--admin.token", token}, newShop().Topology).wait())
}

func TestATakenPortEndsTheProgramBeforeAnythingRuns(t *testing.T) {
	t.Parallel()
	first, s := serve(t, newShop().Topology), newShop()
	second := launch(t, []string{"--admin.addr", strings.TrimPrefix(first.url, "http://")}, s.Topology)

	assert.Equal(t, 1, second.wait())
	assert.Contains(t, second.output(), "choose another admin.addr")
	assert.Zero(t, s.prices.Load())
}

func TestAModuleAddsARoute(t *testing.T) {
	t.Parallel()
	p := serve(t, newShop(routeModule("GET /api/hello/{name}")).Topology)

	assert.Equal(t, "hello you", p.get("/api/hello/you").body)
	assert.Contains(t, p.get("/api/status").body, `"routes":["GET /api/hello/{name}"]`)
	assert.Equal(t, http.StatusForbidden, p.get("/api/hello/you", "Host: rebound.example").status)
	assert.Equal(t, http.StatusNotFound, p.get("/api/goodbye").status)
	assert.Equal(t, http.StatusNotFound, p.get("/assets/missing.js").status)
	assert.Equal(t, http.StatusMethodNotAllowed, p.request(http.MethodPost, "/api/status", "").status)
}

func TestAModuleCannotTakeARouteOfTheServer(t *testing.T) {
	t.Parallel()
	p := launch(t, []string{"--admin.addr=0"}, newShop(routeModule("GET /metrics")).Topology)

	assert.Equal(t, 1, p.wait())
	assert.Contains(t, p.output(), `admin route "GET /metrics" can't be served`)
}

func TestHistoryGrowsAndCanBeFollowed(t *testing.T) {
	t.Parallel()
	s := newShop()
	s.flood.Store(true)
	p := serve(t, s.Topology)

	var orders []monitor.Point
	eventually(t, "there are two seconds with tuples", func() bool {
		if all := decode[[]monitor.Series](t, p.get("/api/history")); len(all) > 0 {
			orders = all[0].Points
		}
		return len(orders) >= 2 && orders[len(orders)-1].Rate > 0
	})
	later := decode[[]monitor.Series](t, p.get(fmt.Sprint("/api/history?after=", orders[0].Time)))
	require.Len(t, later, 5)
	assert.Equal(t, orders[1], later[0].Points[0])
	assert.Equal(t, http.StatusBadRequest, p.get("/api/history?after=noon").status)
}

func TestProfiles(t *testing.T) {
	t.Parallel()
	p := serve(t, newShop().Topology)
	const gzipped = "\x1f\x8b"

	assert.Contains(t, p.get("/debug/pprof/").body, "goroutine")
	assert.Contains(t, p.get("/debug/pprof/goroutine?debug=1").body, "(*shop).next")
	assert.True(t, strings.HasPrefix(p.get("/debug/pprof/heap").body, gzipped))
	assert.True(t, strings.HasPrefix(p.get("/debug/pprof/profile?seconds=1").body, gzipped))
	assert.Equal(t, http.StatusBadRequest, p.get("/debug/pprof/trace?seconds=9999").status)
	assert.Equal(t, http.StatusNotFound, p.get("/debug/pprof/nothing").status)

	request, err := http.NewRequest(http.MethodGet, "/debug/pprof/cmdline", nil)
	require.NoError(t, err)
	_, pattern := http.DefaultServeMux.Handler(request)
	assert.Empty(t, pattern, "a server of the user's own gains no profiles")
}
