package local

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"go.uber.org/zap"

	"github.com/upspout/upspout/internal/inprocess"
	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/topology"
)

// Errors of a [Cluster].
var (
	ErrNotFound  = errors.New("no topology has that name")
	ErrNameTaken = errors.New("a topology has that name already; kill it first")
	ErrClosed    = errors.New("the cluster is closed")
)

// Cluster runs topologies that come and go, on one container: a service that two of them use is built once, and lives
// until Close. Its methods are safe for concurrent use.
type Cluster struct {
	runtime *task.Runtime

	mu      sync.Mutex
	members map[string]*inprocess.Topology // nil once closed
}

// NewCluster returns a cluster with no topologies. Nothing is constructed before the first is submitted.
//
// A module that adds to a service which is already built, as one with migrations or interceptors does, can't come with
// a later topology. Import it here, by With(di.Import(module)).
func NewCluster(opts ...Option) (*Cluster, error) {
	runtime, err := newRuntime(append(slices.Clip(opts), func(s *settings) { s.spec.Partial = true }))
	if err != nil {
		return nil, err
	}
	return &Cluster{runtime: runtime, members: map[string]*inprocess.Topology{}}, nil
}

// Submit starts t, and returns once its tasks have opened. The topology outlives ctx, and keeps its name until it is
// killed, even if its sources end. An unknown configuration key is a fault if it lies in a section that t has, such as
// database.ulr; any other may be for a later topology.
func (c *Cluster) Submit(ctx context.Context, t *topology.Topology) error {
	running, err := c.start(ctx, t)
	if err != nil {
		return err
	}
	select {
	case <-running.Started():
		return nil
	case <-running.Done():
		select {
		case <-running.Started():
			return nil
		default:
		}
	case <-ctx.Done():
	}
	return errors.Join(c.kill(t.Name(), running), ctx.Err())
}

func (c *Cluster) start(ctx context.Context, t *topology.Topology) (*inprocess.Topology, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.members == nil {
		return nil, ErrClosed
	}
	if c.members[t.Name()] != nil {
		return nil, fmt.Errorf("submitting %q: %w", t.Name(), ErrNameTaken)
	}
	running, err := inprocess.Start(context.WithoutCancel(ctx), c.runtime, task.GraphOf(t), inprocess.Options{})
	if err == nil {
		c.members[t.Name()] = running
	}
	return running, err
}

func (c *Cluster) with(name string, f func(*inprocess.Topology) error) error {
	c.mu.Lock()
	running := c.members[name]
	c.mu.Unlock()
	if running == nil {
		return fmt.Errorf("%q: %w", name, ErrNotFound)
	}
	return f(running)
}

// Deactivate pauses a topology's spouts. What is in flight goes on to its ack.
func (c *Cluster) Deactivate(name string) error {
	return c.with(name, func(t *inprocess.Topology) error { t.Deactivate(); return nil })
}

// Activate undoes [Cluster.Deactivate].
func (c *Cluster) Activate(name string) error {
	return c.with(name, func(t *inprocess.Topology) error { t.Activate(); return nil })
}

// Wait returns what [Run] would, once the topology has ended, or the error of ctx.
func (c *Cluster) Wait(ctx context.Context, name string) error {
	return c.with(name, func(t *inprocess.Topology) error {
		select {
		case <-t.Done():
			return t.Wait()
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

// Kill drains a topology, closes its tasks and frees its name. It returns what [Run] would.
func (c *Cluster) Kill(name string) error {
	return c.with(name, func(t *inprocess.Topology) error { return c.kill(name, t) })
}

func (c *Cluster) kill(name string, running *inprocess.Topology) error {
	running.Stop()
	err := running.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.members[name] == running {
		delete(c.members, name)
		c.runtime.Forget(running.Run)
	}
	return err
}

// List returns the topologies that have not been killed, by name.
func (c *Cluster) List() []Status {
	c.mu.Lock()
	defer c.mu.Unlock()
	var list []Status
	for _, name := range slices.Sorted(maps.Keys(c.members)) {
		list = append(list, statusOf(c.members[name]))
	}
	return list
}

// Health names each task that is stuck in a call or retrying a transient failure. It returns nil if none is.
func (c *Cluster) Health() error { return c.runtime.Health() }

// Close kills all topologies, and then stops the container. It logs a warning for each configuration key that none of
// the submitted topologies has had.
func (c *Cluster) Close() error {
	c.mu.Lock()
	members := c.members
	c.members = nil
	c.mu.Unlock()
	for _, t := range members {
		t.Stop()
	}
	if members != nil {
		for _, unknown := range c.runtime.Container().UnknownKeys() {
			c.runtime.Logger().Warn("no topology has read a configuration key", zap.Error(unknown))
		}
	}
	var errs []error
	for _, t := range members {
		errs = append(errs, t.Wait())
	}
	return errors.Join(append(errs, c.runtime.Stop(context.Background()))...)
}
