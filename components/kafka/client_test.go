package kafka_test

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/upspout/upspout/components/kafka"
	testkafka "github.com/upspout/upspout/internal/testenv/kafka"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/local"
)

func secure(t *testing.T, changes keys) keys {
	broker := testkafka.Shared(t)
	config := keys{
		"in.brokers": broker.SecureAddr, "in.tls.ca": broker.Certificate, "in.tls.cert": broker.Certificate, "in.tls.key": broker.Key,
		"in.sasl.user": testkafka.User, "in.sasl.password": broker.Password,
	}
	maps.Copy(config, changes)
	return config
}

func TestTLSAndEachSASLMechanism(t *testing.T) {
	t.Parallel()
	for _, mechanism := range []string{"plain", "scram-sha-256", "scram-sha-512"} {
		t.Run(mechanism, func(t *testing.T) {
			t.Parallel()
			topic := testkafka.Shared(t).Topic(t, 1, nil)
			topic.Produce(events(0, 0, 0)...)
			c := consume(t, topic, nil, secure(t, keys{"in.sasl.mechanism": mechanism}))
			awaitCommit(t, topic, 0, 1)
			assert.Len(t, c.got(), 1)
		})
	}
}

func TestWrongSettingsEndTheRunAndNameTheKey(t *testing.T) {
	t.Parallel()
	topic := testkafka.Shared(t).Topic(t, 1, nil)
	for want, config := range map[string]keys{
		"in.brokers":                             {"in.brokers": ""},
		`no topic "typo": create it, or correct`: {"in.topic": "typo"},
		"check in.sasl.user, in.sasl.password":   secure(t, keys{"in.sasl.password": "hunter2"}),
		"name the authority in in.tls.ca":        secure(t, keys{"in.tls.ca": ""}),
		"in.tls.ca: open nowhere.pem":            secure(t, keys{"in.tls.ca": "nowhere.pem"}),
		"tls.cert and tls.key go together":       secure(t, keys{"in.tls.key": ""}),
		"would send the password unencrypted":    {"in.sasl.mechanism": "plain", "in.sasl.user": "u", "in.sasl.password": "hunter2"},
	} {
		err := consume(t, topic, nil, config).wait()
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestASpoutWaitsForABrokerThatIsNotUpYet(t *testing.T) {
	t.Parallel()
	broker := testkafka.Shared(t)
	topic := broker.Topic(t, 1, nil)
	topic.Produce(events(0, 0, 0)...)
	door, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer door.Close()
	core, logs := observer.New(zap.WarnLevel)
	go func() {
		for {
			conn, err := door.Accept()
			if err != nil {
				return
			}
			go forward(conn, broker.Addr, logs.Len() > 0) // shut until the spout has complained
		}
	}()

	top := topology.New("test")
	topology.AddBolt[*consumer](top, "note", func() *consumer { return new(consumer) }).From(topology.Shuffle(kafka.AddSpout[event](top, "in")))
	config := reading(t, topic)
	config["in.brokers"] = door.Addr().String()
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- local.Run(ctx, top, local.Config(config), local.Logger(zap.New(core))) }()
	awaitCommit(t, topic, 0, 1)
	stop()
	require.NoError(t, <-ended)
	assert.Contains(t, logs.All()[0].ContextMap()["error"], "no answer from Kafka at "+door.Addr().String())
}

func TestHealthSaysWhenTheBrokerHasGoneAndAStopStillEnds(t *testing.T) {
	t.Parallel()
	testkafka.Shared(t) // skips the test if Kafka is not installed
	broker, err := testkafka.Launch("-XX:TieredStopAtLevel=1")
	require.NoError(t, err)
	kill := sync.OnceValue(broker.Close)
	t.Cleanup(func() { require.NoError(t, kill()) })
	topic := broker.Topic(t, 1, nil)
	topic.Produce(events(0, 0, 0)...)

	top := topology.New("test")
	topology.AddBolt[*consumer](top, "note", func() *consumer { return new(consumer) }).From(topology.Shuffle(kafka.AddSpout[event](top, "in")))
	config := reading(t, topic)
	config["in.brokers"], config["in.timeout"] = broker.Addr, "1s"
	cluster, err := local.NewCluster(local.Config(config), local.Logger(zap.NewNop()))
	require.NoError(t, err)
	require.NoError(t, cluster.Submit(t.Context(), top))
	awaitCommit(t, topic, 0, 1)

	require.NoError(t, kill())
	eventually(t, func() bool { return strings.Contains(fmt.Sprint(cluster.Health()), "no answer from Kafka") })
	require.NoError(t, cluster.Close())
}

func forward(conn net.Conn, to string, open bool) {
	defer conn.Close()
	if !open {
		return
	}
	server, err := net.Dial("tcp", to)
	if err != nil {
		return
	}
	defer server.Close()
	go func() { _, _ = io.Copy(conn, server) }()
	_, _ = io.Copy(server, conn)
}
