package topology

import (
	"context"

	"go.uber.org/zap"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/task"
)

// Task tells a component which instance it is. A constructor can ask for it, and Open and Prepare are given it.
// It is a [di.Resolver], by which they can look a service up by type or by name.
type Task struct {
	di.Resolver
	task *task.Task
}

func facade(t *task.Task) any {
	if t == nil {
		return (*Task)(nil)
	}
	return &Task{t.Scope(), t}
}

// Topology returns the name of the task's topology.
func (t *Task) Topology() string { return t.task.Topology() }

// Component returns the name of the task's spout, bolt or sink.
func (t *Task) Component() string { return t.task.Node().Name }

// Index returns the task's rank within its component, from 0.
func (t *Task) Index() int { return t.task.Index() }

// Count returns how many tasks the component has, over all workers.
func (t *Task) Count() int { return t.task.Node().Tasks }

// Logger returns a logger that names the component and the task.
func (t *Task) Logger() *zap.Logger { return t.task.Logger() }

// open calls a spout's Open, or a bolt's or sink's Prepare.
func (n *node) open(ctx context.Context, component any, t *task.Task) error {
	if err := n.checkBuilt(component); err != nil {
		return err
	}
	switch c := component.(type) {
	case interface {
		Open(context.Context, *Task) error
	}:
		return c.Open(ctx, t.Facade().(*Task))
	case interface {
		Prepare(context.Context, *Task) error
	}:
		return c.Prepare(ctx, t.Facade().(*Task))
	}
	return nil
}
