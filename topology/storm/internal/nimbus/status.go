package nimbus

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
)

// Summary is a topology in a list. Its counts include Storm's own ackers.
type Summary struct {
	ID            string `thrift:"1"`
	Name          string `thrift:"2"`
	Tasks         int32  `thrift:"3"`
	Executors     int32  `thrift:"4"`
	Workers       int32  `thrift:"5"`
	UptimeSeconds int32  `thrift:"6"`
	Status        string `thrift:"7"` // ACTIVE, INACTIVE, REBALANCING or KILLED
}

// Info is where a topology runs, and what it has reported.
type Info struct {
	ID        string                   `thrift:"1"`
	Executors []Executor               `thrift:"4"`
	Status    string                   `thrift:"5"`
	Errors    map[string][]ReportedErr `thrift:"6"` // by component, newest first
}

// Executor is a thread of a worker.
type Executor struct {
	Range struct {
		First int32 `thrift:"1"`
		Last  int32 `thrift:"2"`
	} `thrift:"1"`
	Component     string `thrift:"2"`
	Host          string `thrift:"3"`
	Port          int32  `thrift:"4"`
	UptimeSeconds int32  `thrift:"5"`
	Stats         struct {
		Specific struct {
			Spout SpoutStats `thrift:"2"`
		} `thrift:"3"`
	} `thrift:"7"`
}

// Tasks returns how many tasks the executor runs.
func (e Executor) Tasks() int { return int(e.Range.Last-e.Range.First) + 1 }

// System reports whether the executor is one of Storm's own, such as an acker.
func (e Executor) System() bool { return strings.HasPrefix(e.Component, "__") }

// SpoutStats counts Storm's tuples by window (":all-time" is one) and then by stream.
type SpoutStats struct {
	Acked  map[string]map[string]int64 `thrift:"1"`
	Failed map[string]map[string]int64 `thrift:"2"`
}

// ReportedErr is an entry of a component's error list.
type ReportedErr struct {
	Text string `thrift:"1"`
	Time int32  `thrift:"2"` // Unix seconds
}

// List returns the cluster's topologies.
func (c *Client) List(ctx context.Context) ([]Summary, error) {
	return call[[]Summary](ctx, c, "getTopologySummaries", &struct{}{}, ErrDenied)
}

// Summary returns one topology as List would.
func (c *Client) Summary(ctx context.Context, name string) (Summary, error) {
	return call[Summary](ctx, c, "getTopologySummaryByName", &oneString{name}, ErrNotAlive, ErrDenied)
}

// Info describes the named topology.
func (c *Client) Info(ctx context.Context, name string) (Info, error) {
	return call[Info](ctx, c, "getTopologyInfoByName", &oneString{name}, ErrNotAlive, ErrDenied)
}

// Conf returns the settings that Storm shows for the topology with this id.
func (c *Client) Conf(ctx context.Context, id string) (map[string]any, error) {
	return decodeConf(call[string](ctx, c, "getTopologyConf", &oneString{id}, ErrNotAlive, ErrDenied))
}

// ClusterConf returns Nimbus's own settings, which are a topology's defaults. They may hold passwords.
func (c *Client) ClusterConf(ctx context.Context) (map[string]any, error) {
	return decodeConf(call[string](ctx, c, "getNimbusConf", &struct{}{}, ErrDenied))
}

func decodeConf(text string, err error) (map[string]any, error) {
	if err != nil {
		return nil, err
	}
	var conf map[string]any
	if err := json.Unmarshal([]byte(text), &conf); err != nil {
		return nil, fmt.Errorf("decode the settings that Nimbus sent: %w", err)
	}
	return conf, nil
}
