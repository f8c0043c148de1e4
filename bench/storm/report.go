package storm

import (
	"maps"
	"slices"
	"strings"

	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/bench/storm/probe"
)

type measure struct {
	name, unit string
	of         func(probe.Result) float64
}

var measures = []measure{
	{"throughput", "/s", func(r probe.Result) float64 { return r.Throughput }},
	{"99th percentile at 1,000/s", "ms", func(r probe.Result) float64 { return r.AtThousand }},
	{"99th percentile at half its peak", "ms", func(r probe.Result) float64 { return r.AtHalf }},
	{"99th percentile at its peak", "ms", func(r probe.Result) float64 { return r.AtPeak }},
	{"CPU at 1,000/s", "%", func(r probe.Result) float64 { return r.CPUAtThousand }},
	{"CPU when idle", "%", func(r probe.Result) float64 { return r.IdleCPU }},
	{"memory", "MB", func(r probe.Result) float64 { return r.MemoryMB }},
	{"to first ack, without a cluster", "ms", func(r probe.Result) float64 { return r.StartSeconds * 1000 }},
}

var baselines = map[string]string{"java": "Java", "multilang": "our multilang mode"}

// report compares our run of a group with each of the others. A run without its counterpart gives bare figures.
func report(r *harness.Report, group string, sides map[string]probe.Result) {
	if local, java := sides["local"], sides["java"]; local.Throughput > 0 && java.Throughput > 0 {
		r.Ratio("storm "+group+", the local engine against Java", "/s", local.Throughput, java.Throughput, harness.AtLeast(10))
	}
	ours, compared := sides["upspout"]
	for _, side := range slices.Sorted(maps.Keys(sides)) {
		for i, m := range measures {
			switch figure := m.of(sides[side]); {
			case figure == 0:
			case !compared || len(sides) == 1:
				r.Figure("storm "+sides[side].Run+", "+m.name, m.unit, figure, harness.Target{})
			case baselines[side] != "":
				var target harness.Target
				if i == 0 {
					target = throughputTarget(group)
				}
				r.Ratio("storm "+group+", "+m.name+", against "+baselines[side], m.unit, m.of(ours), figure, target)
			}
		}
	}
}

func throughputTarget(group string) harness.Target {
	if strings.HasPrefix(group, "pipeline") || strings.HasPrefix(group, "wordcount") {
		return harness.AtLeast(10)
	}
	return harness.AtLeast(1)
}
