package nimbus

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"
)

// chunkSize keeps an upload's calls well inside Nimbus's default frame limit of 1 MiB.
const chunkSize = 300 << 10

// Submission is all that Nimbus needs to run a topology.
type Submission struct {
	Name     string
	Jar      string // the location that Upload returned
	Conf     map[string]any
	Topology Topology
	Inactive bool
}

// Upload stores a topology's jar in Nimbus's inbox, where it stays for an hour, and returns its location.
func (c *Client) Upload(ctx context.Context, jar io.Reader) (string, error) {
	location, err := call[string](ctx, c, "beginFileUpload", &struct{}{}, ErrDenied)
	if err != nil {
		return "", err
	}
	type chunk struct {
		Location string `thrift:"1"`
		Bytes    string `thrift:"2"`
	}
	buffer := make([]byte, chunkSize)
	for {
		n, err := io.ReadFull(jar, buffer)
		if errors.Is(err, io.EOF) {
			return location, do(ctx, c, "finishFileUpload", &oneString{location}, ErrDenied)
		}
		if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return "", fmt.Errorf("read the jar: %w", err)
		}
		if err := do(ctx, c, "uploadChunk", &chunk{location, string(buffer[:n])}, ErrDenied); err != nil {
			return "", err
		}
	}
}

// Check returns what Submit would, but for a name that is taken and the cluster's quotas. It starts nothing.
//
// Nimbus has no dry run, and killing a topology right after its submit can crash a supervisor that is fetching it.
// So Check adds a fault of structure, which is the last thing that Nimbus looks for before its quotas.
func (c *Client) Check(ctx context.Context, s Submission) error {
	const absent = "only.a.check"
	bolts := map[string]Component{"upspout.check": {
		Java:   &JavaObject{Class: absent},
		Inputs: map[StreamID]Grouping{{Component: absent, Stream: absent}: Shuffle()},
	}}
	maps.Copy(bolts, s.Topology.Bolts)
	s.Name, s.Topology.Bolts = s.Name+"-check-"+rand.Text()[:6], bolts
	err := c.Submit(ctx, s)
	if errors.Is(err, ErrInvalid) && strings.Contains(err.Error(), absent) {
		return nil
	}
	return err
}

// Submit starts a topology.
func (c *Client) Submit(ctx context.Context, s Submission) error {
	// Nimbus needs these where ZooKeeper has authentication, and drops them elsewhere.
	settings := map[string]any{
		"storm.zookeeper.topology.auth.scheme":  "digest",
		"storm.zookeeper.topology.auth.payload": rand.Text() + ":" + rand.Text(),
	}
	maps.Copy(settings, s.Conf)
	conf, err := json.Marshal(settings)
	if err != nil {
		return fmt.Errorf("encode the topology's settings: %w", err)
	}
	topology, err := s.Topology.wire()
	if err != nil {
		return err
	}
	type options struct {
		InitialStatus int32 `thrift:"1"`
	}
	const active, inactive = 1, 2
	status := options{active}
	if s.Inactive {
		status = options{inactive}
	}
	return do(ctx, c, "submitTopologyWithOpts", &struct {
		Name     string       `thrift:"1"`
		Jar      string       `thrift:"2"`
		Conf     string       `thrift:"3"`
		Topology wireTopology `thrift:"4"`
		Options  options      `thrift:"5"`
	}{s.Name, s.Jar, string(conf), topology, status}, ErrAlreadyAlive, ErrInvalid, ErrDenied)
}
