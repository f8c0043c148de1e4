package sources

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/components/kafka"
	testkafka "github.com/upspout/upspout/internal/testenv/kafka"
	"github.com/upspout/upspout/topology"
)

const (
	kafkaRecords    = 3_000_000
	kafkaPartitions = 4
)

// decoder turns a record into a user, the same way for both sides.
type decoder func(*kgo.Record) (user, error)

func fromJSON(record *kgo.Record) (u user, err error) {
	err = json.Unmarshal(record.Value, &u)
	return u, err
}

// undecoded leaves nothing to measure but the transport.
func undecoded(record *kgo.Record) (user, error) { return user{Age: len(record.Value)}, nil }

func measureKafka(ctx context.Context, r *harness.Report) error {
	if !r.Wants("Kafka") {
		return nil
	}
	broker, err := testkafka.Launch()
	if err != nil {
		return err
	}
	defer broker.Close()
	large, small := &topic{addr: broker.Addr, name: "large", records: kafkaRecords}, &topic{addr: broker.Addr, name: "small", records: kafkaRecords / 10}
	if err := errors.Join(large.fill(ctx, broker), small.fill(ctx, broker)); err != nil {
		return err
	}

	raw := func(t *topic) harness.Side { return t.bySpout(ctx, t.rawTally, kafka.Decode(undecoded)) }
	rates, err := harness.Medians(
		raw(large), large.byLoop(ctx, large.rawTally, undecoded),
		small.bySpout(ctx, tallyOf(small.records)), small.byLoop(ctx, tallyOf(small.records), fromJSON),
	)
	if err != nil {
		return err
	}
	r.Ratio("Kafka spout without decoding, against a poll loop", "records/s", rates[0], rates[1], harness.AtLeast(0.8))
	r.Ratio("Kafka spout with JSON, against a poll loop", "records/s", rates[2], rates[3], harness.AtLeast(0.8))
	run := func(side harness.Side) func() error { return func() error { _, err := side(); return err } }
	return flatMemory(r, "Kafka spout's memory", run(raw(large)), run(raw(small)))
}

type topic struct {
	addr, name string
	records    int
	rawTally   tally
}

func (t *topic) fill(ctx context.Context, broker *testkafka.Broker) error {
	if err := broker.CreateTopic(ctx, t.name, kafkaPartitions, nil); err != nil {
		return err
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(t.addr), kgo.DefaultProduceTopic(t.name), kgo.RecordPartitioner(kgo.RoundRobinPartitioner()))
	if err != nil {
		return err
	}
	defer client.Close()
	var records []*kgo.Record
	for n := range t.records {
		value, err := json.Marshal(userNumber(n))
		if err != nil {
			return err
		}
		t.rawTally.add(user{Age: len(value)})
		if records = append(records, kgo.SliceRecord(value)); len(records) == 4000 || n == t.records-1 {
			if err := client.ProduceSync(ctx, records...).FirstErr(); err != nil {
				return err
			}
			records = nil
		}
	}
	return nil
}

// Each side joins a new group, and is timed from its start to its last record.

func (t *topic) bySpout(ctx context.Context, want tally, opts ...kafka.SpoutOption[user]) harness.Side {
	return func() (float64, error) {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		var got tally
		var took time.Duration
		top, start := topology.New("kafka"), time.Now()
		keys := map[string]string{"in.brokers": t.addr, "in.topic": t.name, "in.group": rand.Text()}
		err := drain(ctx, top, kafka.AddSpout(top, "in", opts...), keys, func(batch []user) {
			for _, u := range batch {
				got.add(u)
			}
			if got.count >= want.count {
				took = time.Since(start)
				stop()
			}
		})
		return float64(t.records) / took.Seconds(), errors.Join(err, harness.Expect("the spout's tally", got, want))
	}
}

func (t *topic) byLoop(ctx context.Context, want tally, decode decoder) harness.Side {
	return func() (float64, error) {
		start := time.Now()
		client, err := kgo.NewClient(kgo.SeedBrokers(t.addr), kgo.ConsumeTopics(t.name), kgo.ConsumerGroup(rand.Text()))
		if err != nil {
			return 0, err
		}
		defer client.Close()
		var got tally
		for got.count < want.count {
			fetches := client.PollFetches(ctx)
			if err := fetches.Err(); err != nil {
				return 0, err
			}
			for record := range fetches.RecordsAll() {
				u, err := decode(record)
				if err != nil {
					return 0, err
				}
				got.add(u)
			}
		}
		return float64(t.records) / time.Since(start).Seconds(), harness.Expect("the loop's tally", got, want)
	}
}
