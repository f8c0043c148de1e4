package queue

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/upspout/upspout/internal/periodic"
	"github.com/upspout/upspout/repository"
)

const (
	// renewalsPerLease leaves time for a few renewals to fail.
	renewalsPerLease = 4
	// maxBatch is below the default of MaxLeased, so that one batch is leased while another is being finished.
	maxBatch = 2000
)

// leaser is the part of a consumer that does not depend on its type.
//
// Its leases all hang on its row in upspout_queue_consumers. So a renewal is one small write, and the items of a key
// are kept or lost together.
type leaser struct {
	db      *repository.DB
	store   store
	queue   string
	options Options
	ledger  *ledger
	id      atomic.Int64 // of its row; 0 while it has none

	signalled <-chan struct{}
	unwatch   func()
	freed     chan struct{} // the ledger has more room
	finishing sync.Mutex

	stopRenewing context.CancelFunc
	renewing     sync.WaitGroup

	// These belong to the caller of next.
	round     int64
	after     int64     // where the last full batch ended; starting there avoids the index entries of deleted rows
	inDoubt   bool      // a lease failed, but may have taken effect
	failing   bool      // the last call failed
	contended bool      // the last lease passed over some keys
	sweepAt   time.Time // when next to reap, and to search from the start
	reapAfter time.Time
}

func newLeaser(db *repository.DB, queue string, options Options) *leaser {
	l := &leaser{db: db, store: storeOf(db), queue: queue, options: options, ledger: newLedger(), freed: make(chan struct{}, 1)}
	l.signalled, l.unwatch = db.Watch(topic(queue))
	ctx, cancel := context.WithCancel(context.Background())
	l.stopRenewing = cancel
	l.renewing.Go(func() { l.renew(ctx) })
	return l
}

func (l *leaser) renew(ctx context.Context) {
	periodic.Every(ctx, max(l.options.Lease/renewalsPerLease, time.Millisecond), func() {
		if !l.ledger.isEmpty() {
			// The next tick tries again. An outage shows in next and finish, and so does the loss of the lease.
			_ = l.store.renew(ctx, l.id.Load(), l.options.Lease)
		}
	})
}

// next waits for items, and returns them in order with the id of the row that they hang on.
func (l *leaser) next(ctx context.Context) (int64, []leasedRow, error) {
	for expected := l.id.Load() != 0; ; {
		items, bytes := l.ledger.room(l.options.MinLeased, l.options.MaxLeased, time.Now())
		if items <= 0 {
			select {
			case <-l.freed:
				continue
			case <-ctx.Done():
				return 0, nil, ctx.Err()
			}
		}
		rows, err := l.look(ctx, min(items, maxBatch), bytes, expected)
		switch {
		case err == io.EOF: //nolint:errorlint // a lost connection may wrap it, and is not the end
			return 0, nil, io.EOF
		case err != nil && ctx.Err() != nil:
			return 0, nil, ctx.Err()
		case err != nil:
			// In an outage nobody can renew. The others get time to do so before they are taken for dead.
			l.reapAfter = time.Now().Add(2 * l.options.Lease / renewalsPerLease)
			l.failing = true
			return 0, nil, failure(l.queue, err)
		case len(rows) > 0 || l.failing:
			l.failing = false
			return l.id.Load(), rows, nil
		}
		if expected, err = l.wait(ctx); err != nil {
			return 0, nil, err
		}
	}
}

// wait reports whether items are to be expected.
func (l *leaser) wait(ctx context.Context) (bool, error) {
	var freed chan struct{}
	if l.contended {
		freed = l.freed
	}
	select {
	case <-l.signalled:
		return true, nil
	case <-freed:
		return true, nil
	case <-time.After(l.options.Poll):
		return false, nil
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

// look asks before it leases unless items are expected, so that an idle consumer writes nothing.
func (l *leaser) look(ctx context.Context, items, bytes int, expected bool) ([]leasedRow, error) {
	if l.inDoubt {
		if err := l.releaseUnknown(ctx); err != nil {
			return nil, err
		}
	}
	if expected {
		if rows, err := l.take(ctx, items, bytes); err != nil || len(rows) > 0 || !l.options.UntilEmpty {
			return rows, err
		}
	}
	found, err := hasItems(ctx, l.db, l.queue, l.id.Load())
	switch {
	case err == nil && !found && l.options.UntilEmpty:
		return nil, io.EOF
	case !found || expected:
		return nil, err
	}
	return l.take(ctx, items, bytes)
}

// releaseUnknown frees what a failed lease may have taken. An empty lease of a later round comes first: it waits for
// the failed one if that is still running, and voids it if it has yet to arrive.
func (l *leaser) releaseUnknown(ctx context.Context) error {
	id := l.id.Load()
	if _, err := l.lease(ctx, leaseRequest{}); err != nil {
		return err
	}
	if err := l.store.releaseOthers(ctx, l.queue, id, l.ledger.ids(id)); err != nil {
		return err
	}
	l.inDoubt, l.after = false, 0
	return nil
}

// take returns no items only after a search from the start, past any keys that are blocked, has found none.
func (l *leaser) take(ctx context.Context, items, bytes int) ([]leasedRow, error) {
	if err := l.sweep(ctx); err != nil {
		return nil, err
	}
	request := leaseRequest{items: items, bytes: bytes, after: l.after}
	for {
		rows, err := l.lease(ctx, request)
		if err != nil {
			return nil, err
		}
		slices.SortFunc(rows, func(a, b leasedRow) int { return cmp.Compare(a.id, b.id) })
		remarks := 0
		for ; remarks < len(rows) && rows[remarks].id <= blockedKey; remarks++ {
			if rows[remarks].id == consumerGone {
				l.id.Store(0)
			} else if request.after == 0 {
				request.skipped = append(request.skipped, rows[remarks].key)
			}
		}
		rows = rows[remarks:]
		l.contended, l.after = len(request.skipped) > 0, 0
		if len(rows) == items {
			l.after = rows[items-1].id
		}
		if len(rows) > 0 || remarks == 0 && request.after == 0 {
			return l.ledger.add(l.id.Load(), rows, time.Now()), nil
		}
		request.after = 0
	}
}

func (l *leaser) sweep(ctx context.Context) error {
	now := time.Now()
	if now.Before(l.sweepAt) {
		return nil
	}
	l.after, l.sweepAt = 0, now.Add(l.options.Poll)
	if now.Before(l.reapAfter) {
		return nil
	}
	return l.store.reap(ctx, l.queue, l.id.Load())
}

func (l *leaser) lease(ctx context.Context, request leaseRequest) ([]leasedRow, error) {
	if l.id.Load() == 0 {
		id, err := l.store.register(ctx, l.queue, l.options.Lease)
		if err != nil {
			return nil, err
		}
		l.id.Store(id)
	}
	l.round++
	request.queue, request.consumer, request.round, request.lease = l.queue, l.id.Load(), l.round, l.options.Lease
	request.lasts = l.ledger.lasts(request.consumer)
	rows, err := l.store.lease(ctx, request)
	l.inDoubt = l.inDoubt || err != nil
	return rows, err
}

func (l *leaser) finish(ctx context.Context, receipts []Receipt) error {
	l.finishing.Lock()
	defer l.finishing.Unlock()
	due := l.ledger.finish(receipts)
	for consumer, ids := range byConsumer(due) {
		if err := l.store.finish(ctx, consumer, ids); err != nil {
			return err
		}
	}
	l.ledger.forget(len(due), time.Now())
	select {
	case l.freed <- struct{}{}:
	default:
	}
	return nil
}

func (l *leaser) close(ctx context.Context) error {
	l.unwatch()
	l.stopRenewing()
	l.renewing.Wait()
	id := l.id.Swap(0)
	if id == 0 {
		return nil
	}
	err := execute(ctx, l.db.Conn(ctx), "DELETE FROM upspout_queue_consumers WHERE id = $1", id)
	if err == nil {
		err = l.db.Signal(ctx, topic(l.queue))
	}
	if l.ledger.isEmpty() { // with nothing to give back, an outage does not spoil a clean stop
		return nil
	}
	return err
}
