package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/fault"
	"github.com/upspout/upspout/topology"
)

// batchOverhead is more than a batch's header and one record's framing take.
const batchOverhead = 1 << 10

// SinkConfig is the keys under a sink's name.
type SinkConfig struct {
	Connection
	Topic          string `help:"the topic to write" validate:"required"`
	MaxRecordBytes int    `help:"a larger record becomes a dead letter; keep it below the topic's max.message.bytes" validate:"min=1,max=100000000"`
}

// SinkOption changes how a sink makes its records.
type SinkOption[T any] struct{ apply func(*sink[T]) }

// Encode replaces JSON. The function sets the record's value, and may set its key, headers and time.
// Its error makes the tuple a dead letter, unless the error is [topology.Transient].
func Encode[T any](encode func(T, *kgo.Record) error) SinkOption[T] {
	return SinkOption[T]{func(s *sink[T]) { s.encode = encode }}
}

// Key gives each record a key. Records with one key go to one partition, the same as from Kafka's Java client.
func Key[T any](key func(T) string) SinkOption[T] {
	return SinkOption[T]{func(s *sink[T]) { s.key = key }}
}

// AddSink adds a sink that writes each tuple to NAME.topic, which is NAME by default. Its keys are those of
// [SinkConfig]. A tuple is acked once all in-sync replicas have it.
func AddSink[T any](t *topology.Topology, name string, opts ...SinkOption[T]) *topology.SinkNode[T] {
	constructor := func(config SinkConfig) *sink[T] {
		s := &sink[T]{name: name, config: config, encode: encodeJSON[T]}
		for _, opt := range opts {
			opt.apply(s)
		}
		return s
	}
	defaults := SinkConfig{Connection: defaultConnection(), Topic: name, MaxRecordBytes: 1_000_000}
	return topology.AddSink[*sink[T]](t, name, constructor).With(di.Config(name, defaults))
}

func encodeJSON[T any](value T, record *kgo.Record) (err error) {
	record.Value, err = json.Marshal(&value)
	return err
}

type sink[T any] struct {
	name   string
	config SinkConfig
	encode func(T, *kgo.Record) error
	key    func(T) string
	client *kgo.Client
}

func (s *sink[T]) Prepare(ctx context.Context, _ *topology.Task) (err error) {
	s.client, err = s.config.connect(ctx, s.name, []string{s.config.Topic},
		kgo.DefaultProduceTopic(s.config.Topic), kgo.RequiredAcks(kgo.AllISRAcks()),
		kgo.ProducerBatchMaxBytes(int32(s.config.MaxRecordBytes+batchOverhead)),
		// A write that hangs must come back, so that health can report it. Its retry may then repeat records.
		kgo.RecordDeliveryTimeout(3*s.config.Timeout), kgo.AllowIdempotentProduceCancellation(),
	)
	return err
}

// Write sends nothing unless it can encode the whole batch, so that splitting a bad one repeats no record.
func (s *sink[T]) Write(ctx context.Context, batch []T) error {
	records, pointers := make([]kgo.Record, len(batch)), make([]*kgo.Record, len(batch))
	for i, value := range batch {
		pointers[i] = &records[i]
		if err := s.fill(pointers[i], value); err != nil {
			if fault.IsTransient(err) {
				return err
			}
			return topology.Reject(err)
		}
	}
	var rejected error
	for _, result := range s.client.ProduceSync(ctx, pointers...) {
		if result.Err == nil {
			continue
		}
		err := fmt.Errorf("topic %q: %w", result.Record.Topic, result.Err)
		if !isBadRecord(err) {
			return topology.Transient(err)
		}
		rejected = topology.Reject(err)
	}
	return rejected
}

func (s *sink[T]) fill(record *kgo.Record, value T) error {
	if s.key != nil {
		record.Key = []byte(s.key(value))
	}
	if err := s.encode(value, record); err != nil {
		return err
	}
	size := len(record.Key) + len(record.Value)
	for _, header := range record.Headers {
		size += len(header.Key) + len(header.Value)
	}
	if size > s.config.MaxRecordBytes {
		return fmt.Errorf("the record has %d bytes, and %s.max-record-bytes is %d", size, s.name, s.config.MaxRecordBytes)
	}
	return nil
}

func isBadRecord(err error) bool {
	return errors.Is(err, kerr.MessageTooLarge) || errors.Is(err, kerr.RecordListTooLarge) ||
		errors.Is(err, kerr.InvalidRecord) || errors.Is(err, kerr.InvalidTimestamp)
}

func (s *sink[T]) Close(context.Context) error {
	s.client.Close()
	return nil
}
