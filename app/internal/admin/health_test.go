package admin_test

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/fx"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/testenv/postgres"
	zktest "github.com/upspout/upspout/internal/testenv/zookeeper"
	"github.com/upspout/upspout/ops"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/services/zookeeper"
)

const unwell = http.StatusServiceUnavailable

func checkModule(name string, run func(context.Context) error) *di.Module {
	return di.NewModule(name,
		di.Provide(func() ops.Check { return ops.Check{Name: name, Run: run} }, di.Member(0)),
	)
}

func TestTheServerAnswersWhileTheContainerBoots(t *testing.T) {
	t.Parallel()
	proceed := make(chan struct{})
	s := newShop(di.NewModule("slow", di.Service("slow", func(lifecycle fx.Lifecycle) {
		lifecycle.Append(fx.StartHook(func() { <-proceed }))
	})))
	p := listen(t, nil, s.Topology)

	for _, path := range []string{"/healthz", "/", "/metrics", "/api/status", "/api/config", "/api/wiring"} {
		assert.Equal(t, http.StatusOK, p.get(path).status, path)
	}
	assert.Contains(t, p.await("/readyz", unwell), `{"name":"run","status":"starting"}`)
	assert.Contains(t, p.await("/api/dead-letters", unwell), "still starting")

	close(proceed)
	p.await("/readyz", http.StatusOK)
}

func TestAStuckTaskIsNamedAndADrainIsNotReady(t *testing.T) {
	t.Parallel()
	s := newShop()
	p := serve(t, s.Topology, "--engine.stuck-after=100ms")
	s.blocked.Store(true)
	defer s.blocked.Store(false)
	s.send("word")

	body := p.await("/healthz", unwell, `"name":"shop.price task `)
	assert.Regexp(t, `"name":"shop.price task \d","status":"stuck","error":"bolt \\"price\\" task \d has been stuck in one call for \d`, body)
	p.await("/healthz?exclude=stuck", http.StatusOK)
	eventually(t, "price is marked", func() bool { return p.topology().Bottleneck == "price" })

	p.signal()
	p.await("/readyz?exclude=stuck", unwell, `{"name":"run","status":"stopping"}`)
}

func TestARetryingTaskIsNamedUntilItRecovers(t *testing.T) {
	t.Parallel()
	s := newShop()
	p := serve(t, s.Topology)
	s.down.Store(true)
	s.send("word")

	p.await("/readyz", unwell, `"name":"shop.store task 0","status":"retrying"`, "the store is down")
	eventually(t, "the metric says so", func() bool { return sums(t, p.get("/metrics").body, "upspout_task_healthy")["store"] == 0 })
	s.down.Store(false)
	p.await("/readyz", http.StatusOK)
}

func TestTheDatabaseAndZooKeeperAreNamed(t *testing.T) {
	t.Parallel()
	database, keeper := postgres.Start(t), zktest.Start(t)
	s := newShop(di.NewModule("both", di.Import(repository.Module, zookeeper.Module), di.Service("user", func(*repository.DB) {})))
	p := serve(t, s.Topology, "--database.url", database.URL(), "--zookeeper.servers", keeper.Addr)
	p.await("/healthz", http.StatusOK, `{"name":"database","status":"ok"}`, `{"name":"zookeeper","status":"ok"}`)

	require.NoError(t, database.Stop())
	p.await("/healthz", unwell, `"name":"database","status":"failing"`, `{"name":"zookeeper","status":"ok"}`)
	p.await("/healthz?exclude=database", http.StatusOK)
	keeper.Stop()
	p.await("/readyz", unwell, `"name":"zookeeper","status":"failing"`)
}

func TestChecksThatFailPanicOrHangAreEachReported(t *testing.T) {
	t.Parallel()
	var hanging atomic.Int64
	p := listen(t, nil, newShop(
		checkModule("hangs", func(context.Context) error { hanging.Add(1); <-t.Context().Done(); return nil }),
		checkModule("fails", func(context.Context) error { return errors.New("no route to https://app:hunter2@billing") }),
		checkModule("panics", func(context.Context) error { panic("oops") }),
		checkModule("passes", func(context.Context) error { return nil }),
	).Topology)

	for range 2 {
		p.await("/healthz", unwell,
			`{"name":"hangs","status":"failing","error":"no answer within 2s"}`,
			`{"name":"fails","status":"failing","error":"no route to https://app:*****@billing"}`,
			`{"name":"panics","status":"failing","error":"panic: oops"}`,
			`{"name":"passes","status":"ok"}`)
	}
	assert.EqualValues(t, 1, hanging.Load(), "a check that hangs is not called again")
}
