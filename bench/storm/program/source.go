package main

import (
	"context"
	"time"

	"github.com/upspout/upspout/bench/storm/probe"
	"github.com/upspout/upspout/bench/workload"
	"github.com/upspout/upspout/topology"
)

const (
	perCall    = 256
	slowRate   = 10_000 // up to this rate every tuple is timed
	sampleMask = 1023
)

// source emits at the driver's rate. A timed tuple's id is the time of its emit, and any other's is 0.
type source[T any] struct {
	probe *probe.Probe
	tuple func(n int64) T
	epoch time.Time

	next        int64
	rate        int64
	rateSince   time.Time
	firstAtRate int64
}

func newSource[T any](p *probe.Probe, tuple func(n int64) T) *source[T] {
	return &source[T]{probe: p, tuple: tuple, epoch: time.Now()}
}

func (s *source[T]) Next(_ context.Context, out *topology.Source[T]) error {
	if rate := s.probe.Rate.Load(); rate != s.rate {
		s.rate, s.rateSince, s.firstAtRate = rate, time.Now(), s.next
	}
	due, mask := int64(perCall), int64(sampleMask)
	if s.rate != probe.Unlimited {
		due = min(due, s.firstAtRate+int64(time.Since(s.rateSince).Seconds()*float64(s.rate))-s.next)
		if s.rate <= slowRate {
			mask = 0
		}
	}
	if part := s.next % workload.HeldTogether; s.rate == 0 && part > 0 {
		due = workload.HeldTogether - part // so that no input stays held
	}
	if due <= 0 {
		time.Sleep(time.Millisecond) // as Storm does for a Java spout that has nothing to emit
		return nil
	}
	for n := s.next; n < s.next+due; n++ {
		var id uint64
		if n&mask == 0 {
			id = uint64(time.Since(s.epoch))
		}
		out.Emit(s.tuple(n), id)
	}
	s.next += due
	s.probe.Emitted.Store(s.next)
	return nil
}

func (s *source[T]) Ack(_ context.Context, ids []uint64) error {
	now := time.Since(s.epoch)
	for _, id := range ids {
		if id != 0 {
			s.probe.Timed(now - time.Duration(id))
		}
	}
	s.probe.Acked.Add(int64(len(ids)))
	return nil
}
