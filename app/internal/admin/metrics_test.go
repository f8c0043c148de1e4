package admin_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/app/internal/monitor"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/topologytest"
)

// sums returns a metric's totals over tasks, by component, or by "component>subscriber".
func sums(t *testing.T, exposition, name string) map[string]float64 {
	t.Helper()
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(exposition))
	require.NoError(t, err)
	totals := map[string]float64{}
	for _, m := range families[name].GetMetric() {
		var key []string
		for _, label := range m.GetLabel() {
			if label.GetName() == "component" || label.GetName() == "to" {
				key = append(key, label.GetValue())
			}
		}
		totals[strings.Join(key, ">")] += m.GetCounter().GetValue() + m.GetGauge().GetValue() + float64(m.GetSummary().GetSampleCount())
	}
	return totals
}

func TestCountersAgreeWithAKnownRunAndPassTheLinter(t *testing.T) {
	t.Parallel()
	s := newShop()
	p := serve(t, s.Topology)
	s.send(slices.Concat(numbered("good", 10_000), numbered("skip", 500), numbered("bad", 7), numbered("flaky", 5), numbered("?", 3))...)
	p.awaitAcks(10_515)

	exposition := p.get("/metrics").body
	type counts = map[string]float64
	for name, want := range map[string]counts{
		"upspout_tuples_emitted_total":  {"orders": 10_512, "parse": 10_012, "price": 10_005},
		"upspout_tuples_received_total": {"parse": 10_512, "price": 10_012, "audit": 10_012, "store": 10_005},
		"upspout_tuples_sent_total":     {"orders>parse": 10_512, "parse>price": 10_012, "parse>audit": 10_012, "price>store": 10_005},
		"upspout_inputs_rejected_total": {"orders": 3},
		"upspout_messages_acked_total":  {"orders": 10_515},
		"upspout_ack_latency_seconds":   {"orders": 10_515},
		"upspout_failures_total":        {"orders": 0, "parse": 0, "price": 12, "audit": 0, "store": 0},
		"upspout_dead_letters_total":    {"orders": 3, "parse": 0, "price": 7, "audit": 0, "store": 0},
		"upspout_queued_tuples":         {"parse": 0, "price": 0, "audit": 0, "store": 0},
		"upspout_task_healthy":          {"orders": 1, "parse": 1, "price": 4, "audit": 1, "store": 1},
	} {
		assert.Equal(t, want, sums(t, exposition, name), name)
	}
	problems, err := promlint.New(strings.NewReader(exposition)).Lint()
	require.NoError(t, err)
	assert.Empty(t, problems)

	shown := p.topology()
	price := shown.Components[slices.IndexFunc(shown.Components, func(c monitor.Component) bool { return c.Name == "price" })]
	assert.Equal(t, []int64{10_012, 10_005, 12, 7}, []int64{price.Received, price.Emitted, price.Failures, price.DeadLetters})
	for _, edge := range shown.Edges {
		assert.EqualValues(t, sums(t, exposition, "upspout_tuples_sent_total")[edge.From+">"+edge.To], edge.Sent)
	}
	detail := decode[monitor.Detail](t, p.get("/api/topologies/shop/components/price"))
	require.Len(t, detail.Tasks, 4)
	assert.Equal(t, []int{0, 0, 2, 2}, []int{detail.Tasks[0].Executor, detail.Tasks[1].Executor, detail.Tasks[2].Executor, detail.Tasks[3].Executor})
	assert.Len(t, detail.Errors, 12)
	assert.Equal(t, http.StatusNotFound, p.get("/api/topologies/shop/components/prize").status)
}

type Metrics struct{ Refunds prometheus.Counter }

func NewMetrics(registry prometheus.Registerer) *Metrics {
	return &Metrics{promauto.With(registry).NewCounter(prometheus.CounterOpts{Name: "shop_refunds_total", Help: "Refunds paid."})}
}

var metricsModule = di.NewModule("metrics", di.Provide(NewMetrics))

type refundBolt struct{ metrics *Metrics }

func (b refundBolt) Execute(context.Context, string, *topology.Emitter[string]) error {
	b.metrics.Refunds.Inc()
	return nil
}

func refunds(modules ...*di.Module) *topology.Topology {
	t := topology.New("refunds", append(modules, metricsModule)...)
	s := &shop{orders: make(chan []string, 1)}
	s.send("a", "b", "c")
	topology.AddBolt[refundBolt](t, "refund", func(m *Metrics) refundBolt { return refundBolt{m} }).
		Executors(2).From(topology.Shuffle(topology.AddSpoutFunc(t, "orders", s.next)))
	return t
}

func TestUsersMetricsAreServed(t *testing.T) {
	t.Parallel()
	serve(t, refunds()).await("/metrics", http.StatusOK, "\nshop_refunds_total 3\n")
}

func TestUsersOwnRegistryIsServedThoughItRepeatsMetrics(t *testing.T) {
	t.Parallel()
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector())
	p := serve(t, refunds(di.NewModule("own", di.Provide(func() prometheus.Registerer { return registry }))))

	exposition := p.await("/metrics", http.StatusOK, "\nshop_refunds_total 3\n", "upspout_tuples_received_total")
	assert.Equal(t, 1, strings.Count(exposition, "\ngo_goroutines "))
}

func TestATestProvidesItsOwnRegistry(t *testing.T) {
	t.Parallel()
	registry := prometheus.NewRegistry()
	h := topologytest.New(t, refunds(), topologytest.Provide[prometheus.Registerer](registry))
	topologytest.Feed[string](h, "orders").Send("a", "b")

	const want = "# HELP shop_refunds_total Refunds paid.\n# TYPE shop_refunds_total counter\nshop_refunds_total 2\n"
	assert.NoError(t, testutil.GatherAndCompare(registry, strings.NewReader(want)))
}
