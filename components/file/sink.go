package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/upspout/upspout/components/file/internal/rows"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/topology"
)

// SinkConfig is the keys under a sink's name.
type SinkConfig struct {
	Path     string `help:"the file to append to, or - for standard output" validate:"required"`
	Format   string `help:"without it, the file's extension decides, or else it is jsonl" validate:"omitempty,oneof=csv tsv jsonl"`
	Verbatim bool   `help:"put no apostrophe before text that a spreadsheet would run as a formula"`
}

// Validate refuses a name that promises what the file would not be.
func (c SinkConfig) Validate() error {
	if strings.EqualFold(filepath.Ext(c.Path), ".gz") {
		return errors.New("path ends in .gz, but the sink does not compress: drop the extension, or write to - and pipe that through gzip")
	}
	return nil
}

// SinkOption sets a program's own defaults for a sink's keys.
type SinkOption func(*SinkConfig)

// AddSink adds a sink that appends each tuple to the file at NAME.path. Its keys are those of [SinkConfig].
// A tuple is acked once it is on the disk. Any number of tasks and processes may share the file.
func AddSink[T any](t *topology.Topology, name string, opts ...SinkOption) *topology.SinkNode[T] {
	var defaults SinkConfig
	for _, opt := range opts {
		opt(&defaults)
	}
	return topology.AddSink[*sink[T]](t, name, newSink[T]).With(di.Config(name, defaults), di.Provide(newStandardOutput))
}

type sink[T any] struct {
	row     T
	encoder *rows.Encoder
	records []byte
	append  func(records []byte) error
}

func newSink[T any](config SinkConfig, stdout *standardOutput) (_ *sink[T], err error) {
	s := new(sink[T])
	format := cmp.Or(rows.Format(config.Format), formatOf(config.Path), rows.JSONLines)
	if s.encoder, err = rows.NewEncoder(&s.row, format, config.Verbatim); err != nil {
		return nil, err
	}
	header := s.encoder.Header()
	s.append = appender{config.Path, header}.append
	if config.Path == standardStream {
		s.append = func(records []byte) error { return stdout.append(header, records) }
	}
	return s, nil
}

// Prepare writes the header, and so finds a wrong path or a file with other columns before any tuple arrives.
func (s *sink[T]) Prepare(_ context.Context, task *topology.Task) error {
	if err := s.append(nil); err != nil {
		return fmt.Errorf("%s.path: %w", task.Component(), err)
	}
	return nil
}

func (s *sink[T]) Write(_ context.Context, batch []T) (err error) {
	s.records = s.records[:0]
	for _, s.row = range batch {
		if s.records, err = s.encoder.Append(s.records); err != nil {
			return topology.Reject(err)
		}
	}
	return topology.Transient(s.append(s.records))
}

// standardOutput is shared by a sink's tasks, so that it has one header.
type standardOutput struct {
	mu      sync.Mutex
	started bool
}

func newStandardOutput() *standardOutput { return new(standardOutput) }

func (o *standardOutput) append(header, records []byte) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.started {
		if _, err := os.Stdout.Write(header); err != nil {
			return err
		}
		o.started = true
	}
	_, err := os.Stdout.Write(records)
	return err
}
