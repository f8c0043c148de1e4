// Package kafka starts a real Kafka broker on loopback for tests and benchmarks. .ci/install-kafka installs it.
package kafka

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/internal/testenv"
)

// User may log in at [Broker.SecureAddr], by PLAIN and by SCRAM.
const User = "upspout"

const settings = `process.roles=broker,controller
node.id=1
log.dirs=data
controller.quorum.voters=1@%[3]s
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://%[1]s,SECURE://%[2]s,CONTROLLER://%[3]s
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SECURE:SASL_SSL,CONTROLLER:PLAINTEXT
listener.name.secure.ssl.keystore.type=PEM
listener.name.secure.ssl.keystore.location=identity.pem
listener.name.secure.ssl.truststore.type=PEM
listener.name.secure.ssl.truststore.location=certificate.pem
listener.name.secure.ssl.client.auth=required
listener.name.secure.sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.secure.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_%[4]s="%[5]s";
listener.name.secure.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.secure.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
auto.create.topics.enable=false
broker.session.timeout.ms=600000
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=100
log.cleaner.backoff.ms=100
log.cleaner.dedupe.buffer.size=4194304
`

// The shell outlives neither its input nor the broker, so the broker dies with this process however that ends.
const supervisor = `trap '' INT TERM
"$@" >log 2>&1 &
read -r _
kill -9 $!; wait
rm -rf "$PWD"`

var errNotInstalled = errors.New("no Kafka broker is installed: install Java 17 and Maven, and run .ci/install-kafka")

// Broker is a cluster of one KRaft node.
type Broker struct {
	Addr        string // plain text, for anyone
	SecureAddr  string // TLS with a client certificate, then SASL
	Password    string // of User
	Certificate string // the file of the one certificate, which both sides show and trust
	Key         string // the file of its private key

	shell    *exec.Cmd
	lifeline io.Closer
}

var shared = sync.OnceValues(func() (*Broker, error) { return Launch("-XX:TieredStopAtLevel=1") })

// Shared returns the broker of this test binary. [Broker.Topic] keeps tests apart.
func Shared(tb testing.TB) *Broker {
	tb.Helper()
	broker, err := shared()
	if errors.Is(err, errNotInstalled) {
		testenv.Missing(tb, "Kafka", "install Java 17 and Maven, and run .ci/install-kafka")
	}
	require.NoError(tb, err)
	return broker
}

// Launch starts a broker, and returns once it serves. The caller closes it.
func Launch(javaOptions ...string) (*Broker, error) {
	java, err := javaCommand(javaOptions)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "upspout-kafka-")
	if err != nil {
		return nil, err
	}
	b := &Broker{Password: rand.Text(), Certificate: filepath.Join(dir, "certificate.pem"), Key: filepath.Join(dir, "identity.pem")}
	b.shell = exec.Command("sh", append(append([]string{"-c", supervisor, "sh"}, java...), "kafka.Kafka", "server.properties")...)
	b.shell.Dir = dir
	if err := b.format(dir, java); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	if b.lifeline, err = b.shell.StdinPipe(); err == nil {
		err = b.shell.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	if err := b.awaitServing(); err != nil {
		log, _ := os.ReadFile(filepath.Join(dir, "log"))
		return nil, errors.Join(fmt.Errorf("the broker did not come up at %s: %w\n%s", b.Addr, err, log), b.Close())
	}
	return b, nil
}

func javaCommand(options []string) ([]string, error) {
	cache := os.Getenv("XDG_CACHE_HOME")
	if cache == "" {
		home, _ := os.UserHomeDir()
		cache = filepath.Join(home, ".cache")
	}
	libs := filepath.Join(cache, "upspout", "kafka", "libs")
	_, noJars := os.Stat(libs)
	if _, noJava := exec.LookPath("java"); noJars != nil || noJava != nil {
		return nil, errNotInstalled
	}
	return append([]string{"java", "-Xmx768m", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-cp", filepath.Join(libs, "*")}, options...), nil
}

func (b *Broker) format(dir string, java []string) error {
	var controller string
	for _, addr := range []*string{&b.Addr, &b.SecureAddr, &controller} {
		port, err := testenv.FreePort()
		if err != nil {
			return err
		}
		*addr = fmt.Sprintf("127.0.0.1:%d", port)
	}
	properties := fmt.Appendf(nil, settings, b.Addr, b.SecureAddr, controller, User, b.Password)
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "server.properties"), properties, 0o600), b.writeCertificate()); err != nil {
		return err
	}
	login := fmt.Sprintf("=[name=%s,password=%s]", User, b.Password)
	tool := exec.Command(java[0], java[1:]...)
	tool.Args = append(tool.Args, "kafka.tools.StorageTool", "format", "--config", "server.properties",
		"--cluster-id", rand.Text()[:21]+"A", "--add-scram", "SCRAM-SHA-256"+login, "--add-scram", "SCRAM-SHA-512"+login)
	tool.Dir = dir
	if output, err := tool.CombinedOutput(); err != nil {
		return fmt.Errorf("formatting the broker's storage: %w\n%s", err, output)
	}
	return nil
}

func (b *Broker) awaitServing() error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for {
		err := b.CreateTopic(ctx, "ready-"+rand.Text(), 1, nil)
		if err == nil || ctx.Err() != nil {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// Close kills the broker and removes its files.
func (b *Broker) Close() error { return errors.Join(b.lifeline.Close(), b.shell.Wait()) }
