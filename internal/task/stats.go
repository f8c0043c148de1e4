package task

import (
	"sync/atomic"
	"time"
)

// counts are a task's counters. The atomic ones change once per batch, or on a slow path.
type counts struct {
	received, emitted, rejected, acked atomic.Int64
	failures, deadLetters              atomic.Int64
	holdsTaken, holdsClosed            int32        // each has one writer at a time, and may wrap around
	failedHolds                        atomic.Int64 // held inputs that wait for their retry
	busy, blocked                      atomic.Int64 // nanoseconds
	latency                            atomic.Int64 // microseconds, summed over the acked messages
}

// Stats is what a task has done, or the sum of that over several tasks.
type Stats struct {
	Received    int64 // tuples that a bolt or sink has taken from its queue
	Emitted     int64
	Rejected    int64 // inputs that a spout could not decode
	Acked       int64 // messages of a spout that are done, rejected ones too
	Failures    int64 // failed calls
	DeadLetters int64 // stored
	Held        int64

	// The tuples that wait for the task's executor, and how many may. Its first task reports them.
	Queued, QueueLimit int

	Busy    time.Duration // in calls of a bolt or sink, and waiting to retry them
	Blocked time.Duration // sending, which is mostly waiting for room downstream
	// Latency is the time from emit to ack, summed over the acked messages, in seconds.
	Latency float64

	Done, Total int64            // a spout's progress, in a unit of its own; Total is 0 if unknown
	Sent        map[string]int64 // tuples, by subscriber
}

// Stats may be called at any time, from any goroutine.
func (t *Task) Stats() Stats {
	c := &t.counts
	s := Stats{
		Received: c.received.Load(), Emitted: c.emitted.Load(), Rejected: c.rejected.Load(), Acked: c.acked.Load(),
		Failures: c.failures.Load(), DeadLetters: c.deadLetters.Load(), Held: int64(t.held()),
		Blocked: t.blocked(),
		Latency: float64(c.latency.Load()) / 1e6,
		Sent:    make(map[string]int64, len(t.links)),
	}
	s.Busy = max(t.spent(&c.busy, &t.busySince)-s.Blocked, 0)
	if e := t.executor; t.node.Kind != KindSpout && t == e.tasks[0] {
		s.Queued, s.QueueLimit = e.queue.length(), int(e.queue.window.Load())
	}
	if size := t.size.Load(); size != nil {
		_ = call(func() error { s.Done, s.Total = (*size).Progress(); return nil }) // after a panic the size is unknown
	}
	for _, l := range t.links {
		s.Sent[l.edge.To] += l.sent.Load()
	}
	return s
}

// held returns how many inputs the task holds.
func (t *Task) held() int {
	closed := atomic.LoadInt32(&t.counts.holdsClosed)
	return int(atomic.LoadInt32(&t.counts.holdsTaken) - closed)
}

func (t *Task) blocked() time.Duration { return t.spent(&t.counts.blocked, &t.sendingSince) }

// spent returns a total of time, with the stretch that is still going on.
func (t *Task) spent(total, since *atomic.Int64) time.Duration {
	sum := time.Duration(total.Load())
	if start := since.Load(); start != 0 {
		sum += t.now() - time.Duration(start)
	}
	return sum
}

// Failures returns the task's last errors, oldest first.
func (t *Task) Failures() []Failure { return t.errors.recent() }

// Stats returns the sum over node's tasks in this process.
func (r *Run) Stats(node *Node) Stats {
	sum := Stats{Sent: map[string]int64{}}
	for _, t := range r.Tasks(node) {
		s := t.Stats()
		sum.Received += s.Received
		sum.Emitted += s.Emitted
		sum.Rejected += s.Rejected
		sum.Acked += s.Acked
		sum.Failures += s.Failures
		sum.DeadLetters += s.DeadLetters
		sum.Held += s.Held
		sum.Queued += s.Queued
		sum.QueueLimit += s.QueueLimit
		sum.Busy += s.Busy
		sum.Blocked += s.Blocked
		sum.Latency += s.Latency
		sum.Done += s.Done
		sum.Total += s.Total
		for to, n := range s.Sent {
			sum.Sent[to] += n
		}
	}
	return sum
}
