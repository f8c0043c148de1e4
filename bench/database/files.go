package database

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/components/file"
	"github.com/upspout/upspout/components/users"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/services"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/local"
)

const (
	fewRows   = 100
	fewRuns   = 11 // of which a sample is the median
	largeRows = 10_000_000
)

// runUpsert has one task of each component, so it writes on one connection as the baselines do.
func (s *store) runUpsert(ctx context.Context, path string) error {
	t := topology.New("upsert", services.Module)
	rows := file.AddSpout[repository.User](t, "input")
	kept := topology.AddBolt[*users.FilterBolt](t, "filter", users.NewFilterBolt).From(topology.Fields(rows, users.ID))
	topology.AddSink[*users.StoreBolt](t, "store", users.NewStoreBolt).From(topology.Fields(kept, users.ID))
	return local.Run(ctx, t, local.Config(map[string]string{s.key: s.address, "input.path": path}))
}

// withFile gives f the two ways to store a file of n users: by Upspout, and by hand.
func (s *store) withFile(ctx context.Context, n int, f func(ours harness.Side, byHand func(tuning) harness.Side) error) error {
	path, err := writeCSV(n)
	if err != nil {
		return err
	}
	defer os.Remove(path)
	return f(s.storing(ctx, n, func() error { return s.runUpsert(ctx, path) }), func(t tuning) harness.Side {
		return s.storing(ctx, n, func() error { return s.loadByHand(ctx, path, t) })
	})
}

// sweptFile compares with the best of the loop's settings.
func sweptFile(ctx context.Context, s *store, r *harness.Report) error {
	return s.withFile(ctx, bulkRows, func(ours harness.Side, byHand func(tuning) harness.Side) error {
		sides := []harness.Side{ours}
		for _, t := range s.tunings {
			sides = append(sides, byHand(t))
		}
		rates, err := harness.Medians(sides...)
		if err == nil {
			r.Ratio("`upsert` from CSV into "+s.name+", against a loop by hand at its best", "rows/s", rates[0], slices.Max(rates[1:]), harness.AtLeast(0.9))
			same := slices.IndexFunc(s.tunings, func(t tuning) bool { return t.batch == sinkBatch })
			r.Ratio("the same, against the loop that commits as often as a sink does", "rows/s", rates[0], rates[1+same], harness.AtLeast(0.9))
		}
		return err
	})
}

// smallFile is mostly the time to start and to stop. The table exists already.
func smallFile(ctx context.Context, s *store, r *harness.Report) error {
	repeated := func(side harness.Side) harness.Side {
		return func() (_ float64, err error) {
			rates := make([]float64, fewRuns)
			for i := 0; i < fewRuns && err == nil; i++ {
				rates[i], err = side()
			}
			return harness.Percentile(rates, 50), err
		}
	}
	return s.withFile(ctx, fewRows, func(ours harness.Side, byHand func(tuning) harness.Side) error {
		rates, err := harness.Medians(repeated(ours), repeated(byHand(s.tunings[0])))
		if err == nil {
			name := "`upsert` of 100 rows into " + s.name + ", from boot to close"
			r.Ratio(name+", against a loop that also connects", "rows/s", rates[0], rates[1], harness.AtLeast(0.9))
			r.Figure(name, "ms", fewRows/rates[0]*float64(time.Second/time.Millisecond), harness.Target{})
		}
		return err
	})
}

// largeFile runs each side once, since a run is long enough to be steady.
func largeFile(ctx context.Context, s *store, r *harness.Report) error {
	var tenth float64
	err := s.withFile(ctx, largeRows/10, func(ours harness.Side, _ func(tuning) harness.Side) (err error) {
		tenth, err = ours()
		return err
	})
	if err != nil {
		return err
	}
	return s.withFile(ctx, largeRows, func(ours harness.Side, byHand func(tuning) harness.Side) error {
		rate, oursErr := ours()
		bare, bareErr := byHand(s.tunings[0])()
		if err := errors.Join(oursErr, bareErr); err != nil {
			return err
		}
		name := "`upsert` of 10 million rows into " + s.name
		r.Ratio(name+", against a loop by hand; one run each", "rows/s", rate, bare, harness.AtLeast(0.9))
		r.Ratio(name+", against a tenth of them", "s", largeRows/rate, largeRows/10/tenth, harness.AtMost(12))
		return nil
	})
}
