package main

import (
	"context"
	"errors"
	"os/exec"
	"strings"
	"time"

	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/bench/storm/probe"
	"github.com/upspout/upspout/bench/workload"
)

// leastWarmUp is how long each side runs flat out before it can count as warm. The JVM's compilers need most of it.
var leastWarmUp = map[string]time.Duration{
	"java": 10 * time.Second, "unbatched": 4 * time.Second, "multilang": 4 * time.Second, "upspout": 10 * time.Second,
}

// stream runs one workload on the cluster. Its samples are consecutive windows of the one warmed-up run.
func (d *driver) stream(ctx context.Context, load, workers, side string) (result probe.Result, err error) {
	watcher, err := probe.Watch()
	if err != nil {
		return result, err
	}
	defer watcher.Close()
	name := strings.Join([]string{load, workers, side}, "-")
	submit := exec.CommandContext(ctx, d.program, "storm", "submit", load, "--name", name, "--storm.workers", workers)
	if side != "upspout" {
		submit = d.java(ctx, "lib-worker", []string{"-XX:TieredStopAtLevel=1", "-Dstorm.jar=" + d.jar}, side, name, load, workers, d.program)
	}
	if err := execute(submit); err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, d.kill(ctx, name)) }()
	// The spout waits for the sinks to be ready, or its first tuples could time out.
	ready := func(r probe.Reading) bool { return r.Probes >= probes(load, workers, side) }
	if err := await(ctx, watcher, 0, 50*time.Millisecond, ready); err != nil {
		return result, err
	}
	if err := await(ctx, watcher, probe.Unlimited, 50*time.Millisecond, anyAck); err != nil {
		return result, err
	}

	least, window := leastWarmUp[side], time.Second
	if _, ok := probe.ShapeOf(load); ok { // there are many, so they are short, at our side's expense
		window /= 2
		if side == "upspout" {
			least = 4 * time.Second
		}
	}
	if load == "large" && workers == "2" { // our JVMs get so few tuples that they go on compiling for this long
		least = 30 * time.Second
	}
	if err := warmUp(watcher, least); err != nil {
		return result, err
	}
	peak, err := d.sample(watcher, name, probe.Unlimited, 0, window)
	if err != nil {
		return result, err
	}
	result = probe.Result{Throughput: peak.throughput, MemoryMB: peak.memoryMB, AtPeak: peak.latency}
	if load == "pipeline" && side != "multilang" {
		half, halfErr := d.sample(watcher, name, int64(peak.throughput/2), window/2, window/2)
		slow, slowErr := d.sample(watcher, name, 1000, window/2, window/2)
		idle, idleErr := d.sample(watcher, name, 0, window/2, window/4)
		if err := errors.Join(halfErr, slowErr, idleErr); err != nil {
			return result, err
		}
		result.AtHalf, result.AtThousand = half.latency, slow.latency
		result.CPUAtThousand, result.IdleCPU = slow.cpu, idle.cpu
	}
	return result, check(ctx, watcher, load, side)
}

// probes returns how many of a run's processes have one: each worker, or with multilang the spout and each sink.
func probes(load, workers, side string) int {
	switch {
	case side == "multilang" && load == "wordcount":
		return 3
	case side == "multilang" || workers == "2":
		return 2
	}
	return 1
}

// warmUp goes on past least for as long as the topology still gets faster.
func warmUp(watcher *probe.Watcher, least time.Duration) error {
	const step, gain = 2 * time.Second, 1.1
	var best float64
	last, err := watcher.Read(probe.Unlimited)
	for spent := step; err == nil; spent += step {
		time.Sleep(step)
		var now probe.Reading
		now, err = watcher.Read(probe.Unlimited)
		rate := now.RateSince(last)
		if spent >= least && rate <= best*gain {
			break
		}
		best, last = max(best, rate), now
	}
	return err
}

type medians struct{ throughput, latency, memoryMB, cpu float64 }

// sample lets the topology settle at a rate, and then takes the medians over some windows.
func (d *driver) sample(watcher *probe.Watcher, name string, rate int64, settle, window time.Duration) (medians, error) {
	if _, err := watcher.Read(rate); err != nil {
		return medians{}, err
	}
	time.Sleep(settle)
	var throughputs, latencies, memories []float64
	cpu := d.meterCPU(name)
	last, err := watcher.Read(rate)
	for i := 0; err == nil && i < harness.Rounds; i++ {
		time.Sleep(window)
		var now probe.Reading
		now, err = watcher.Read(rate)
		throughputs = append(throughputs, now.RateSince(last))
		latency := window // at least, if no timed tuple was acked in it
		if len(now.Latencies) > 0 {
			latency = harness.Percentile(now.Latencies, 99)
		}
		latencies, memories = append(latencies, latency.Seconds()*1000), append(memories, d.memoryMB(name))
		last = now
	}
	if err != nil {
		return medians{}, err
	}
	return medians{harness.Percentile(throughputs, 50), harness.Percentile(latencies, 50), harness.Percentile(memories, 50), cpu()}, nil
}

// check stops the spout, and compares what the sinks have counted with what it has emitted.
//
// With its batching on, Storm holds tuples from another worker until a batch of them is full. So Java may leave its
// last ones unacked, and its count may lack their share.
func check(ctx context.Context, watcher *probe.Watcher, load, side string) error {
	const mayStay = 20_000
	var last probe.Reading
	err := await(ctx, watcher, 0, 300*time.Millisecond, func(r probe.Reading) bool {
		still := r.Emitted == last.Emitted && r.Acked == last.Acked
		last = r
		unacked := r.Emitted - r.Acked
		return r.Failed > 0 || still && (unacked == 0 || side == "java" && unacked <= mayStay)
	})
	want, lacking := (last.Emitted+1)/2, last.Emitted-last.Acked
	if load == "wordcount" {
		want, lacking = last.Emitted*workload.WordsPerSentence, lacking*workload.WordsPerSentence
	} else if shape, ok := probe.ShapeOf(load); ok {
		want, lacking = last.Emitted*int64(shape.Copies()), lacking*int64(shape.Copies())
	}
	if last.Counted > want || last.Counted < want-lacking {
		err = errors.Join(err, harness.Expect("counted tuples", last.Counted, want))
	}
	return errors.Join(err, harness.Expect("failed tuples", last.Failed, 0))
}

func (d *driver) kill(ctx context.Context, name string) error {
	err := execute(exec.CommandContext(ctx, d.program, "storm", "kill", name, "--wait", "0s"))
	for err == nil && len(d.cluster.Workers(name)) > 0 {
		time.Sleep(100 * time.Millisecond)
		err = ctx.Err()
	}
	return err
}
