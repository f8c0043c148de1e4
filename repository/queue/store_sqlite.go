package queue

import (
	"context"
	"encoding/json"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/upspout/upspout/repository"
)

// sqliteStore needs no locks: SQLite has one writer at a time.
type sqliteStore struct{ db *repository.DB }

func (s sqliteStore) register(ctx context.Context, queue string, lease time.Duration) (int64, error) {
	result, err := s.db.Conn(ctx).ExecContext(ctx,
		"INSERT INTO upspout_queue_consumers (queue, expires_at) VALUES ($1, unixepoch('subsec') + $2)", queue, lease.Seconds())
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}

const sqliteRenew = "UPDATE upspout_queue_consumers SET expires_at = unixepoch('subsec') + $2 WHERE id = $1"

func (s sqliteStore) renew(ctx context.Context, consumer int64, lease time.Duration) error {
	return execute(ctx, s.db.Reserved(), sqliteRenew, consumer, lease.Seconds())
}

// reap judges by the time of the call. While it waits for its turn to write, so do the others' renewals.
func (s sqliteStore) reap(ctx context.Context, queue string, consumer int64) error {
	return execute(ctx, s.db.Conn(ctx), "DELETE FROM upspout_queue_consumers WHERE queue = $1 AND id <> $2 AND expires_at < $3",
		queue, consumer, float64(time.Now().UnixMilli())/1000)
}

// sqliteLease always searches from the start, so it never passes over an item of a key and takes a later one.
const sqliteLease = `WITH live AS (SELECT id FROM upspout_queue_consumers WHERE queue = $1),
free AS (
	SELECT id, octet_length(payload) AS size FROM upspout_queue
	WHERE queue = $1 AND (consumer IS NULL OR consumer NOT IN live)
	  AND (key IS NULL OR key NOT IN (SELECT key FROM upspout_queue WHERE key_consumer IN live AND key_consumer <> $2))
	ORDER BY id LIMIT $3
), sized AS (SELECT id, sum(size) OVER (ORDER BY id) - size AS before FROM free)
UPDATE upspout_queue SET consumer = $2, key_consumer = iif(key IS NULL, NULL, $2), deliveries = deliveries + 1
WHERE id IN (SELECT id FROM sized WHERE before < $4)
RETURNING id, coalesce(key, ''), payload, deliveries`

func (s sqliteStore) lease(ctx context.Context, r leaseRequest) (leased []leasedRow, err error) {
	err = s.db.InTx(ctx, func(ctx context.Context) error {
		result, err := s.db.Conn(ctx).ExecContext(ctx, sqliteRenew, r.consumer, r.lease.Seconds())
		if err != nil {
			return err
		}
		if renewed, err := result.RowsAffected(); err != nil || renewed == 0 {
			leased = []leasedRow{{id: consumerGone}}
			return err
		}
		leased, err = scanLeased(s.db.Conn(ctx).QueryContext(ctx, sqliteLease, r.queue, r.consumer, r.items, r.bytes))
		return err
	})
	return leased, err
}

func (s sqliteStore) releaseOthers(ctx context.Context, queue string, consumer int64, held []int64) error {
	return execute(ctx, s.db.Conn(ctx), `UPDATE upspout_queue SET consumer = NULL, key_consumer = NULL
		WHERE queue = $1 AND consumer = $2 AND id NOT IN (SELECT value FROM json_each($3))`, queue, consumer, jsonInts(held))
}

const sqliteFinish = `DELETE FROM upspout_queue WHERE id IN (SELECT value FROM json_each($2))
	AND consumer = (SELECT id FROM upspout_queue_consumers WHERE id = $1)`

func (s sqliteStore) finish(ctx context.Context, consumer int64, ids []int64) error {
	return execute(ctx, s.db.Conn(ctx), sqliteFinish, consumer, jsonInts(ids))
}

func (s sqliteStore) complete(ctx context.Context, consumer int64, ids []int64) (deleted []int64, err error) {
	err = sqlx.SelectContext(ctx, s.db.Conn(ctx), &deleted, sqliteFinish+" RETURNING id", consumer, jsonInts(ids))
	return deleted, err
}

func jsonInts(values []int64) string {
	text, _ := json.Marshal(append([]int64{}, values...)) // integers always encode
	return string(text)
}
