package nimbus

import (
	"context"
	"slices"
	"time"
)

// Activate resumes a topology's spouts.
func (c *Client) Activate(ctx context.Context, name string) error {
	return do(ctx, c, "activate", &oneString{name}, ErrNotAlive, ErrDenied)
}

// Deactivate pauses a topology's spouts.
func (c *Client) Deactivate(ctx context.Context, name string) error {
	return do(ctx, c, "deactivate", &oneString{name}, ErrNotAlive, ErrDenied)
}

// Kill deactivates a topology, and has Nimbus stop its workers after wait. It returns at once.
func (c *Client) Kill(ctx context.Context, name string, wait time.Duration) error {
	type options struct {
		Wait int32 `thrift:"1"`
	}
	return do(ctx, c, "killTopologyWithOpts", &struct {
		Name    string  `thrift:"1"`
		Options options `thrift:"2"`
	}{name, options{seconds(wait)}}, ErrNotAlive, ErrDenied)
}

// AwaitGone returns once no topology has the name.
func (c *Client) AwaitGone(ctx context.Context, name string) error {
	return c.awaitNone(ctx, func(t Summary) bool { return t.Name == name })
}

// AwaitRebalanced returns once the topology's rebalance is over. Its new workers may still be starting.
func (c *Client) AwaitRebalanced(ctx context.Context, name string) error {
	return c.awaitNone(ctx, func(t Summary) bool { return t.Name == name && t.Status == "REBALANCING" })
}

func (c *Client) awaitNone(ctx context.Context, match func(Summary) bool) error {
	for {
		topologies, err := c.List(ctx)
		if err != nil || !slices.ContainsFunc(topologies, match) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(250 * time.Millisecond):
		}
	}
}

// Rebalance is a new layout for a running topology. What is zero stays as it is.
type Rebalance struct {
	Wait      time.Duration // between the deactivation and the move
	Workers   int
	Executors map[string]int // by component
}

// Rebalance deactivates a topology, and has Nimbus lay it out anew after the wait. It returns at once.
func (c *Client) Rebalance(ctx context.Context, name string, r Rebalance) error {
	type options struct {
		Wait      int32            `thrift:"1"`
		Workers   int32            `thrift:"2,optional"`
		Executors map[string]int32 `thrift:"3"`
	}
	executors := map[string]int32{}
	for component, n := range r.Executors {
		executors[component] = int32(n)
	}
	return do(ctx, c, "rebalance", &struct {
		Name    string  `thrift:"1"`
		Options options `thrift:"2"`
	}{name, options{seconds(r.Wait), int32(r.Workers), executors}}, ErrNotAlive, ErrInvalid, ErrDenied)
}

// seconds rounds up, so that a wait is never cut short.
func seconds(d time.Duration) int32 { return int32((d + time.Second - 1) / time.Second) }
