package task

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/upspout/upspout/fault"
)

// activity is something that a task may have to retry.
type activity int

const (
	opening activity = iota
	reading
	processing
	ticking
	holding
	acking
	storing
	activities
)

func (a activity) String() string {
	return [...]string{"its start", "its source", "a call", "a tick", "a held input", "an ack", "storing a dead letter"}[a]
}

// trouble is a failure that is being retried until it works.
type trouble struct {
	since, last time.Duration // of its first and its latest failure
	emitted     int64         // by the task, up to the latest
	cause       string
}

// failed records a failure that is going to be retried.
func (t *Task) failed(what activity, err error, patience bool) {
	if errors.Is(err, errDrill) {
		return
	}
	if patience && !fault.IsTransient(err) {
		err = fault.Transient(fmt.Errorf("%d tuples in a row became dead letters, so the fault is not in the data: %w", t.streaks[what].Load(), err))
	}
	text := t.note("retrying "+what.String(), err)
	if !fault.IsTransient(err) {
		return
	}
	next := &trouble{t.now(), t.now(), t.counts.emitted.Load(), text}
	if known := t.troubles[what].Load(); known != nil {
		next.since = known.since
	}
	t.troubles[what].Store(next)
}

// readsAgain reports whether a spout's trouble is over, although its Next, which may block for good, has not returned.
func (t *Task) readsAgain(tr *trouble) bool {
	return t.counts.emitted.Load() > tr.emitted || t.now()-tr.last > t.settings().MaxBackoff+t.settings().StuckAfter
}

func (t *Task) recovered(what activity) {
	if t.troubles[what].Load() != nil {
		t.troubles[what].Store(nil)
	}
}

// Trouble says what is wrong with the task: it is stuck in a call, or retrying what must work in the end.
// It returns nil for a healthy task.
func (t *Task) Trouble() error {
	now := t.now()
	for what := range activities {
		if tr := t.troubles[what].Load(); tr != nil && (what != reading || !t.readsAgain(tr)) {
			return fmt.Errorf("%s has been retrying %s for %s: %s", t, what, rounded(now-tr.since), tr.cause)
		}
		if since := time.Duration(t.awaitedSince[what].Load()); since != 0 && now-since > t.settings().StuckAfter {
			return fmt.Errorf("%s has been stuck in %s for %s", t, what, rounded(now-since))
		}
	}
	if stuck := t.InCall(); stuck > t.settings().StuckAfter {
		return fmt.Errorf("%s has been stuck in one call for %s", t, rounded(stuck))
	}
	return nil
}

// Retrying reports whether the task is retrying what must work in the end.
func (t *Task) Retrying() bool {
	for what := range activities {
		if t.troubles[what].Load() != nil {
			return true
		}
	}
	return false
}

// InCall returns how long a busy bolt or sink has not been seen to end a call, and 0 for any other task.
// It is as exact as [Run.Probe] is frequent.
func (t *Task) InCall() time.Duration {
	if t.busySince.Load() == 0 || t.sendingSince.Load() != 0 {
		return 0
	}
	return max(t.now()-time.Duration(t.progress.Load()), 0)
}

// Probe has each busy task note when its present call ends.
func (r *Run) Probe() { r.alertAll() }

func rounded(d time.Duration) time.Duration {
	if d > 10*time.Second {
		return d.Round(time.Second)
	}
	return d.Round(time.Millisecond)
}

// Failure is one of a task's last errors.
type Failure struct {
	Time  time.Time `json:"time"`
	What  string    `json:"what"` // what followed, such as "dead letter"
	Error string    `json:"error"`
}

const (
	keptFailures = 10
	// A task logs each kind of failure logBurst times in logPeriod, and then only counts.
	logBurst  = 3
	logPeriod = 10 * time.Second
)

// errorLog keeps a task's last errors, and logs them at a bounded rate.
type errorLog struct {
	mu    sync.Mutex
	last  []Failure
	rates map[string]logRate
}

type logRate struct {
	since            time.Time
	logged, unlogged int
}

// note keeps and logs a failure. It returns the error's text, with the configuration's secrets hidden.
func (t *Task) note(what string, err error) string {
	text := t.run.container.Redact(fmt.Sprint(err)) // unlike Error, it bears a nil pointer
	t.errors.add(t.log, what, text)
	return text
}

func (e *errorLog) add(log *zap.Logger, what, text string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	now := time.Now()
	if len(e.last) == keptFailures {
		e.last = slices.Delete(e.last, 0, 1)
	}
	e.last = append(e.last, Failure{now, what, text})

	if e.rates == nil {
		e.rates = map[string]logRate{}
	}
	rate := e.rates[what]
	if now.Sub(rate.since) > logPeriod {
		rate.since, rate.logged = now, 0
	}
	if rate.logged < logBurst {
		fields := []zap.Field{zap.String("error", text)}
		if rate.unlogged > 0 {
			fields = append(fields, zap.Int("unlogged", rate.unlogged))
		}
		log.Warn(what, fields...)
		rate.logged, rate.unlogged = rate.logged+1, 0
	} else {
		rate.unlogged++
	}
	e.rates[what] = rate
}

// flush logs the counts that no later failure has carried into the log.
func (e *errorLog) flush(log *zap.Logger) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for what, rate := range e.rates {
		if rate.unlogged > 0 {
			log.Warn(what, zap.Int("unlogged", rate.unlogged))
		}
	}
	clear(e.rates)
}

func (e *errorLog) recent() []Failure {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.last)
}
