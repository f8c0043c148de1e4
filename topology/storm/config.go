package storm

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"runtime"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/wiring"
	"github.com/upspout/upspout/topology/storm/internal/nimbus"
)

// keysModule declares the configuration keys under "storm". Only the submitting machine reads them.
var keysModule = di.NewModule("storm", di.Config("storm", defaultConfig()))

type clusterConfig struct {
	Nimbus      []string                     `validate:"min=1" help:"Nimbus's seeds, each HOST or HOST:PORT"`
	TLS         tlsConfig                    `config:"tls"`
	Workers     int                          `validate:"min=0,max=100000" help:"worker processes; 0 takes the topology's own number"`
	Arch        string                       `validate:"required" help:"the workers' processor, as GOARCH names it"`
	MemoryMB    int                          `config:"memory-mb" validate:"min=0,max=100000000" help:"memory of each worker's Go process: declared to Storm, and its soft limit; 0 for neither"`
	AdminOffset int                          `validate:"min=-65535,max=65535,ne=0" help:"a worker's admin port is its slot's port plus this"`
	Set         map[string]string            `help:"Storm's own settings for the topology, as KEY=VALUE"`
	Components  map[string]map[string]string `help:"Storm's own settings for one component, under its name"`
}

type tlsConfig struct {
	Enabled    bool   `help:"talk to Nimbus's TLS port; any other storm.tls key implies it"`
	CA         string `config:"ca" help:"PEM file of the authorities that sign Nimbus's certificate; the default is the system's"`
	Cert       string `validate:"required_with=Key" help:"PEM file of the client's certificate"`
	Key        string `validate:"required_with=Cert" help:"PEM file of the client's private key"`
	ServerName string `help:"the name in Nimbus's certificate, if it is not the host's"`
}

func defaultConfig() clusterConfig {
	c := clusterConfig{Nimbus: []string{"localhost:6627"}, Arch: "amd64", MemoryMB: 1024, AdminOffset: 1000}
	if runtime.GOOS == "linux" {
		c.Arch = runtime.GOARCH
	}
	return c
}

// readConfig binds only the keys under "storm", so that controlling a cluster needs no other to be right.
func readConfig(spec wiring.Spec) (clusterConfig, error) {
	container, err := wiring.New(wiring.Spec{Modules: []*di.Module{keysModule}, Config: spec.Config, Partial: true})
	if err != nil {
		return clusterConfig{}, err
	}
	c, _ := wiring.Bound[clusterConfig](container)
	return c, nil
}

func (c clusterConfig) dial(ctx context.Context) (*nimbus.Client, error) {
	secure, err := c.TLS.load()
	if err != nil {
		return nil, err
	}
	client, err := nimbus.Dial(ctx, c.Nimbus, secure)
	if err != nil {
		return nil, fmt.Errorf("no Nimbus of storm.nimbus answers:\n%w", err)
	}
	return client, nil
}

// load returns nil for plain TCP.
func (c tlsConfig) load() (*tls.Config, error) {
	if c == (tlsConfig{}) {
		return nil, nil
	}
	secure := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: c.ServerName}
	if c.CA != "" {
		authorities, err := os.ReadFile(c.CA)
		if err != nil {
			return nil, refusef("storm.tls.ca: %w", err)
		}
		if secure.RootCAs = x509.NewCertPool(); !secure.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, refusef("storm.tls.ca: %s holds no PEM certificate", c.CA)
		}
	}
	if c.Cert != "" {
		certificate, err := tls.LoadX509KeyPair(c.Cert, c.Key)
		if err != nil {
			return nil, refusef("storm.tls.cert and storm.tls.key: %w", err)
		}
		// Sent whoever signed it: Nimbus would take a client that withholds its certificate for an anonymous one.
		secure.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &certificate, nil }
	}
	return secure, nil
}
