package kafka

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/zap"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/fault"
	"github.com/upspout/upspout/topology"
)

const (
	pollRecords = 4096
	// fetchBytes bounds what waits in memory for each broker. A single larger batch is still fetched.
	fetchBytes = 2 << 20
)

// SpoutConfig is the keys under a spout's name.
type SpoutConfig struct {
	Connection
	Topic          []string      `help:"the topics to read" validate:"min=1,dive,required"`
	Group          string        `help:"the consumer group; TOPOLOGY.NAME if empty"`
	Start          string        `help:"where to begin in a partition for which the group has no offset" validate:"oneof=earliest latest"`
	CommitInterval time.Duration `help:"how often acked offsets are committed" validate:"min=100ms"`
	Handover       time.Duration `help:"how long a partition that moves waits for its tuples to be acked" validate:"min=1ms"`
	SessionTimeout time.Duration `help:"how long the partitions of a dead process stay unread" validate:"min=100ms"`
}

// ErrSkip is what a decoder returns to have the record acked without a tuple or a dead letter.
var ErrSkip = errors.New("skip this record")

// SpoutOption changes how a spout makes its tuples.
type SpoutOption[T any] struct {
	decode func(*kgo.Record) (T, error)
}

// Decode replaces JSON. The function sees key, headers and time too, and may keep the record's bytes.
// Its error, or its panic, makes the record a dead letter, unless the error is [topology.Transient] or [ErrSkip].
func Decode[T any](decode func(*kgo.Record) (T, error)) SpoutOption[T] { return SpoutOption[T]{decode} }

// AddSpout adds a spout that emits a T for each record of NAME.topic, which is NAME by default.
// Its keys are those of [SpoutConfig]. Each task is a member of the group, so each partition has one reader.
func AddSpout[T any](t *topology.Topology, name string, opts ...SpoutOption[T]) *topology.SpoutNode[T] {
	decode := decodeJSON[T]
	for _, opt := range opts {
		decode = opt.decode
	}
	constructor := func(config SpoutConfig, task *topology.Task) *spout[T] {
		config.Group = cmp.Or(config.Group, task.Topology()+"."+name)
		return &spout[T]{name: name, config: config, decode: decode, member: newMember(config.Handover, task.Logger())}
	}
	return topology.AddSpout[*spout[T]](t, name, constructor).With(di.Config(name, SpoutConfig{
		Connection: defaultConnection(), Topic: []string{name}, Start: "earliest",
		CommitInterval: time.Second, Handover: 30 * time.Second, SessionTimeout: 30 * time.Second,
	}))
}

func decodeJSON[T any](record *kgo.Record) (value T, err error) {
	switch {
	case record.Value == nil:
		return value, errors.New("the record is a tombstone: to handle or skip those, give the spout kafka.Decode")
	case !utf8.Valid(record.Value):
		return value, errors.New("the value is not UTF-8 text, so it is not JSON: for another format, give the spout kafka.Decode")
	case string(bytes.TrimSpace(record.Value)) == "null":
		return value, errors.New("the value is null")
	}
	err = json.Unmarshal(record.Value, &value)
	return value, err
}

type spout[T any] struct {
	name    string
	config  SpoutConfig
	decode  func(*kgo.Record) (T, error)
	member  *member
	client  *kgo.Client
	waiting []delivery // polled, and not yet emitted
}

func (s *spout[T]) Open(ctx context.Context, _ *topology.Task) (err error) {
	start := kgo.NewOffset().AtStart()
	if s.config.Start == "latest" {
		start = start.AtEnd()
	}
	s.client, err = s.config.connect(ctx, s.name, s.config.Topic,
		kgo.ConsumerGroup(s.config.Group), kgo.ConsumeTopics(s.config.Topic...), kgo.ConsumeStartOffset(start),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxBytes(fetchBytes), kgo.FetchMaxWait(time.Second),
		kgo.SessionTimeout(s.config.SessionTimeout), kgo.HeartbeatInterval(min(s.config.SessionTimeout/10, time.Second)),
		kgo.RebalanceTimeout(s.config.Handover+3*s.config.Timeout), kgo.BlockRebalanceOnPoll(),
		kgo.OnPartitionsRevoked(s.member.handOver), kgo.OnPartitionsLost(s.member.lose),
		kgo.AutoCommitMarks(), kgo.AutoCommitInterval(s.config.CommitInterval),
		kgo.AutoCommitCallback(func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, _ *kmsg.OffsetCommitResponse, err error) {
			if err != nil && !errors.Is(err, context.Canceled) {
				s.member.log.Warn("can't commit offsets for now", zap.Error(err))
			}
		}),
	)
	return err
}

func (s *spout[T]) Next(ctx context.Context, out *topology.Source[T]) error {
	var failed error
	if len(s.waiting) == 0 {
		failed = s.poll(ctx)
	}
	for ; len(s.waiting) > 0; s.waiting = s.waiting[1:] {
		if err := s.emit(&s.waiting[0], out); err != nil {
			return err
		}
	}
	s.waiting = nil
	return failed
}

// poll fills s.waiting. No partition moves until its records are on the member's books, and none is held up after that.
func (s *spout[T]) poll(ctx context.Context) (failed error) {
	patience, cancel := context.WithTimeout(ctx, s.config.Timeout)
	defer cancel()
	fetches := s.client.PollRecords(patience, pollRecords)
	s.waiting = s.member.take(s.client, fetches)
	s.client.AllowRebalance()

	fetches.EachError(func(topic string, partition int32, err error) {
		_, dataLoss := errors.AsType[*kgo.ErrDataLoss](err)
		switch {
		case ctx.Err() != nil:
			failed = ctx.Err()
		case errors.Is(err, patience.Err()):
			failed = s.ping(ctx)
		case dataLoss:
			s.member.log.Error("the cluster has lost records", zap.Error(err))
		case topic == "":
			failed = topology.Transient(fmt.Errorf("group %q: %w", s.config.Group, err))
		default:
			failed = topology.Transient(fmt.Errorf("topic %q, partition %d: %w", topic, partition, err))
		}
	})
	return failed
}

// ping tells a quiet topic from a cluster that is down, which the client retries without a word.
func (s *spout[T]) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, s.config.Timeout)
	defer cancel()
	if err := s.client.Ping(ctx); err != nil {
		return topology.Transient(s.config.unreachable(s.name, err))
	}
	return nil
}

// emit uses up d, unless the decoder fails with a transient error.
func (s *spout[T]) emit(d *delivery, out *topology.Source[T]) error {
	var skipped []uint64
	defer func() { s.member.ack(s.client, skipped) }()
	for ; len(d.records) > 0; d.records, d.id = d.records[1:], d.id+1 {
		if d.partition.gone.Load() {
			skipped = append(skipped, d.id) // the new owner reads it
			continue
		}
		record := d.records[0]
		value, err := s.decodeSafely(record)
		if err == nil {
			out.Emit(value, d.id)
			continue
		}
		err = fmt.Errorf("topic %q, partition %d, offset %d: %w", record.Topic, record.Partition, record.Offset, err)
		switch {
		case errors.Is(err, ErrSkip):
			skipped = append(skipped, d.id)
		case fault.IsTransient(err):
			return err
		default:
			out.Reject(string(record.Value), d.id, err)
		}
	}
	return nil
}

func (s *spout[T]) decodeSafely(record *kgo.Record) (value T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic while decoding: %v", cause)
		}
	}()
	return s.decode(record)
}

func (s *spout[T]) Ack(_ context.Context, ids []uint64) error {
	s.member.ack(s.client, ids)
	return nil
}

// Close commits what is acked and leaves the group, so that the partitions move at once.
func (s *spout[T]) Close(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, s.config.Timeout)
	defer cancel()
	s.member.close()
	err := s.client.CommitMarkedOffsets(ctx)
	if err != nil {
		// What is not committed is read again, and that is no failure of an at-least-once source.
		s.member.log.Warn("the last offsets were not committed, so some records will be read again", zap.Error(err))
	}
	_ = s.client.LeaveGroupContext(ctx) // otherwise the session's timeout has the same effect
	s.client.Close()
	return nil
}
