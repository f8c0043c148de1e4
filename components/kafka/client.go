package kafka

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/upspout/upspout/fault"
)

// Connection is the keys that say how to reach a cluster.
type Connection struct {
	Brokers []string      `help:"HOST:PORT of some of the cluster's brokers" validate:"required,min=1,dive,required"`
	Timeout time.Duration `help:"how long the cluster may be silent before health says so" validate:"min=1s"`
	TLS     TLS           `config:"tls"`
	SASL    SASL          `config:"sasl"`
}

// TLS is the keys under NAME.tls. Naming any file turns TLS on.
type TLS struct {
	Enabled bool   `help:"connect with TLS"`
	CA      string `config:"ca" help:"a PEM file of the authorities to trust, in place of the system's"`
	Cert    string `help:"a PEM file of the client's certificate"`
	Key     string `help:"a PEM file of that certificate's private key"`
}

// SASL is the keys under NAME.sasl. Naming a user turns SASL on.
type SASL struct {
	Mechanism string `help:"how to log in" validate:"oneof=scram-sha-512 scram-sha-256 plain"`
	User      string `help:"the user to log in as"`
	Password  string `config:"password,secret" help:"that user's password"`
	Cleartext bool   `help:"allow the mechanism plain without TLS, which shows the password to the network"`
}

func defaultConnection() Connection {
	return Connection{Timeout: 10 * time.Second, SASL: SASL{Mechanism: "scram-sha-512"}}
}

func (t TLS) on() bool { return t != TLS{} }

// Validate checks the keys against each other. It reads no file and connects to nothing.
func (c Connection) Validate() error {
	switch {
	case (c.TLS.Cert == "") != (c.TLS.Key == ""):
		return errors.New("tls.cert and tls.key go together: set both")
	case (c.SASL.User == "") != (c.SASL.Password == ""):
		return errors.New("sasl.user and sasl.password go together: set both")
	case c.SASL.User != "" && c.SASL.Mechanism == "plain" && !c.TLS.on() && !c.SASL.Cleartext:
		return errors.New("the mechanism plain would send the password unencrypted: set tls.enabled, or sasl.cleartext if that is meant")
	}
	return nil
}

func (c Connection) options() ([]kgo.Opt, error) {
	opts := []kgo.Opt{
		kgo.SeedBrokers(c.Brokers...), kgo.ClientID("upspout"), kgo.DialTimeout(c.Timeout),
		kgo.MetadataMinAge(time.Second), kgo.DisableClientMetrics(),
	}
	if c.TLS.on() {
		config, err := c.TLS.config()
		if err != nil {
			return nil, err
		}
		opts = append(opts, kgo.DialTLSConfig(config))
	}
	switch login := (scram.Auth{User: c.SASL.User, Pass: c.SASL.Password}); {
	case login.User == "":
	case c.SASL.Mechanism == "plain":
		opts = append(opts, kgo.SASL(plain.Auth{User: login.User, Pass: login.Pass}.AsMechanism()))
	case c.SASL.Mechanism == "scram-sha-256":
		opts = append(opts, kgo.SASL(login.AsSha256Mechanism()))
	default:
		opts = append(opts, kgo.SASL(login.AsSha512Mechanism()))
	}
	return opts, nil
}

func (t TLS) config() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if t.CA != "" {
		authorities, err := os.ReadFile(t.CA)
		if err != nil {
			return nil, fmt.Errorf("tls.ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("tls.ca: %s holds no PEM certificate", t.CA)
		}
	}
	if t.Cert != "" {
		pair, err := tls.LoadX509KeyPair(t.Cert, t.Key)
		if err != nil {
			return nil, fmt.Errorf("tls.cert: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// connect returns a client once the cluster has shown that it has the topics. name is the prefix of the keys.
// The error is transient if waiting can help.
func (c Connection) connect(ctx context.Context, name string, topics []string, more ...kgo.Opt) (*kgo.Client, error) {
	opts, err := c.options()
	if err != nil {
		return nil, fmt.Errorf("%s.%w", name, err)
	}
	// A client of its own asks first, since one that has a group starts to join it at once.
	probe, err := kgo.NewClient(append(opts, kgo.RequestRetries(0))...)
	if err != nil {
		return nil, fmt.Errorf("%s.brokers: %w", name, err)
	}
	defer probe.Close()
	var request kmsg.MetadataRequest
	for _, topic := range topics {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
	}
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	if err := probe.Ping(ctx); err != nil { // tries each of the brokers
		return nil, c.unreachable(name, err)
	}
	response, err := request.RequestWith(ctx, probe)
	if err != nil {
		return nil, c.unreachable(name, err)
	}
	for _, topic := range response.Topics {
		switch err := kerr.ErrorForCode(topic.ErrorCode); {
		case errors.Is(err, kerr.UnknownTopicOrPartition):
			return nil, fmt.Errorf("the cluster has no topic %q: create it, or correct %s.topic", *topic.Topic, name)
		case err != nil && !kerr.IsRetriable(err):
			return nil, fmt.Errorf("topic %q: %w", *topic.Topic, err)
		}
	}
	return kgo.NewClient(append(opts, more...)...)
}

// unreachable explains a failure to talk to the cluster.
func (c Connection) unreachable(name string, err error) error {
	err = fmt.Errorf("no answer from Kafka at %s: %w", strings.Join(c.Brokers, ", "), err)
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%w: name the authority in %s.tls.ca, and a host that the certificate lists in %[2]s.brokers", err, name)
	}
	if errors.Is(err, kerr.SaslAuthenticationFailed) || errors.Is(err, kerr.UnsupportedSaslMechanism) || errors.Is(err, kerr.IllegalSaslState) {
		return fmt.Errorf("%w: check %s.sasl.user, %[2]s.sasl.password and %[2]s.sasl.mechanism", err, name)
	}
	return fault.Transient(err)
}
