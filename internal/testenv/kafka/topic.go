package kafka

import (
	"context"
	"crypto/rand"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const patience = 3 * time.Minute

// CreateTopic creates a topic with the given settings, and returns once the broker lists it.
func (b *Broker) CreateTopic(ctx context.Context, name string, partitions int32, settings map[string]string) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(b.Addr), kgo.RequestRetries(0))
	if err != nil {
		return err
	}
	defer client.Close()
	topic := kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: partitions, ReplicationFactor: 1}
	for key, value := range settings {
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: key, Value: &value})
	}
	create := kmsg.CreateTopicsRequest{Topics: []kmsg.CreateTopicsRequestTopic{topic}, TimeoutMillis: int32(patience.Milliseconds())}
	created, err := create.RequestWith(ctx, client)
	if err != nil {
		return err
	}
	if err := kerr.ErrorForCode(created.Topics[0].ErrorCode); err != nil {
		return err
	}
	for {
		listed, err := (&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &name}}}).RequestWith(ctx, client)
		if err != nil || listed.Topics[0].ErrorCode == 0 {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// Topic is a topic that belongs to one test.
type Topic struct {
	Name   string
	broker *Broker
	client *kgo.Client
	tb     testing.TB
}

// Topic creates a topic with a name of its own. settings may be nil.
func (b *Broker) Topic(tb testing.TB, partitions int32, settings map[string]string) *Topic {
	tb.Helper()
	t := &Topic{Name: "test-" + rand.Text(), broker: b, tb: tb}
	require.NoError(tb, b.CreateTopic(tb.Context(), t.Name, partitions, settings))
	t.client = t.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()))
	return t
}

// Client returns a client that produces to the topic, and is closed when the test ends.
func (t *Topic) Client(opts ...kgo.Opt) *kgo.Client {
	t.tb.Helper()
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(t.broker.Addr), kgo.DefaultProduceTopic(t.Name),
		kgo.MetadataMinAge(50*time.Millisecond), kgo.UnknownTopicRetries(-1))...)
	require.NoError(t.tb, err)
	t.tb.Cleanup(client.Close)
	return client
}

// Produce writes each record to the partition that it names.
func (t *Topic) Produce(records ...*kgo.Record) {
	t.tb.Helper()
	require.NoError(t.tb, t.client.ProduceSync(t.tb.Context(), records...).FirstErr())
}

// Read returns the topic's records up to the first for which last is true.
func (t *Topic) Read(last func(*kgo.Record) bool) (records []*kgo.Record) {
	t.tb.Helper()
	client := t.Client(kgo.ConsumeTopics(t.Name))
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.tb.Context(), patience)
	defer cancel()
	for {
		fetches := client.PollFetches(ctx)
		require.NoError(t.tb, fetches.Err())
		for record := range fetches.RecordsAll() {
			if records = append(records, record); last(record) {
				return records
			}
		}
	}
}

// Committed returns a group's offset in a partition, or -1 if there is none or the broker can't tell yet.
func (t *Topic) Committed(group string, partition int32) int64 {
	request := kmsg.OffsetFetchRequest{Group: group, Topics: []kmsg.OffsetFetchRequestTopic{{Topic: t.Name, Partitions: []int32{partition}}}}
	response, err := request.RequestWith(t.tb.Context(), t.client)
	if err != nil || response.ErrorCode != 0 || len(response.Topics) == 0 {
		return -1
	}
	return response.Topics[0].Partitions[0].Offset
}

// Members returns how many members a group has, or 0 while it rebalances.
func (t *Topic) Members(group string) int {
	response, err := (&kmsg.DescribeGroupsRequest{Groups: []string{group}}).RequestWith(t.tb.Context(), t.client)
	if err != nil || len(response.Groups) == 0 || response.Groups[0].State != "Stable" {
		return 0
	}
	return len(response.Groups[0].Members)
}
