package repository

import (
	"context"
	"errors"
	"reflect"
)

// ErrNotFound is what FindByID wraps when no row has the key.
var ErrNotFound = errors.New("no row has that key")

// FindByID returns the row with a key, given as a value for each key column in the order of the fields.
func (r *Repository[T]) FindByID(ctx context.Context, key ...any) (T, error) {
	var found []T
	query, err := r.table.byKey(key)
	if err == nil {
		found, err = r.find(ctx, query)
	}
	if err == nil && len(found) == 0 {
		err = ErrNotFound
	}
	if err != nil {
		return *new(T), r.table.failure("find in", err)
	}
	return found[0], nil
}

// Find returns the rows that query selects.
func (r *Repository[T]) Find(ctx context.Context, query Query) ([]T, error) {
	found, err := r.find(ctx, query)
	return found, r.table.failure("find in", err)
}

func (r *Repository[T]) find(ctx context.Context, query Query) ([]T, error) {
	statement, err := r.table.selection(query)
	if err != nil {
		return nil, err
	}
	rows, err := r.table.db.Conn(ctx).QueryContext(ctx, statement, query.args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()

	var found []T
	var row, zero T
	targets := make([]any, len(r.table.Columns))
	for i, column := range r.table.Columns {
		targets[i] = column.Target(reflect.ValueOf(&row).Elem())
	}
	for rows.Next() {
		row = zero
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		found = append(found, row)
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	return found, nil
}

// Count returns how many rows meet the query's condition, on all of its pages.
func (r *Repository[T]) Count(ctx context.Context, query Query) (count int64, err error) {
	statement := "SELECT count(*) FROM " + r.table.quoted + query.where()
	err = r.table.db.Conn(ctx).QueryRowxContext(ctx, statement, query.args...).Scan(&count)
	return count, r.table.failure("count", err)
}

// Exists reports whether any row meets the query's condition.
func (r *Repository[T]) Exists(ctx context.Context, query Query) (exists bool, err error) {
	statement := "SELECT EXISTS (SELECT 1 FROM " + r.table.quoted + query.where() + ")"
	err = r.table.db.Conn(ctx).QueryRowxContext(ctx, statement, query.args...).Scan(&exists)
	return exists, r.table.failure("search", err)
}
