// Package admin measures what it costs a topology to be watched.
package admin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/upspout/upspout/app"
	"github.com/upspout/upspout/bench/engine"
	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/internal/testenv"
	"github.com/upspout/upspout/topology"
)

const (
	probeRecords = 20_000_000
	sampleLength = 2 * time.Second
	pairs        = 15
)

// Suite runs pipeline as a program with no admin server, and with one that is asked each second for all that an open
// page and Prometheus ask for. The client shares the process, so its work counts too; a browser's drawing does not.
var Suite = harness.Suite{
	Name:  "admin",
	About: "pipeline with the admin page polled and the metrics scraped each second",
	Run: func(ctx context.Context, r *harness.Report) error {
		unwatched := func(t *topology.Topology) error { return run(ctx, t) }
		side := func(n int, way func(*topology.Topology) error) harness.Side {
			return harness.Rate(n, func() error { return engine.PipelineOn(n, way) })
		}
		rate, err := side(probeRecords, unwatched)()
		if err != nil {
			return err
		}
		n := int(rate*sampleLength.Seconds()) &^ 1
		ours, baseline, err := compare(side(n, func(t *topology.Topology) error { return runWatched(ctx, t) }), side(n, unwatched))
		if err == nil {
			r.Ratio("pipeline with the page open and metrics scraped, against unwatched", "records/s", ours, baseline, harness.AtLeast(0.97))
		}
		return err
	},
}

// compare returns each side's median. A difference of a few percent needs more samples than [harness.Medians] takes,
// and neither side may always go first.
func compare(a, b harness.Side) (float64, float64, error) {
	sides, samples := [2]harness.Side{a, b}, [2][]float64{}
	for pair := range pairs {
		for _, i := range []int{pair % 2, 1 - pair%2} {
			runtime.GC()
			rate, err := sides[i]()
			if err != nil {
				return 0, 0, err
			}
			samples[i] = append(samples[i], rate)
		}
	}
	return harness.Percentile(samples[0], 50), harness.Percentile(samples[1], 50), nil
}

func run(ctx context.Context, t *topology.Topology, args ...string) error {
	var log strings.Builder
	if status := app.Run(ctx, app.Process{Args: args, Stderr: &log}, t); status != 0 {
		return fmt.Errorf("exit status %d: %s", status, &log)
	}
	return nil
}

func runWatched(ctx context.Context, t *topology.Topology) error {
	port, err := testenv.FreePort()
	if err != nil {
		return err
	}
	watching, stop := context.WithCancel(ctx)
	rounds := 0
	var watcher sync.WaitGroup
	watcher.Go(func() { rounds = watch(watching, fmt.Sprint("http://127.0.0.1:", port)) })
	err = run(ctx, t, "--admin.addr", fmt.Sprint(port))
	stop()
	if watcher.Wait(); err == nil && rounds == 0 {
		return errors.New("the admin server never answered")
	}
	return err
}

// watch returns how many rounds were answered in full. The first and the last may miss the server's life.
func watch(ctx context.Context, url string) (rounds int) {
	client := &http.Client{Transport: new(http.Transport)}
	defer client.CloseIdleConnections()
	for wait := 100 * time.Millisecond; ; wait = time.Second {
		asked := time.Now()
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return rounds
		}
		answered := true
		for _, path := range []string{
			"/api/status", fmt.Sprint("/api/history?after=", asked.UnixMilli()), "/api/topologies/bench/components/filter", "/readyz", "/metrics",
		} {
			answered = answered && fetch(client, url+path)
		}
		if answered {
			rounds++
		}
	}
}

func fetch(client *http.Client, url string) bool {
	response, err := client.Get(url)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return err == nil && response.StatusCode == http.StatusOK
}
