// Package rules measures how fast live rules load, spread and match, against a real ZooKeeper.
package rules

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"github.com/upspout/upspout/bench/harness"
	zktest "github.com/upspout/upspout/internal/testenv/zookeeper"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/services/rules"
)

// Suite needs Debian's zookeeper.
var Suite = harness.Suite{Name: "rules", About: "live rules: matching, loading, and how soon a change arrives", Run: run}

const few, many = 10, 10_000

func run(ctx context.Context, r *harness.Report) error {
	server, err := zktest.Launch()
	if err != nil {
		return err
	}
	defer server.Close()
	session, err := connect(server.Addr)
	if err != nil {
		return err
	}
	defer session.Close()
	small, err := plant(ctx, session, "/few", few)
	if err != nil {
		return err
	}
	start := time.Now()
	large, err := plant(ctx, session, "/many", many)
	if err != nil {
		return err
	}
	r.Figure("rules: refresh of 10,000 into an empty tree, once", "s", time.Since(start).Seconds(), harness.Target{})

	// Matching comes first, since the others edit a label.
	var errs []error
	if r.Wants("match") {
		errs = append(errs, matching(ctx, r, server.Addr, large, small))
	}
	if r.Wants("load") {
		errs = append(errs, loading(ctx, r, server.Addr, large), editing(ctx, r, server.Addr, large))
	}
	if r.Wants("change") {
		errs = append(errs, spreading(ctx, r, server.Addr, small, large))
	}
	return errors.Join(errs...)
}

// matching looks up users in a random order, each of whom matches one rule. All rules are hit alike.
func matching(ctx context.Context, r *harness.Report, server string, trees ...*tree) error {
	const distinct, passes = 1 << 15, 100
	var sides []harness.Side
	var allocations uint64
	for _, t := range trees {
		reader, err := Follow(ctx, server, t.root)
		if err != nil {
			return err
		}
		reader.Close()
		random := rand.New(rand.NewPCG(1, 1))
		users, want := make([]repository.User, distinct), 0
		for i := range users {
			n := random.IntN(t.n)
			users[i].Email, want = email(n), want+passes*len(strconv.Itoa(n))
			if err := harness.Expect("label", reader.matcher.Match(users[i]).Label, strconv.Itoa(n)); err != nil {
				return err
			}
		}
		sides = append(sides, func() (float64, error) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			start, got := time.Now(), 0
			for range passes {
				for _, user := range users {
					got += len(reader.matcher.Match(user).Label)
				}
			}
			took := time.Since(start)
			runtime.ReadMemStats(&after)
			allocations = max(allocations, (after.Mallocs-before.Mallocs)/(distinct*passes))
			return float64(took.Nanoseconds()) / (distinct * passes), harness.Expect("length of the labels", got, want)
		})
	}
	ns, err := harness.Medians(sides...)
	if err == nil {
		r.Ratio("rules: match among 10,000 equality rules, against among 10", "ns", ns[0], ns[1], harness.AtMost(3))
		r.Figure("rules: allocations of a match", "", float64(allocations), harness.AtMost(0))
	}
	return err
}

func loading(ctx context.Context, r *harness.Report, server string, t *tree) error {
	seconds, err := harness.Medians(func() (float64, error) {
		start := time.Now()
		reader, err := Follow(ctx, server, t.root)
		if err != nil {
			return 0, err
		}
		took := time.Since(start)
		defer reader.Close()
		return took.Seconds(), harness.Expect("rules", len(reader.Snapshot().Set().Rules), t.n)
	})
	if err == nil {
		r.Figure("rules: connect and load 10,000", "s", seconds[0], harness.AtMost(2))
	}
	return err
}

// editing counts, on the wire, what a reader fetches after one edit.
func editing(ctx context.Context, r *harness.Report, server string, t *tree) error {
	proxy, err := zktest.LaunchProxy(server)
	if err != nil {
		return err
	}
	defer proxy.Close()
	reader, err := Follow(ctx, proxy.Addr, t.root)
	if err != nil {
		return err
	}
	defer reader.Close()
	events := make(chan rules.Event, 2)
	reader.Listen(rules.ListenerFunc(func(e rules.Event) { events <- e }))
	<-events
	loadRequests, loadBytes := proxy.Traffic()
	label, err := t.edit(ctx)
	if err != nil {
		return err
	}
	select {
	case <-events:
	case <-ctx.Done():
		return ctx.Err()
	}
	requests, bytes := proxy.Traffic()
	r.Figure("rules: reads after one edit among 10,000", "", float64(requests-loadRequests), harness.AtMost(1))
	r.Ratio("rules: bytes read after one edit, against the load", "B", float64(bytes-loadBytes), float64(loadBytes), harness.Target{})
	return harness.Expect("label", reader.Probe(), label)
}

func spreading(ctx context.Context, r *harness.Report, server string, trees ...*tree) error {
	dir, err := os.MkdirTemp("", "upspout-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "follower")
	build := exec.CommandContext(ctx, "go", "build", "-o", binary, "github.com/upspout/upspout/bench/rules/follower")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building the follower: %w\n%s", err, output)
	}
	for _, t := range trees {
		delays, err := spread(ctx, binary, server, t)
		if err != nil {
			return err
		}
		name := fmt.Sprintf("rules: a change among %d reaches 3 processes", t.n)
		r.Figure(name+", median", "ms", harness.Percentile(delays, 50), harness.Target{})
		r.Figure(name+", 99th percentile", "ms", harness.Percentile(delays, 99), harness.AtMost(50))
	}
	return nil
}

// spread times edits in milliseconds, from before the write until the last of 3 processes has matched by the new rule.
func spread(ctx context.Context, binary, server string, t *tree) (delays []float64, err error) {
	const followers, edits = 3, 500
	var outputs []*bufio.Scanner
	for range followers {
		follower := exec.CommandContext(ctx, binary, server, t.root)
		follower.Stderr = os.Stderr
		input, inErr := follower.StdinPipe()
		output, outErr := follower.StdoutPipe()
		if err := cmp.Or(inErr, outErr, follower.Start()); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, input.Close(), follower.Wait()) }()
		lines := bufio.NewScanner(output)
		lines.Scan() // once it has loaded
		outputs = append(outputs, lines)
	}
	for range edits {
		start := time.Now()
		label, err := t.edit(ctx)
		for _, lines := range outputs {
			if err == nil {
				lines.Scan()
				err = harness.Expect("a follower's label", lines.Text(), label)
			}
		}
		if err != nil {
			return nil, err
		}
		delays = append(delays, time.Since(start).Seconds()*1000)
	}
	return delays, nil
}
