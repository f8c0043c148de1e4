package task

import (
	"context"
	"fmt"
	"time"
)

// maxUnacked is how many ids may wait for a slow Ack before Next does.
const maxUnacked = 1 << 16

type acknowledger interface {
	Ack(ctx context.Context, ids []uint64) error
}

// An acker takes the ids of finished messages to a spout.
type acker struct {
	task  *Task
	spout acknowledger // nil if it has no Ack
	ids   pump[uint64]
}

func newAcker(t *Task) *acker {
	a := &acker{task: t}
	a.ids.drain = func(ids []uint64) { t.run.supervise(t.node.Component.Label, func() { a.deliver(ids) }) }
	return a
}

// add never blocks.
func (a *acker) add(born time.Duration, ids ...uint64) {
	t := a.task
	if len(ids) == 0 || t.run.over.Load() {
		return
	}
	t.counts.latency.Add(int64(t.now()-born) / int64(time.Microsecond) * int64(len(ids)))
	if a.spout == nil {
		t.counts.acked.Add(int64(len(ids)))
	} else if a.ids.add(ids...) > maxUnacked {
		t.executor.alert.Store(1)
	}
}

// catchUp is called between calls of Next, since a spout may well hold a lock during Emit that its Ack needs.
func (a *acker) catchUp(ctx context.Context) bool { return a.ids.wait(ctx, maxUnacked) }

func (a *acker) deliver(ids []uint64) {
	t := a.task
	if t.run.over.Load() {
		return
	}
	result, err := t.persistInBackground(acking, func() error {
		return t.timed(func(ctx context.Context) error { return a.spout.Ack(ctx, ids) })
	})
	switch result {
	case succeeded:
		t.counts.acked.Add(int64(len(ids)))
	case gaveUp:
		t.run.Abort(fmt.Errorf("%s: acking: %w", t.node.Component.Label, err))
	case aborted:
	}
}

// stopAcking waits for an Ack that is in progress, so that Close comes after it.
func (t *Task) stopAcking() {
	if t.acker != nil {
		t.acker.ids.wait(t.run.closeCtx, 0)
	}
}
