package queue

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/upspout/upspout/repository"
)

// store is the statements that differ between the dialects. All times are the database's.
type store interface {
	// register adds a consumer's row, and returns its id.
	register(ctx context.Context, queue string, lease time.Duration) (int64, error)
	// renew does not wait for the pool, which the items' own work may have taken.
	renew(ctx context.Context, consumer int64, lease time.Duration) error
	// reap deletes the other consumers that have expired, which frees their items.
	reap(ctx context.Context, queue string, consumer int64) error
	// lease returns rows in any order. See [leasedRow] for those that are not items.
	lease(ctx context.Context, request leaseRequest) ([]leasedRow, error)
	// releaseOthers frees the consumer's items but for those in held.
	releaseOthers(ctx context.Context, queue string, consumer int64, held []int64) error
	// finish deletes the items, unless the consumer is gone.
	finish(ctx context.Context, consumer int64, ids []int64) error
	// complete is finish within a transaction, and returns the ids that it deleted.
	complete(ctx context.Context, consumer int64, ids []int64) ([]int64, error)
}

func storeOf(db *repository.DB) store {
	if db.Dialect() == repository.Postgres {
		return postgresStore{db}
	}
	return sqliteStore{db}
}

type leaseRequest struct {
	queue           string
	consumer, round int64
	lease           time.Duration
	after           int64 // a hint: where the last lease ended
	items, bytes    int
	skipped         []string // keys
	lasts           []int64  // the last item of each key that the consumer holds
}

// leasedRow is an item, or by its id a remark.
type leasedRow struct {
	id           int64
	key, payload string
	deliveries   int
}

const (
	blockedKey   = 0  // items of this key were passed over
	consumerGone = -1 // it was reaped
)

func scanLeased(rows *sql.Rows, err error) ([]leasedRow, error) {
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var leased []leasedRow
	var r leasedRow
	for rows.Next() {
		if err := rows.Scan(&r.id, &r.key, &r.payload, &r.deliveries); err != nil {
			return nil, err
		}
		leased = append(leased, r)
	}
	return leased, rows.Err()
}

// hasItems reports whether the queue has an item that the consumer does not hold. It writes nothing.
func hasItems(ctx context.Context, db *repository.DB, queue string, consumer int64) (bool, error) {
	err := db.Conn(ctx).QueryRowxContext(ctx,
		"SELECT id FROM upspout_queue WHERE queue = $1 AND consumer IS DISTINCT FROM $2 ORDER BY id LIMIT 1",
		queue, consumer).Scan(new(int64))
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, err
}

func execute(ctx context.Context, conn sqlx.ExecerContext, statement string, args ...any) error {
	_, err := conn.ExecContext(ctx, statement, args...)
	return err
}
