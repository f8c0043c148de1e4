package jobs

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/upspout/upspout/fault"
	"github.com/upspout/upspout/internal/binding"
	"github.com/upspout/upspout/repository"
)

// store is the database, as all jobs use it. Its calls join the transaction that their context is in.
type store struct {
	db *repository.DB
	settings
}

func (s store) exec(ctx context.Context, statement string, args ...any) error {
	_, err := s.db.Conn(ctx).ExecContext(ctx, statement, args...)
	return err
}

// get scans one row, and reports whether there was one.
func (s store) get(ctx context.Context, into any, query string, args ...any) (bool, error) {
	err := sqlx.GetContext(ctx, s.db.Conn(ctx), into, query, args...)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, err
}

// now reads the database's clock, which is the only one that all nodes share.
func (s store) now(ctx context.Context) (now time.Time, err error) {
	if s.db.Dialect() == repository.SQLite {
		return time.Now().UTC().Truncate(time.Microsecond), nil
	}
	_, err = s.get(ctx, &now, "SELECT clock_timestamp()")
	return now.UTC(), err
}

// write calls f in a brief transaction, whose locks a frozen process can't keep. Within the caller's own, it leaves
// that one's limits alone.
func (s store) write(ctx context.Context, f func(context.Context) error) error {
	_, nested := s.db.Conn(ctx).(*sqlx.Tx)
	return s.db.InTx(ctx, func(ctx context.Context) error {
		if !nested {
			if err := s.limitSilence(ctx, 0); err != nil {
				return err
			}
		}
		return f(ctx)
	})
}

// limitSilence has Postgres end the transaction if it hears nothing for a lease and some more.
func (s store) limitSilence(ctx context.Context, more time.Duration) error {
	if s.db.Dialect() != repository.Postgres {
		return nil
	}
	const most = 24 * 24 * time.Hour // that the setting takes
	limit := min(max(s.Lease, time.Second)+more, most)
	return s.exec(ctx, "SET LOCAL idle_in_transaction_session_timeout = "+strconv.FormatInt(limit.Milliseconds(), 10))
}

// outage marks a failure of bookkeeping as transient, whatever its class: it is never the fault of a job's data.
func outage(err error) error {
	if err == nil {
		return nil
	}
	return fault.Transient(fmt.Errorf("keeping track of jobs: %w", err))
}

const maxErrorText = 4096

// errorText is an error as history keeps it.
func errorText(err error) string {
	text := binding.Mask(err.Error())
	return strings.ToValidUTF8(strings.ReplaceAll(text[:min(len(text), maxErrorText)], "\x00", "\uFFFD"), "\uFFFD")
}

// sleep reports false if ctx ends first. Anything from woken ends it early.
func sleep(ctx context.Context, d time.Duration, woken <-chan struct{}) bool {
	select {
	case <-time.After(d):
	case <-woken:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
