package repository

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/lib/pq"

	"github.com/upspout/upspout/fault"
	"github.com/upspout/upspout/repository/internal/entity"
	"github.com/upspout/upspout/repository/internal/sqlconn"
)

// Repository reads and writes one table, whose rows are values of the struct type T. It is safe for concurrent use,
// and its calls join the transaction that their context is in.
//
// A field's db tag names its column, and may go on with options:
//
//	key       the column is the primary key, or part of it; by default that is the column "id"
//	version   saving replaces a row only with a greater version
//	readonly  the database fills the column, which is read but never written
//	json      the field is stored as JSON
type Repository[T any] struct {
	table  *table
	writer writer
}

// table is the part of a repository that does not depend on its type.
type table struct {
	*entity.Mapping
	db     *DB
	name   string
	quoted string
}

// writer writes the entities of a slice that order names, in that order, and all or none.
type writer interface {
	upsert(ctx context.Context, entities reflect.Value, order []int) error
	insert(ctx context.Context, entities reflect.Value, order []int) error
}

// New returns the repository of the table called name, or "schema.name". It checks T's tags, and connects to nothing.
func New[T any](db *DB, name string) (*Repository[T], error) {
	mapping, err := entity.Map(reflect.TypeFor[T]())
	if err != nil {
		return nil, fmt.Errorf("repository of %s: %w", name, err)
	}
	parts := strings.Split(name, ".")
	if len(parts) > 2 || slices.Contains(parts, "") || strings.ContainsRune(name, 0) {
		return nil, fmt.Errorf("%q is not a table's name: write TABLE or SCHEMA.TABLE", name)
	}
	for i, part := range parts {
		parts[i] = pq.QuoteIdentifier(part)
	}
	r := &Repository[T]{table: &table{mapping, db, name, strings.Join(parts, ".")}}
	if db.Dialect() == Postgres {
		r.writer = &postgresWriter{table: r.table}
	} else {
		r.writer = newSQLiteWriter(r.table)
	}
	return r, nil
}

// Save inserts value, or updates the row that has its key.
func (r *Repository[T]) Save(ctx context.Context, value T) error { return r.SaveAll(ctx, []T{value}) }

// SaveAll saves any number of values, all or none, and leaves the slice as it is. Of those with one key the last
// wins, or the one with the greatest version. Rows are locked in the order of their keys, so calls don't deadlock.
func (r *Repository[T]) SaveAll(ctx context.Context, values []T) error {
	if len(r.table.Keys) == 0 || slices.ContainsFunc(r.table.Keys, func(key *entity.Column) bool { return key.ReadOnly }) {
		return r.table.failure("save to", errors.New(`the entity has no key that it writes: tag one db:"NAME,key", or use InsertAll`))
	}
	return r.table.failure("save to", write(ctx, values, r.table.Merged, r.writer.upsert))
}

// InsertAll adds any number of values, all or none, faster than SaveAll. A key that is taken is a rejection.
func (r *Repository[T]) InsertAll(ctx context.Context, values []T) error {
	return r.table.failure("insert into", write(ctx, values, r.table.Sorted, r.writer.insert))
}

func write[T any](ctx context.Context, values []T,
	arrange func(reflect.Value) ([]int, error), send func(context.Context, reflect.Value, []int) error,
) error {
	if len(values) == 0 {
		return nil
	}
	entities := reflect.ValueOf(values)
	order, err := arrange(entities)
	if err != nil {
		return fault.Reject(err)
	}
	return send(ctx, entities, order)
}

// failure says what was being done to which table. It returns nil for nil.
func (t *table) failure(action string, err error) error {
	if err == nil {
		return nil
	}
	return sqlconn.Late(fmt.Errorf("%s %s: %w", action, t.name, err))
}

// unwritable is the error for a value that the column can't be given.
func unwritable(column *entity.Column, err error) error {
	return fault.Reject(fmt.Errorf("column %q: %w", column.Name, err))
}

// onConflict is the clause that turns an INSERT into "stored" into an upsert, in both dialects.
func (t *table) onConflict() string {
	var updates []string
	for _, column := range t.Written {
		if !slices.Contains(t.Keys, column) {
			updates = append(updates, fmt.Sprintf("%[1]s = excluded.%[1]s", pq.QuoteIdentifier(column.Name)))
		}
	}
	clause := " ON CONFLICT (" + columnList(t.Keys) + ") DO "
	if len(updates) == 0 {
		return clause + "NOTHING"
	}
	clause += "UPDATE SET " + strings.Join(updates, ", ")
	if t.Version != nil {
		clause += fmt.Sprintf(" WHERE stored.%[1]s IS NULL OR stored.%[1]s < excluded.%[1]s", pq.QuoteIdentifier(t.Version.Name))
	}
	return clause
}

func (t *table) insertInto() string {
	return "INSERT INTO " + t.quoted + " AS stored (" + columnList(t.Written) + ") "
}

func columnList(columns []*entity.Column) string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = pq.QuoteIdentifier(column.Name)
	}
	return strings.Join(names, ", ")
}
