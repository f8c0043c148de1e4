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
	{"memory", "MB", func(r probe.Result) float64 { return r.MemoryMB }},
	{"to first ack, without a cluster", "ms", func(r probe.Result) float64 { return r.StartSeconds * 1000 }},
}

var baselines = map[string]string{"java": "Java", "multilang": "our multilang mode"}

// report compares our run of a group with each of the others. A run without its counterpart gives bare figures.
func report(r *harness.Report, group string, sides map[string]probe.Result) {
	ours, compared := sides["upspout"]
	for _, side := range slices.Sorted(maps.Keys(sides)) {
		for i, m := range measures {
			switch figure := m.of(sides[side]); {
			case figure == 0:
			case !compared || len(sides) == 1:
				r.Figure("storm "+sides[side].Run+", "+m.name, m.unit, figure, harness.Target{})
			case side != "upspout":
				var target harness.Target
				if i == 0 {
					target = throughputTarget(group, side)
				}
				r.Ratio("storm "+group+", "+m.name+", against "+baselines[side], m.unit, m.of(ours), figure, target)
			}
		}
	}
}

func throughputTarget(group, baseline string) harness.Target {
	switch {
	case baseline == "multilang":
		return harness.AtLeast(10)
	case strings.HasPrefix(group, "large"):
		return harness.AtLeast(1)
	}
	return harness.AtLeast(2)
}
