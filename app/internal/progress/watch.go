package progress

import (
	"context"
	"slices"
	"time"

	"github.com/upspout/upspout/app/internal/monitor"
	"github.com/upspout/upspout/internal/task"
)

const (
	// quiet is how long a run shows nothing, and how seldom the line changes while no tuple moves.
	quiet = time.Second
	brisk = 250 * time.Millisecond
	// memory is how far back the rate and the time left look.
	memory = 5 * time.Second
)

// reading is the sum of all runs at one time.
type reading struct {
	elapsed                  time.Duration
	read, acked, deadLetters int64
	fraction                 float64 // of the sources; negative unless each knows its size
	note                     string  // what the run waits for, if anything
}

// Watch keeps a status line on the console from a second after now until stop is called, which removes it.
// Width returns the terminal's present number of columns.
func Watch(console *Console, width func() int, runs *monitor.Monitor) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer console.show("")
		began := time.Now()
		recent := []reading{{fraction: -1}}
		for wait := quiet; ; {
			select {
			case <-time.After(wait):
			case <-ctx.Done():
				return
			}
			now := take(runs, time.Since(began))
			if wait = quiet; now.read != recent[0].read || now.acked != recent[0].acked {
				wait = brisk
			}
			for recent = append(recent, now); len(recent) > 2 && now.elapsed-recent[1].elapsed >= memory; {
				recent = slices.Delete(recent, 0, 1)
			}
			console.show(line(recent, width()))
		}
	}()
	return func() {
		cancel()
		<-done
	}
}

func take(runs *monitor.Monitor, elapsed time.Duration) reading {
	r := reading{elapsed: elapsed}
	spouts, sized := 0, 0
	for _, t := range runs.Topologies() {
		if t.State == monitor.Starting {
			r.note = "starting"
		}
		for _, c := range t.Components {
			r.deadLetters += c.DeadLetters
			if c.Condition != "" {
				r.note = c.Name + " is " + string(c.Condition)
			}
			if c.Kind != task.KindSpout {
				continue
			}
			r.read, r.acked = r.read+c.Emitted, r.acked+c.Acked
			if spouts++; c.Total > 0 { // each has a unit of its own, so they weigh alike
				sized++
				r.fraction += min(max(float64(c.Done)/float64(c.Total), 0), 1)
			}
		}
	}
	if r.fraction /= float64(max(sized, 1)); sized < max(spouts, 1) {
		r.fraction = -1
	}
	return r
}
