package kafka_test

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/upspout/upspout/components/kafka"
	testkafka "github.com/upspout/upspout/internal/testenv/kafka"
	"github.com/upspout/upspout/topology"
)

type words []string

func (w words) Next(_ context.Context, out *topology.Source[string]) error {
	for i, word := range w {
		out.Emit(word, uint64(i))
	}
	return io.EOF
}

// produce writes the words, and returns when all are acked.
func produce(t *testing.T, topic *testkafka.Topic, all words, config keys, opts ...kafka.SinkOption[string]) *run {
	top := topology.New("test")
	kafka.AddSink(top, "out", opts...).From(topology.Shuffle(topology.AddSpout[words](top, "words", func() words { return all })))
	r := launch(t, top, keys{"out.brokers": testkafka.Shared(t).Addr, "out.topic": topic.Name}, config)
	require.NoError(t, r.wait())
	return r
}

func valuesUpTo(topic *testkafka.Topic, last string) (values []string) {
	for _, record := range topic.Read(func(r *kgo.Record) bool { return string(r.Value) == last }) {
		values = append(values, string(record.Key)+"="+string(record.Value))
	}
	return values
}

func TestTheSinkWritesJSONWithKeysInOrder(t *testing.T) {
	t.Parallel()
	topic := testkafka.Shared(t).Topic(t, 1, nil)
	produce(t, topic, words{"a", "b", "c"}, nil, kafka.Key(strings.ToUpper))
	assert.Equal(t, []string{`A="a"`, `B="b"`, `C="c"`}, valuesUpTo(topic, `"c"`))
}

func TestATupleThatCannotBeARecordIsADeadLetterAndRepeatsNoOther(t *testing.T) {
	t.Parallel()
	topic := testkafka.Shared(t).Topic(t, 1, nil)
	r := produce(t, topic, words{"a", "bad", "b", "far too long", "c"}, keys{"out.max-record-bytes": "5"},
		kafka.Encode(func(word string, record *kgo.Record) error {
			if record.Value = []byte(word); word == "bad" {
				return errors.New("no such word")
			}
			return nil
		}))
	assert.Equal(t, []string{"=a", "=b", "=c"}, valuesUpTo(topic, "c"))
	letters := r.letters.Letters()
	require.Len(t, letters, 2)
	assert.Contains(t, letters[0].Error, "no such word")
	assert.Contains(t, letters[1].Error, "the record has 12 bytes, and out.max-record-bytes is 5")
}

func TestARecordThatTheBrokerRefusesIsADeadLetter(t *testing.T) {
	t.Parallel()
	topic := testkafka.Shared(t).Topic(t, 1, keys{"max.message.bytes": "500"})
	var noise strings.Builder
	for range 100 {
		noise.WriteString(rand.Text())
	}
	r := produce(t, topic, words{"a", noise.String(), "b"}, nil)
	topic.Produce(kgo.StringRecord("end"))
	assert.Subset(t, valuesUpTo(topic, "end"), []string{`="a"`, `="b"`})
	require.Len(t, r.letters.Letters(), 1)
	assert.Contains(t, r.letters.Letters()[0].Error, "MESSAGE_TOO_LARGE")
}
