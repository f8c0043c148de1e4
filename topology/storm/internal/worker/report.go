package worker

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/topology/storm/internal/bridge"
)

const (
	// reportEvery is the least time between two errors of one kind for a task. Storm keeps only a component's last ten.
	reportEvery = 30 * time.Second
	// maxError bounds an error's text, which Storm stores in ZooKeeper.
	maxError = 8 << 10
)

// A reporter tells Storm what it can't see: renewal hides a stall from it, a dead letter counts as acked, and its own
// counters count batches.
type reporter struct {
	layout *layout
	out    *outbox
	opened atomic.Bool
	told   map[*task.Task]*told
}

// told is what Storm knows of a task.
type told struct {
	counts               map[string]int64
	troubled             bool // at the last look
	letters              int64
	troubleAt, lettersAt time.Time
}

func newReporter(layout *layout, out *outbox) *reporter {
	return &reporter{layout: layout, out: out, told: map[*task.Task]*told{}}
}

func (r *reporter) error(id int32, text string) {
	text = strings.ToValidUTF8(text[:min(len(text), maxError)], "")
	r.out.send(bridge.Frame{Kind: bridge.Error, Task: id, Payload: []byte(text)})
}

// tasks is called periodically.
func (r *reporter) tasks(run *task.Run, tasks []*task.Task) {
	select {
	case <-run.Opened():
		r.opened.Store(true)
	default:
	}
	for _, t := range tasks {
		if r.told[t] == nil {
			r.told[t] = &told{counts: map[string]int64{}}
		}
		stats := t.Stats()
		r.counts(t, stats)
		r.trouble(t)
		r.letters(t, stats.DeadLetters)
	}
}

func (r *reporter) counts(t *task.Task, stats task.Stats) {
	known := r.told[t].counts
	for name, count := range map[string]int64{
		"upspout-received": stats.Received, "upspout-emitted": stats.Emitted, "upspout-acked": stats.Acked,
		"upspout-failures": stats.Failures, "upspout-dead-letters": stats.DeadLetters, "upspout-held": stats.Held,
	} {
		if old, ok := known[name]; !ok || old != count {
			known[name] = count
			r.out.send(bridge.Frame{Kind: bridge.Count, Task: r.layout.id(t), ID: uint64(count), Payload: []byte(name)})
		}
	}
}

// trouble reports what has lasted from one look to the next.
func (r *reporter) trouble(t *task.Task) {
	told, err := r.told[t], t.Trouble()
	if err != nil && told.troubled && time.Since(told.troubleAt) > reportEvery {
		told.troubleAt = time.Now()
		r.error(r.layout.id(t), err.Error())
	}
	told.troubled = err != nil
}

func (r *reporter) letters(t *task.Task, stored int64) {
	told := r.told[t]
	if stored == told.letters || time.Since(told.lettersAt) < reportEvery {
		return
	}
	text := fmt.Sprintf("%s has made dead letters (%d new)", t, stored-told.letters)
	if failures := t.Failures(); len(failures) > 0 {
		text += "; its last error: " + failures[len(failures)-1].Error
	}
	told.letters, told.lettersAt = stored, time.Now()
	r.error(r.layout.id(t), text)
}

// watch returns a logger whose warnings and errors also reach Storm's error list until all tasks have opened.
// That is how a container that keeps trying to boot shows.
func (r *reporter) watch(log *zap.Logger) *zap.Logger {
	first := slices.Min(slices.Collect(maps.Keys(r.layout.isLocal)))
	booting := zapcore.NewCore(
		zapcore.NewConsoleEncoder(zapcore.EncoderConfig{MessageKey: "message", EncodeDuration: zapcore.StringDurationEncoder}),
		zapcore.AddSync(errorWriter{r, first}),
		zap.LevelEnablerFunc(func(level zapcore.Level) bool { return level >= zap.WarnLevel && !r.opened.Load() }),
	)
	return log.WithOptions(zap.WrapCore(func(core zapcore.Core) zapcore.Core { return zapcore.NewTee(core, booting) }))
}

type errorWriter struct {
	reporter *reporter
	task     int32
}

func (w errorWriter) Write(line []byte) (int, error) {
	w.reporter.error(w.task, string(line))
	return len(line), nil
}
