package monitor

import (
	"math"
	"time"

	"github.com/upspout/upspout/internal/task"
)

// Load is how hard some tasks of one component have been working.
//
// Its shares, from 0 to 1, are those of the executor where each is highest: one hot key is enough to hold up a
// topology, and a mean would hide it.
type Load struct {
	Rate        float64 `json:"rate"`        // tuples a second that a spout emits, or a bolt or sink receives
	FailureRate float64 `json:"failureRate"` // failed calls a second
	Busy        float64 `json:"busy"`        // the share of time in calls of a bolt or sink
	Blocked     float64 `json:"blocked"`     // the share of time spent sending, which is mostly waiting for room
	Queue       float64 `json:"queue"`       // how full the queue was
	// Latency is, in seconds, a spout's mean time from emit to ack, and a bolt's or sink's busy time for each tuple.
	// It is 0 if there was no tuple to measure.
	Latency float64 `json:"latency"`
}

// span is one or more samples, oldest first.
type span []sample

func (s span) first() sample { return s[0] }
func (s span) last() sample  { return s[len(s)-1] }

// perSecond returns 0 for a span too short to tell.
func (s span) perSecond(amount float64) float64 {
	elapsed := s.last().time.Sub(s.first().time)
	if elapsed < period/10 {
		return 0
	}
	return rounded(max(amount, 0) / elapsed.Seconds())
}

func (s span) share(spent time.Duration) float64 { return min(s.perSecond(spent.Seconds()), 1) }

func (s span) load(tasks []*task.Task) Load {
	var load Load
	var tuples, failures, timed int64
	var took float64
	busy, blocked := map[int]time.Duration{}, map[int]time.Duration{}
	for _, t := range tasks {
		from, to := s.first().stats[t], s.last().stats[t]
		failures += to.Failures - from.Failures
		blocked[t.Executor()] += to.Blocked - from.Blocked
		if t.Node().Kind == task.KindSpout {
			tuples += to.Emitted - from.Emitted
			timed, took = timed+to.Acked-from.Acked, took+to.Latency-from.Latency
		} else {
			tuples += to.Received - from.Received
			timed, took = tuples, took+(to.Busy-from.Busy).Seconds()
			busy[t.Executor()] += to.Busy - from.Busy
		}
		load.Busy = max(load.Busy, s.share(busy[t.Executor()]))
		load.Blocked = max(load.Blocked, s.share(blocked[t.Executor()]))
		load.Queue = max(load.Queue, s.fill(t))
	}
	load.Rate, load.FailureRate = s.perSecond(float64(tuples)), s.perSecond(float64(failures))
	if timed > 0 {
		load.Latency = rounded(max(took, 0) / float64(timed))
	}
	return load
}

// fill is a mean, since a busy queue swings between half full and full.
func (s span) fill(t *task.Task) float64 {
	if len(s) > 1 {
		s = s[1:]
	}
	sum := 0.0
	for _, at := range s {
		if stats := at.stats[t]; stats.QueueLimit > 0 {
			sum += min(float64(stats.Queued)/float64(stats.QueueLimit), 1)
		}
	}
	return rounded(sum / float64(len(s)))
}

func (s span) sendRate(senders []*task.Task, to string) float64 {
	var sent int64
	for _, t := range senders {
		sent += s.last().stats[t].Sent[to] - s.first().stats[t].Sent[to]
	}
	return s.perSecond(float64(sent))
}

// rounded keeps four digits, which keeps the JSON short.
func rounded(x float64) float64 {
	if x <= 0 {
		return 0
	}
	scale := math.Pow10(max(3-int(math.Floor(math.Log10(x))), 0))
	return math.Round(x*scale) / scale
}
