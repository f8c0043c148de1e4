package harness

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
)

// Report prints results as the rows of a Markdown table, as they come.
type Report struct {
	out    io.Writer
	only   string
	missed int
}

// NewReport prints the head of a table. Only limits the suites that ask [Report.Wants].
func NewReport(out io.Writer, only string) *Report {
	fmt.Fprintln(out, "| measure | Upspout | baseline | ratio | target | |\n|---|--:|--:|--:|--:|---|")
	return &Report{out: out, only: only}
}

// Wants reports whether a measurement of that name has been asked for.
func (r *Report) Wants(name string) bool { return strings.Contains(name, r.only) }

// Missed returns how many targets were missed.
func (r *Report) Missed() int { return r.missed }

// Target is a bound on a ratio or a figure. The zero Target is none.
type Target struct {
	sign  string
	bound float64
}

// AtLeast is a lower bound.
func AtLeast(bound float64) Target { return Target{"≥ ", bound} }

// AtMost is an upper bound.
func AtMost(bound float64) Target { return Target{"≤ ", bound} }

// Ratio adds a row for ours divided by the baseline's figure, which the target bounds.
func (r *Report) Ratio(name, unit string, ours, baseline float64, target Target) {
	r.row(name, number(ours)+" "+unit, number(baseline)+" "+unit, number(ours/baseline)+"x", ours/baseline, target, "x")
}

// Figure adds a row for a figure that has no baseline.
func (r *Report) Figure(name, unit string, value float64, target Target) {
	r.row(name, number(value)+" "+unit, "", "", value, target, " "+unit)
}

func (r *Report) row(name, ours, baseline, ratio string, value float64, target Target, unit string) {
	goal, verdict := "", ""
	if target != (Target{}) {
		goal, verdict = target.sign+number(target.bound)+unit, "met"
		if value != target.bound && (value < target.bound) == (target == AtLeast(target.bound)) {
			verdict = "MISSED"
			r.missed++
		}
	}
	fmt.Fprintf(r.out, "| %s | %s | %s | %s | %s | %s |\n", name, ours, baseline, ratio, goal, verdict)
}

// number keeps three digits.
func number(x float64) string {
	switch {
	case math.Abs(x) >= 999_500:
		return number(x/1e6) + " M"
	case math.Abs(x) >= 9_995:
		return number(x/1e3) + " k"
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
