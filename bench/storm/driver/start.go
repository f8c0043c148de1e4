package main

import (
	"context"
	"os"
	"os/exec"
	"time"

	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/bench/storm/probe"
)

// timeStart times a run without a cluster, from the start of its process to its first ack.
func (d *driver) timeStart(ctx context.Context, side string) (probe.Result, error) {
	scratch, err := os.MkdirTemp("", "upspout-bench-")
	if err != nil {
		return probe.Result{}, err
	}
	defer os.RemoveAll(scratch)
	samples := make([]float64, harness.Rounds)
	for i := range samples {
		cmd := exec.CommandContext(ctx, d.program, "run")
		if side == "java" {
			cmd = d.java(ctx, "lib", []string{"-Djava.io.tmpdir=" + scratch}, "local")
		}
		cmd.Dir = scratch
		if samples[i], err = untilFirstAck(ctx, cmd); err != nil {
			return probe.Result{}, err
		}
	}
	return probe.Result{StartSeconds: harness.Percentile(samples, 50)}, nil
}

func untilFirstAck(ctx context.Context, cmd *exec.Cmd) (seconds float64, err error) {
	watcher, err := probe.Watch()
	if err != nil {
		return 0, err
	}
	defer watcher.Close()
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	defer func() {
		_ = cmd.Process.Kill() // it may have ended, which await then reports
		_ = cmd.Wait()
	}()
	err = await(ctx, watcher, 1000, time.Millisecond, anyAck)
	return time.Since(began).Seconds(), err
}
