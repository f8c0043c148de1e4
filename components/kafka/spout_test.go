package kafka_test

import (
	"errors"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/upspout/upspout/components/kafka"
	testkafka "github.com/upspout/upspout/internal/testenv/kafka"
	"github.com/upspout/upspout/topology"
)

func TestOnlyWhatIsAckedWithoutGapsIsCommitted(t *testing.T) {
	t.Parallel()
	topic := testkafka.Shared(t).Topic(t, 2, nil)
	topic.Produce(events(0, 0, 9)...)
	c := consume(t, topic, func(e event) bool { return e.N == 3 }, nil)
	c.await(t, 10)
	topic.Produce(events(1, 0, 0)...)
	awaitCommit(t, topic, 1, 1) // so a commit has followed the other acks
	awaitCommit(t, topic, 0, 3)

	c.release()
	awaitCommit(t, topic, 0, 10)
}

func TestGapsOfACompactedPartitionDoNotHoldTheOffsetBack(t *testing.T) {
	t.Parallel()
	// The broker never compacts the segment that it writes to, and with segment.ms each write starts a new one.
	topic := testkafka.Shared(t).Topic(t, 1, keys{"cleanup.policy": "compact", "segment.ms": "1", "min.cleanable.dirty.ratio": "0"})
	records := events(0, 0, 9)
	for i, key := range "abccccdddd" {
		records[i].Key = []byte{byte(key)}
	}
	topic.Produce(records...)
	filler := events(0, 10, 10)[0]
	filler.Key, filler.Timestamp = []byte("filler"), records[9].Timestamp.Add(time.Second)
	topic.Produce(filler)
	eventually(t, func() bool { return len(topic.Read(func(r *kgo.Record) bool { return r.Offset == 9 })) == 4 })

	c := consume(t, topic, func(e event) bool { return e.N == 10 }, nil)
	c.await(t, 5)
	assert.Equal(t, []event{{0, 0}, {0, 1}, {0, 5}, {0, 9}, {0, 10}}, c.got())
	awaitCommit(t, topic, 0, 10)
}

func TestAPartitionMovesWithoutRepeatsOnceItsTuplesAreAcked(t *testing.T) {
	t.Parallel()
	topic := testkafka.Shared(t).Topic(t, 2, nil)
	config := keys{"in.commit-interval": "1h", "in.handover": "2m"} // so only the handover commits
	topic.Produce(slices.Concat(events(0, 0, 9), events(1, 0, 9))...)
	old := consume(t, topic, func(e event) bool { return e.N == 3 }, config)
	old.await(t, 20)
	young := consume(t, topic, nil, config)
	eventually(t, func() bool { return topic.Members(topic.Name) == 2 })
	old.release()

	n := 10
	for ; len(young.got()) == 0; n++ {
		topic.Produce(slices.Concat(events(0, n, n), events(1, n, n))...)
	}
	eventually(t, func() bool { return len(old.got())+len(young.got()) >= 2*n })
	require.NoError(t, errors.Join(young.stop(), old.stop()))
	assert.Len(t, slices.Concat(old.got(), young.got()), 2*n)
	assert.GreaterOrEqual(t, young.got()[0].N, 10)
}

func TestALateAckFromAPartitionsOldOwnerDoesNotMoveTheOffsetBack(t *testing.T) {
	t.Parallel()
	topic := testkafka.Shared(t).Topic(t, 2, nil)
	topic.Produce(slices.Concat(events(0, 0, 9), events(1, 0, 9))...)
	old := consume(t, topic, func(e event) bool { return e.N == 3 }, keys{"in.handover": "50ms"})
	old.await(t, 20)
	awaitCommit(t, topic, 0, 3)
	awaitCommit(t, topic, 1, 3)
	young := consume(t, topic, nil, nil)
	young.await(t, 7)
	moved := young.got()[0].Partition
	assert.Equal(t, 3, young.got()[0].N)
	topic.Produce(events(moved, 10, 19)...)
	awaitCommit(t, topic, moved, 20)

	old.release()
	awaitCommit(t, topic, 1-moved, 10)
	require.NoError(t, old.stop())
	assert.EqualValues(t, 20, topic.Committed(topic.Name, moved))
}

func TestAStopCommitsAndTheNextRunGoesOn(t *testing.T) {
	t.Parallel()
	topic := testkafka.Shared(t).Topic(t, 1, nil)
	topic.Produce(events(0, 0, 9999)...)
	first := consume(t, topic, nil, keys{"in.commit-interval": "1h"})
	first.await(t, 10_000)
	require.NoError(t, first.stop())
	assert.True(t, slices.IsSortedFunc(first.got(), func(a, b event) int { return a.N - b.N }))

	topic.Produce(events(0, 10_000, 10_000)...)
	second := consume(t, topic, nil, nil)
	second.await(t, 1)
	assert.Equal(t, []event{{0, 10_000}}, second.got())
}

func TestAGroupThatStartsAtTheLatestComesBackToItsFirstRecord(t *testing.T) {
	t.Parallel()
	topic := testkafka.Shared(t).Topic(t, 1, nil)
	topic.Produce(events(0, 0, 4)...)
	c := consume(t, topic, func(event) bool { return true }, keys{"in.start": "latest"})
	for n := 5; len(c.got()) == 0; n++ {
		topic.Produce(events(0, n, n)...)
	}
	assert.GreaterOrEqual(t, c.got()[0].N, 5)
	awaitCommit(t, topic, 0, int64(c.got()[0].N))
}

func TestARecordThatIsNotJSONIsADeadLetter(t *testing.T) {
	t.Parallel()
	topic := testkafka.Shared(t).Topic(t, 1, nil)
	topic.Produce(kgo.StringRecord(`{"n":"x"}`), &kgo.Record{}, kgo.StringRecord("\"\xff\""), kgo.StringRecord("null"), events(0, 4, 4)[0])
	c := consume(t, topic, nil, nil)
	awaitCommit(t, topic, 0, 5)
	assert.Equal(t, []event{{0, 4}}, c.got())
	letters := c.letters.Letters()
	require.Len(t, letters, 4)
	assert.Equal(t, `{"n":"x"}`, letters[0].Payload)
	for i, want := range []string{"partition 0, offset 0: json: cannot unmarshal", "tombstone", "not UTF-8", "null"} {
		assert.Contains(t, letters[i].Error, want)
	}
}

func TestADecoderCanSkipRetryAndFail(t *testing.T) {
	t.Parallel()
	topic := testkafka.Shared(t).Topic(t, 1, nil)
	for _, value := range []string{"1", "skip", "2", "panic", "3"} {
		topic.Produce(kgo.StringRecord(value))
	}
	var failures atomic.Int32
	c := consume(t, topic, nil, keys{"engine.backoff": "0s"}, kafka.Decode(func(record *kgo.Record) (event, error) {
		switch value := string(record.Value); {
		case value == "skip":
			return event{}, kafka.ErrSkip
		case value == "panic":
			panic("boom")
		case value == "2" && failures.Add(1) <= 5:
			return event{}, topology.Transient(errors.New("the schema registry is down"))
		}
		n, err := strconv.Atoi(string(record.Value))
		return event{N: n}, err
	}))
	awaitCommit(t, topic, 0, 5)
	assert.Equal(t, []event{{0, 1}, {0, 2}, {0, 3}}, c.got())
	require.Len(t, c.letters.Letters(), 1)
	assert.Contains(t, c.letters.Letters()[0].Error, "offset 3: panic while decoding: boom")
}

func TestAbortedTransactionsAreNotRead(t *testing.T) {
	t.Parallel()
	topic := testkafka.Shared(t).Topic(t, 1, nil)
	producer := topic.Client(kgo.TransactionalID(topic.Name))
	for n, end := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit} {
		require.NoError(t, producer.BeginTransaction())
		require.NoError(t, producer.ProduceSync(t.Context(), events(0, n, n)...).FirstErr())
		require.NoError(t, producer.EndTransaction(t.Context(), end))
	}
	c := consume(t, topic, nil, nil)
	c.await(t, 1)
	assert.Equal(t, []event{{0, 1}}, c.got())
}
