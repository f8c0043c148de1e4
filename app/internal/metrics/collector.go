package metrics

import (
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/upspout/upspout/internal/task"
)

// collector is a [prometheus.Collector] of tasks.
type collector struct {
	tasks func() []*task.Task

	received, emitted, sent, rejected, acked, latency *prometheus.Desc
	failures, deadLetters, busy, blocked              *prometheus.Desc
	held, queued, queueLimit, progress, healthy       *prometheus.Desc
	all                                               []*prometheus.Desc

	mu    sync.Mutex
	spent map[*task.Task]times
}

// times are the highest that have been reported. Those of a task are sums of several counters, so a reading can be a
// little lower than the one before it, which Prometheus would take for a restart.
type times struct{ busy, blocked time.Duration }

// NewCollector returns a collector of whichever tasks there are at each scrape.
func NewCollector(tasks func() []*task.Task) prometheus.Collector {
	c := &collector{tasks: tasks, spent: map[*task.Task]times{}}
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		desc := prometheus.NewDesc("upspout_"+name, help, append([]string{"topology", "component", "task"}, labels...), nil)
		c.all = append(c.all, desc)
		return desc
	}
	c.received = describe("tuples_received_total", "Tuples that a bolt or sink has taken from its queue.")
	c.emitted = describe("tuples_emitted_total", "Tuples that a spout or bolt has emitted.")
	c.sent = describe("tuples_sent_total", "Tuples sent to a subscriber.", "to")
	c.rejected = describe("inputs_rejected_total", "Inputs that a spout could not decode.")
	c.acked = describe("messages_acked_total", "Messages of a spout that are done, rejected ones too.")
	c.latency = describe("ack_latency_seconds", "Time from a spout's emit to its ack.")
	c.failures = describe("failures_total", "Failed calls, whether or not a retry then worked.")
	c.deadLetters = describe("dead_letters_total", "Dead letters stored.")
	c.busy = describe("busy_seconds_total", "Time in the calls of a bolt or sink, and waiting to retry them.")
	c.blocked = describe("blocked_seconds_total", "Time spent sending, which is mostly waiting for room downstream.")
	c.held = describe("held_tuples", "Inputs that a bolt holds.")
	c.queued = describe("queued_tuples", "Tuples that wait for the executor whose first task this is.")
	c.queueLimit = describe("queue_limit_tuples", "Tuples that may wait for that executor; it follows the executor's speed.")
	c.progress = describe("source_progress_ratio", "How much of its source a spout has read, if it knows the size.")
	c.healthy = describe("task_healthy", "0 while the task is stuck or retrying, and 1 otherwise.")
	return c
}

func (c *collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range c.all {
		out <- desc
	}
}

func (c *collector) Collect(out chan<- prometheus.Metric) {
	for _, t := range c.tasks() {
		c.collect(t, out)
	}
}

func (c *collector) collect(t *task.Task, out chan<- prometheus.Metric) {
	s, kind := t.Stats(), t.Node().Kind
	labels := []string{t.Topology(), t.Node().Name, strconv.Itoa(t.Index())}
	counter := func(desc *prometheus.Desc, value float64, more ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, value, append(labels, more...)...)
	}
	gauge := func(desc *prometheus.Desc, value float64) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	spent := c.highest(t, s)

	counter(c.failures, float64(s.Failures))
	counter(c.deadLetters, float64(s.DeadLetters))
	if t.Trouble() == nil {
		gauge(c.healthy, 1)
	} else {
		gauge(c.healthy, 0)
	}
	if kind == task.KindSpout {
		counter(c.rejected, float64(s.Rejected))
		counter(c.acked, float64(s.Acked))
		out <- prometheus.MustNewConstSummary(c.latency, uint64(s.Acked), s.Latency, nil, labels...)
	} else {
		counter(c.received, float64(s.Received))
		counter(c.busy, spent.busy.Seconds())
	}
	if kind != task.KindSink {
		counter(c.emitted, float64(s.Emitted))
		counter(c.blocked, spent.blocked.Seconds())
	}
	if kind == task.KindBolt {
		gauge(c.held, float64(s.Held))
	}
	for to, n := range s.Sent {
		counter(c.sent, float64(n), to)
	}
	if s.QueueLimit > 0 {
		gauge(c.queued, float64(s.Queued))
		gauge(c.queueLimit, float64(s.QueueLimit))
	}
	if s.Total > 0 {
		gauge(c.progress, float64(s.Done)/float64(s.Total))
	}
}

func (c *collector) highest(t *task.Task, s task.Stats) times {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.spent[t] = times{max(c.spent[t].busy, s.Busy), max(c.spent[t].blocked, s.Blocked)}
	return c.spent[t]
}
