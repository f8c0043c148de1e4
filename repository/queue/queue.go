package queue

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/jmoiron/sqlx"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/fault"
	"github.com/upspout/upspout/repository"
)

// Limits on size, in bytes.
const (
	MaxPayload = 1 << 20 // an item, as JSON
	MaxKey     = 1024
	maxName    = 255
)

//go:embed migrations
var migrations embed.FS

// Schema returns the migrations of the queue's tables, for [repository.Open] and [repository.NewModule].
func Schema() repository.Schema { return repository.Schema{Name: "queue", Files: migrations} }

// Module adds the queue's tables to the program's database.
var Module = di.NewModule("queue", di.Import(repository.Module), repository.Migrations(Schema().Name, migrations))

// Queue is a named queue of values of type T, which are stored as JSON. It is safe for concurrent use, and its calls
// join the transaction that their context is in.
type Queue[T any] struct {
	db   *repository.DB
	name string
	rows *repository.Repository[row]
}

type row struct {
	Queue   string  `db:"queue"`
	Key     *string `db:"key"`
	Payload string  `db:"payload"`
}

// New returns the queue of that name in db, which has [Schema]. A queue needs no creating, and this connects to nothing.
func New[T any](db *repository.DB, name string) (*Queue[T], error) {
	if name == "" || !isText(name, maxName) {
		return nil, fmt.Errorf("%.40q is not a queue's name: use 1 to %d bytes of text", name, maxName)
	}
	rows, err := repository.New[row](db, "upspout_queue")
	if err != nil {
		return nil, err
	}
	return &Queue[T]{db, name, rows}, nil
}

func isText(text string, limit int) bool {
	return len(text) <= limit && utf8.ValidString(text) && !strings.ContainsRune(text, 0)
}

// Enqueue adds any number of values, all or none. Any consumer may get any of them.
func (q *Queue[T]) Enqueue(ctx context.Context, values ...T) error {
	return q.EnqueueKeyed(ctx, func(T) string { return "" }, values...)
}

// EnqueueKeyed is Enqueue for values that are delivered in order with all others of their key. "" is no key.
func (q *Queue[T]) EnqueueKeyed(ctx context.Context, key func(T) string, values ...T) error {
	if len(values) == 0 {
		return nil
	}
	rows := make([]row, len(values))
	for i, value := range values {
		var err error
		if rows[i], err = q.encode(key(value), value); err != nil {
			return failure(q.name, fault.Reject(err))
		}
	}
	insert := func(ctx context.Context) error {
		if err := q.rows.InsertAll(ctx, rows); err != nil {
			return err
		}
		return q.db.Signal(ctx, topic(q.name))
	}
	if inTx(ctx, q.db) {
		return failure(q.name, insert(ctx))
	}
	return failure(q.name, q.db.InTx(ctx, insert))
}

func (q *Queue[T]) encode(key string, value T) (row, error) {
	payload, err := json.Marshal(&value)
	switch {
	case err != nil:
		return row{}, err
	case len(payload) > MaxPayload:
		return row{}, fmt.Errorf("an item has %d bytes of JSON, and the limit is %d: store it elsewhere, and enqueue its id",
			len(payload), MaxPayload)
	case !isText(key, MaxKey):
		return row{}, fmt.Errorf("the key %.40q is not text of at most %d bytes", key, MaxKey)
	case key == "":
		return row{Queue: q.name, Payload: string(payload)}, nil
	}
	return row{q.name, new(key), string(payload)}, nil
}

// Count returns how many items are unfinished, leased or not.
func (q *Queue[T]) Count(ctx context.Context) (int64, error) {
	count, err := q.rows.Count(ctx, q.all())
	return count, failure(q.name, err)
}

// IsEmpty reports whether every item is finished. It is quicker than Count.
func (q *Queue[T]) IsEmpty(ctx context.Context) (bool, error) {
	found, err := hasItems(ctx, q.db, q.name, 0)
	return err == nil && !found, failure(q.name, err)
}

// Clear deletes every item, and returns how many there were. [Complete] then reports false for those that were leased.
func (q *Queue[T]) Clear(ctx context.Context) (int64, error) {
	deleted, err := q.rows.Delete(ctx, q.all())
	return deleted, failure(q.name, err)
}

func (q *Queue[T]) all() repository.Query { return repository.Where("queue = $1", q.name) }

func inTx(ctx context.Context, db *repository.DB) bool {
	_, ok := db.Conn(ctx).(*sqlx.Tx)
	return ok
}

func topic(queue string) string { return "queue " + queue }

func failure(queue string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("queue %q: %w", queue, err)
}
