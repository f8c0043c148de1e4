package queue

import (
	"context"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/repository/internal/pgarray"
)

// postgresStore leases and finishes through the functions of its migration.
type postgresStore struct{ db *repository.DB }

func (s postgresStore) register(ctx context.Context, queue string, lease time.Duration) (id int64, err error) {
	err = sqlx.GetContext(ctx, s.db.Conn(ctx), &id, `INSERT INTO upspout_queue_consumers (queue, expires_at)
		VALUES ($1, clock_timestamp() + make_interval(secs => $2)) RETURNING id`, queue, lease.Seconds())
	return id, err
}

func (s postgresStore) renew(ctx context.Context, consumer int64, lease time.Duration) error {
	return execute(ctx, s.db.Reserved(), `UPDATE upspout_queue_consumers
		SET expires_at = clock_timestamp() + make_interval(secs => $2) WHERE id = $1`, consumer, lease.Seconds())
}

func (s postgresStore) reap(ctx context.Context, queue string, consumer int64) error {
	return execute(ctx, s.db.Conn(ctx), `DELETE FROM upspout_queue_consumers WHERE id IN (
		SELECT id FROM upspout_queue_consumers WHERE queue = $1 AND id <> $2 AND expires_at < now()
		FOR UPDATE SKIP LOCKED)`, queue, consumer)
}

func (s postgresStore) lease(ctx context.Context, r leaseRequest) ([]leasedRow, error) {
	return scanLeased(s.db.Conn(ctx).QueryContext(ctx,
		"SELECT * FROM upspout_queue_lease($1, $2, make_interval(secs => $3), $4, $5, $6, $7, $8)",
		r.consumer, r.round, r.lease.Seconds(), r.after, r.items, r.bytes, pq.StringArray(r.skipped), pgarray.Ints(r.lasts)))
}

func (s postgresStore) releaseOthers(ctx context.Context, queue string, consumer int64, held []int64) error {
	return execute(ctx, s.db.Conn(ctx), `UPDATE upspout_queue SET consumer = NULL
		WHERE queue = $1 AND consumer = $2 AND id NOT IN (SELECT unnest($3::bigint[]))`, queue, consumer, pgarray.Ints(held))
}

// finish keeps the consumer from being reaped meanwhile. Otherwise another could get a key's first item again while
// this deletes the second.
func (s postgresStore) finish(ctx context.Context, consumer int64, ids []int64) error {
	firsts, lasts := ranges(ids)
	return execute(ctx, s.db.Conn(ctx), `SELECT count(*)
		FROM (SELECT id FROM upspout_queue_consumers WHERE id = $1 FOR KEY SHARE) alive, upspout_queue_finish(alive.id, $2, $3)`,
		consumer, pgarray.Ints(firsts), pgarray.Ints(lasts))
}

// complete does not lock the consumer, or a process that pauses in its transaction would keep all of its items.
func (s postgresStore) complete(ctx context.Context, consumer int64, ids []int64) (deleted []int64, err error) {
	firsts, lasts := ranges(ids)
	err = s.db.Conn(ctx).QueryRowxContext(ctx, "SELECT ARRAY(SELECT upspout_queue_finish($1, $2, $3))",
		consumer, pgarray.Ints(firsts), pgarray.Ints(lasts)).Scan((*pq.Int64Array)(&deleted))
	return deleted, err
}

// ranges sorts ids, and joins neighbours. The index is searched once for a range, rather than once for each id.
func ranges(ids []int64) (firsts, lasts []int64) {
	slices.Sort(ids)
	for _, id := range ids {
		if n := len(lasts) - 1; n >= 0 && id <= lasts[n]+1 {
			lasts[n] = id
		} else {
			firsts, lasts = append(firsts, id), append(lasts, id)
		}
	}
	return firsts, lasts
}
