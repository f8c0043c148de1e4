package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/services"
	"github.com/upspout/upspout/topology"
)

var sampleUsers = []repository.User{
	{ID: 1, Name: "Alder", Email: "alder@example.com", Age: 34},
	{ID: 2, Name: "Birch", Email: "birch@example.org", Age: 17},
	{ID: 4, Name: "Dogwood", Email: "dogwood@example.net", Age: 18},
	{ID: 8, Name: "Hazel", Email: "hazel@example.com", Age: 23},
}

// SampleConfig shares the key input.path with the file spout.
type SampleConfig struct {
	Path string `help:"a file of users; without it, a few made-up ones are offered over and over"`
}

// SampleSpout emits the same users four times a second, unless there is a file to read.
type SampleSpout struct {
	config SampleConfig
	sent   uint64
}

// NewSampleSpout returns the spout.
func NewSampleSpout(config SampleConfig) *SampleSpout { return &SampleSpout{config: config} }

// Next waits, and emits each user once.
func (s *SampleSpout) Next(ctx context.Context, out *topology.Source[repository.User]) error {
	if s.config.Path != "" {
		return io.EOF
	}
	select {
	case <-time.After(250 * time.Millisecond):
	case <-ctx.Done():
		return ctx.Err()
	}
	for _, user := range sampleUsers {
		s.sent++
		out.Emit(user, s.sent)
	}
	return nil
}

// VerdictSink prints what the filter makes of a user, at first and whenever that changes.
type VerdictSink struct {
	filter *services.FilterService
	last   map[int64]string
}

// NewVerdictSink returns the sink.
func NewVerdictSink(filter *services.FilterService) *VerdictSink {
	return &VerdictSink{filter: filter, last: map[int64]string{}}
}

// Write asks the filter about each user.
func (s *VerdictSink) Write(_ context.Context, batch []repository.User) error {
	for _, user := range batch {
		verdict := "dropped"
		if s.filter.Allows(user) {
			verdict = "kept"
		}
		if s.last[user.ID] != verdict {
			s.last[user.ID] = verdict
			fmt.Printf("%s, aged %d, is %s\n", user.Name, user.Age, verdict)
		}
	}
	return nil
}
