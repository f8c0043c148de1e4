// Package harness is what the benchmark suites share: how sides are timed against each other, and how results are told.
package harness

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"
)

// Rounds is how many samples a median is taken of.
const Rounds = 5

// Suite is a group of measurements that the command line can name.
type Suite struct {
	Name  string
	About string
	Long  bool // it runs only when it is named, or with "all"
	// Run adds its results to the report. It returns an error if any side's output is wrong; a missed target is none.
	Run func(ctx context.Context, r *Report) error
}

// Side is one contestant. It does its work once, checks the output, and returns a figure, such as records a second.
type Side func() (float64, error)

// Medians runs the sides in turn, [Rounds] times after one round to warm up, so that a drift of the machine's speed
// hits all alike. It returns each side's median.
func Medians(sides ...Side) ([]float64, error) {
	samples := make([][]float64, len(sides))
	for round := range Rounds + 1 {
		for i, side := range sides {
			runtime.GC()
			figure, err := side()
			if err != nil {
				return nil, fmt.Errorf("side %d: %w", i+1, err)
			}
			if round > 0 {
				samples[i] = append(samples[i], figure)
			}
		}
	}
	medians := make([]float64, len(sides))
	for i, s := range samples {
		medians[i] = Percentile(s, 50)
	}
	return medians, nil
}

// Rate returns a side that times work, which handles n items, and gives items a second.
func Rate(n int, work func() error) Side {
	return func() (float64, error) {
		start := time.Now()
		err := work()
		return float64(n) / time.Since(start).Seconds(), err
	}
}

// Percentile returns the sample that p percent of the samples are below. It sorts them.
func Percentile[T float64 | time.Duration](samples []T, p float64) T {
	slices.Sort(samples)
	return samples[min(int(float64(len(samples))*p/100), len(samples)-1)]
}

// Expect returns an error unless an output is what it should be.
func Expect[T comparable](what string, got, want T) error {
	if got != want {
		return fmt.Errorf("%s: got %v, want %v", what, got, want)
	}
	return nil
}
