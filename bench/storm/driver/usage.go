package main

import (
	"time"

	"github.com/upspout/upspout/internal/testenv/storm"
)

// processes returns the ids of a topology's JVMs, their log writers and their children.
func (d *driver) processes(name string) []int {
	var pids []int
	for _, worker := range d.cluster.Workers(name) {
		pids = append(append(pids, worker.Children...), worker.JVM, worker.LogWriter)
	}
	return pids
}

func (d *driver) memoryMB(name string) float64 {
	var bytes int64
	for _, pid := range d.processes(name) {
		bytes += storm.Resident(pid)
	}
	return float64(bytes) / 1e6
}

// meterCPU returns a function that gives the percent of a core that a topology has used since this call.
func (d *driver) meterCPU(name string) func() float64 {
	pids := d.processes(name)
	used := func() (sum time.Duration) {
		for _, pid := range pids {
			sum += storm.CPUTime(pid)
		}
		return sum
	}
	before, began := used(), time.Now()
	return func() float64 { return 100 * float64(used()-before) / float64(time.Since(began)) }
}
