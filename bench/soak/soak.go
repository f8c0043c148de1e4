// Package soak runs a steady load while bolts fail, Postgres restarts and ZooKeeper is cut off.
package soak

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"
	"go.uber.org/zap"

	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/internal/testenv/postgres"
	"github.com/upspout/upspout/internal/testenv/zookeeper"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/services/rules"
	"github.com/upspout/upspout/topology/local"
)

var duration = flag.Duration("soak", 10*time.Minute, "how long the suite soak runs")

// Suite checks that nothing is lost, and that memory and goroutines stay flat.
var Suite = harness.Suite{
	Name:  "soak",
	About: "load with random bolt failures, Postgres restarts and ZooKeeper cuts",
	Long:  true,
	Run:   run,
}

// world is the servers, and what has been done to them.
type world struct {
	postgres *postgres.Server
	network  *zookeeper.Proxy
	load     *load

	restarts, cuts    int
	heaps, goroutines []float64 // after each fault has passed
}

func run(ctx context.Context, r *harness.Report) error {
	pg, err := postgres.Launch()
	if err != nil {
		return err
	}
	defer pg.Close()
	zk, err := zookeeper.Launch()
	if err != nil {
		return err
	}
	defer zk.Close()
	network, err := zookeeper.LaunchProxy(zk.Addr)
	if err != nil {
		return err
	}
	defer network.Close()

	w := &world{postgres: pg, network: network, load: new(load)}
	cluster, err := local.NewCluster(local.Logger(zap.NewNop()), local.Config(map[string]string{
		"database.url": pg.URL(), "zookeeper.servers": network.Addr, "zookeeper.session-timeout": "4s",
	}))
	if err != nil {
		return err
	}
	if err = cluster.Submit(ctx, w.load.topology()); err == nil {
		err = w.trouble(ctx)
	}
	if err := errors.Join(err, cluster.Close()); err != nil {
		return err
	}
	return w.report(ctx, r)
}

// trouble causes one fault after another.
func (w *world) trouble(ctx context.Context) error {
	random := rand.New(rand.NewPCG(5, 6))
	pause := func(least, most time.Duration) { time.Sleep(least + time.Duration(random.Int64N(int64(most-least)))) }
	for end := time.Now().Add(*duration); time.Now().Before(end) && ctx.Err() == nil; {
		var err error
		switch random.IntN(3) {
		case 0:
			w.restarts++
			err = w.postgres.Restart()
		case 1:
			w.restarts++
			err = w.postgres.Stop()
			pause(0, 3*time.Second)
			err = errors.Join(err, w.postgres.Start())
		default:
			w.cuts++
			w.network.Cut()
			pause(time.Second, 10*time.Second)
			w.network.Heal()
		}
		if err := errors.Join(err, w.awaitRecovery(ctx)); err != nil {
			return err
		}
		pause(2*time.Second, 5*time.Second)
		w.sample()
	}
	return ctx.Err()
}

// awaitRecovery waits until a new rule has come into force, and all that had been emitted is acked.
func (w *world) awaitRecovery(ctx context.Context) error {
	l := w.load
	emitted, label := l.emitted.Load(), fmt.Sprint("label", w.restarts+w.cuts)
	set := rules.Set{
		Plugins:   []rules.Plugin{{Name: "filter"}},
		Selectors: []rules.Selector{{ID: "all", PluginName: "filter"}},
		Rules:     []rules.Rule{{ID: "label", PluginName: "filter", SelectorID: "all", Handle: label}},
	}
	var err error
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if l.matcher.Match(repository.User{}).Label != label {
			err = l.editor.Refresh(ctx, set)
		} else if l.acked.Load() >= emitted {
			return nil
		}
	}
	return errors.Join(errors.New("no recovery within a minute"), err)
}

func (w *world) sample() {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	w.heaps = append(w.heaps, float64(stats.HeapAlloc)/(1<<20))
	w.goroutines = append(w.goroutines, float64(runtime.NumGoroutine()))
}

func (w *world) report(ctx context.Context, r *harness.Report) error {
	db, err := repository.Open(repository.Config{URL: w.postgres.URL()}, nil)
	if err != nil {
		return err
	}
	defer db.Close()
	var kept int64
	const distinctIDs = `SELECT count(*) FROM (
		SELECT id FROM example_users UNION SELECT (payload::json ->> 'id')::bigint FROM upspout_dead_letters) AS ids`
	if err := sqlx.GetContext(ctx, db.Conn(ctx), &kept, distinctIDs); err != nil {
		return err
	}
	emitted := w.load.emitted.Load()
	name := fmt.Sprintf("soak: lost, of %d rows in %s with %d restarts and %d cuts", emitted, *duration, w.restarts, w.cuts)
	r.Figure(name, "rows", float64(emitted-kept), harness.AtMost(0))
	for what, samples := range map[string][]float64{"MiB of live heap": w.heaps, "goroutines": w.goroutines} {
		third := (len(samples) + 2) / 3
		first, last := slices.Clone(samples[:third]), samples[len(samples)-third:]
		r.Ratio("soak: last third against first, medians", what, harness.Percentile(last, 50), harness.Percentile(first, 50), harness.AtMost(1.2))
	}
	return errors.Join(harness.Expect("rows stored or dead-lettered", kept, emitted), harness.Expect("acks", w.load.acked.Load(), emitted))
}
