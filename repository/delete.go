package repository

import (
	"context"
	"errors"
)

// DeleteByID deletes the row with a key, as for FindByID, and reports whether there was one.
func (r *Repository[T]) DeleteByID(ctx context.Context, key ...any) (bool, error) {
	query, err := r.table.byKey(key)
	if err != nil {
		return false, r.table.failure("delete from", err)
	}
	deleted, err := r.table.delete(ctx, query)
	return deleted > 0, err
}

// Delete deletes the rows that meet the query's condition, and returns how many there were.
// It refuses a query without a condition, or with a page.
func (r *Repository[T]) Delete(ctx context.Context, query Query) (int64, error) {
	switch {
	case query.where() == "":
		return 0, r.table.failure("delete from", errors.New("the query has no condition: to delete every row, call DeleteAll"))
	case query.paged:
		return 0, r.table.failure("delete from", errors.New("the query has a page: select the rows by a condition alone"))
	}
	return r.table.delete(ctx, query)
}

// DeleteAll deletes every row, and returns how many there were.
func (r *Repository[T]) DeleteAll(ctx context.Context) (int64, error) {
	return r.table.delete(ctx, Query{})
}

func (t *table) delete(ctx context.Context, query Query) (int64, error) {
	result, err := t.db.Conn(ctx).ExecContext(ctx, "DELETE FROM "+t.quoted+query.where(), query.args...)
	if err != nil {
		return 0, t.failure("delete from", err)
	}
	return result.RowsAffected()
}
