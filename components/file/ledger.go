package file

import (
	"context"
	"crypto/rand"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/upspout/upspout/components/file/internal/rows"
	"github.com/upspout/upspout/repository"
)

//go:embed migrations
var migrations embed.FS

var errLeaseLost = errors.New("another process has taken over the reading, since this one did not renew its lease in time")

// ledger is one spout's rows in the database: its positions, and the lease that makes it their only writer.
//
// A lease is a counter that its owner keeps raising. No clocks are compared, so it works across hosts,
// and it needs no session, so it outlives a restart of the database.
type ledger struct {
	db                           *repository.DB
	topology, component, pattern string
	owner                        string
	lease                        time.Duration
}

type holder struct {
	Owner    string `db:"owner"`
	Lease    int64  `db:"lease_ms"`
	Renewals int64  `db:"renewals"`
}

func newOwner() string {
	host, _ := os.Hostname() // only for messages
	return fmt.Sprintf("process %d on %s, run %s", os.Getpid(), host, rand.Text()[:10])
}

// acquire takes the lease. If it is held, acquire watches it: it refuses once the holder renews,
// and takes over if a whole lease passes without that.
func (l *ledger) acquire(ctx context.Context) error {
	if err := l.db.Migrate(ctx, repository.Schema{Name: "file", Files: migrations}); err != nil {
		return err
	}
	var seen, dead holder
	var since time.Time
	for {
		now, err := l.take(ctx, dead)
		switch {
		case errors.Is(err, sql.ErrNoRows): // released just now
			continue
		case err != nil || now.Owner == l.owner:
			return err
		case since.IsZero():
			seen, since = now, time.Now()
		case now != seen:
			return fmt.Errorf("%s is already being read with %s.resume, by %s: stop that one first", l.pattern, l.component, now.Owner)
		}
		lease := time.Duration(seen.Lease) * time.Millisecond
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(lease/10, time.Second)):
		}
		if time.Since(since) >= lease {
			dead = seen
		}
	}
}

// take takes the lease if it is free or still as dead had it, and returns who holds it afterwards.
func (l *ledger) take(ctx context.Context, dead holder) (now holder, err error) {
	conn := l.db.Conn(ctx)
	_, err = conn.ExecContext(ctx, `
		INSERT INTO upspout_file_readers AS r (topology, component, pattern, owner, lease_ms, renewals)
		VALUES ($1, $2, $3, $4, $5, 0)
		ON CONFLICT (topology, component, pattern) DO UPDATE SET owner = excluded.owner, lease_ms = excluded.lease_ms
		WHERE r.owner = $6 AND r.renewals = $7`,
		l.topology, l.component, l.pattern, l.owner, l.lease.Milliseconds(), dead.Owner, dead.Renewals)
	if err != nil {
		return now, err
	}
	err = sqlx.GetContext(ctx, conn, &now, `
		SELECT owner, lease_ms, renewals FROM upspout_file_readers WHERE topology = $1 AND component = $2 AND pattern = $3`,
		l.topology, l.component, l.pattern)
	return now, err
}

// load returns the stored positions of the inputs.
func (l *ledger) load(ctx context.Context, inputs []input) (map[string]rows.Position, error) {
	positions := map[string]rows.Position{}
	for _, in := range inputs {
		var offset, hash int64
		err := l.db.Conn(ctx).QueryRowxContext(ctx, `
			SELECT text_offset, text_hash FROM upspout_file_positions WHERE topology = $1 AND component = $2 AND path = $3`,
			l.topology, l.component, in.key).Scan(&offset, &hash)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return nil, err
		}
		positions[in.key] = rows.Position{Offset: offset, Hash: uint64(hash)}
	}
	return positions, nil
}

// save renews the lease and stores positions, or does neither.
func (l *ledger) save(ctx context.Context, positions map[string]rows.Position) error {
	return l.db.InTx(ctx, func(ctx context.Context) error {
		conn := l.db.Conn(ctx)
		renewed, err := conn.ExecContext(ctx, `
			UPDATE upspout_file_readers SET renewals = renewals + 1
			WHERE topology = $1 AND component = $2 AND pattern = $3 AND owner = $4`,
			l.topology, l.component, l.pattern, l.owner)
		if err != nil {
			return err
		}
		if n, err := renewed.RowsAffected(); err == nil && n == 0 {
			return errLeaseLost
		}
		for path, position := range positions {
			_, err := conn.ExecContext(ctx, `
				INSERT INTO upspout_file_positions (topology, component, path, text_offset, text_hash) VALUES ($1, $2, $3, $4, $5)
				ON CONFLICT (topology, component, path) DO UPDATE SET text_offset = excluded.text_offset, text_hash = excluded.text_hash`,
				l.topology, l.component, path, position.Offset, int64(position.Hash))
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (l *ledger) release(ctx context.Context) error {
	_, err := l.db.Conn(ctx).ExecContext(ctx, `
		DELETE FROM upspout_file_readers WHERE topology = $1 AND component = $2 AND pattern = $3 AND owner = $4`,
		l.topology, l.component, l.pattern, l.owner)
	return err
}
