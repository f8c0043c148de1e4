package file

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.uber.org/zap"

	"github.com/upspout/upspout/components/file/internal/rows"
	"github.com/upspout/upspout/fault"
	"github.com/upspout/upspout/internal/gapless"
	"github.com/upspout/upspout/repository"
)

// renewalsPerLease is also how often positions are stored.
const renewalsPerLease = 5

// keeper stores how far a spout's files have been acked without gaps.
type keeper struct {
	ledger ledger
	log    *zap.Logger
	held   bool

	mu      sync.Mutex
	tracker gapless.Tracker[mark]
	unsaved map[string]rows.Position
}

func newKeeper(topology, component string, config SpoutConfig, db *repository.DB, log *zap.Logger) (*keeper, error) {
	pattern, err := filepath.Abs(config.Path)
	return &keeper{
		ledger: ledger{db, topology, component, pattern, newOwner(), config.Lease},
		log:    log, unsaved: map[string]rows.Position{},
	}, err
}

// open takes the lease, and returns where each input goes on.
func (k *keeper) open(ctx context.Context, inputs []input, startOver bool) (map[string]rows.Position, error) {
	if err := k.ledger.acquire(ctx); err != nil {
		return nil, err
	}
	k.held = true
	if !startOver {
		return k.ledger.load(ctx, inputs)
	}
	starts := map[string]rows.Position{}
	for _, in := range inputs {
		starts[in.key] = rows.Position{}
	}
	return starts, k.ledger.save(ctx, starts)
}

// add notes that the next n ids lead up to end.
func (k *keeper) add(n int, end mark) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.tracker.Add(n, end)
}

func (k *keeper) ack(ids []uint64) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, id := range ids {
		k.tracker.Ack(id)
	}
}

// keep saves until ctx ends or the lease is lost.
func (k *keeper) keep(ctx context.Context) error {
	ticker := time.NewTicker(k.ledger.lease / renewalsPerLease)
	defer ticker.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		err := k.save(ctx)
		if errors.Is(err, errLeaseLost) {
			k.held = false
			return fmt.Errorf("%s: %w", k.ledger.pattern, err)
		}
		if err != nil && !failing && ctx.Err() == nil {
			k.log.Warn("can't store the position for now", zap.Error(err))
		}
		failing = err != nil
	}
}

// save is never called concurrently, so unsaved needs no lock.
func (k *keeper) save(ctx context.Context) error {
	k.mu.Lock()
	k.tracker.Advance(func(m mark) { k.unsaved[m.key] = m.Position })
	k.mu.Unlock()
	maps.DeleteFunc(k.unsaved, func(key string, _ rows.Position) bool { return key == "" })
	err := k.ledger.save(ctx, k.unsaved)
	if err == nil {
		clear(k.unsaved)
	}
	return err
}

// close stores the last positions and gives the lease back. It waits out an outage for as long as a lease.
func (k *keeper) close(ctx context.Context) error {
	if !k.held {
		return nil
	}
	k.held = false
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := k.save(ctx)
		if err != nil && !fault.IsTransient(err) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithMaxElapsedTime(k.ledger.lease))
	if err != nil {
		return fmt.Errorf("the last position in %s was not stored, so the next run repeats some rows: %w", k.ledger.pattern, err)
	}
	return k.ledger.release(ctx)
}
