package database

import (
	"bufio"
	"context"
	"database/sql"
	"encoding/csv"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/lib/pq"

	"github.com/upspout/upspout/repository"
)

const onConflict = " ON CONFLICT (id) DO UPDATE SET name = excluded.name, email = excluded.email, age = excluded.age"

// tuning is one way to write the loop.
type tuning struct {
	batch int // rows for each commit
	write func(context.Context, *sql.DB, []repository.User) error
}

// loadByHand is the job "upsert" on the bare driver. One goroutine reads and filters while another connects and writes.
func (s *store) loadByHand(ctx context.Context, path string, t tuning) (err error) {
	db, err := s.open()
	if err != nil {
		return err
	}
	batches := make(chan []repository.User, 2)
	var readErr error
	go func() {
		defer close(batches)
		readErr = readByHand(path, t.batch, batches)
	}()
	for batch := range batches {
		if err == nil {
			err = t.write(ctx, db, batch)
		}
	}
	return errors.Join(err, readErr, db.Close())
}

func readByHand(path string, size int, batches chan<- []repository.User) error {
	text, err := os.Open(path)
	if err != nil {
		return err
	}
	defer text.Close()
	reader := csv.NewReader(bufio.NewReaderSize(text, 64<<10))
	reader.ReuseRecord = true
	if _, err := reader.Read(); err != nil {
		return err
	}
	var batch []repository.User
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			batches <- batch
			return nil
		}
		if err != nil {
			return err
		}
		id, badID := strconv.ParseInt(cells[0], 10, 64)
		age, badAge := strconv.Atoi(cells[3])
		if err := errors.Join(badID, badAge); err != nil {
			return err
		}
		if age < 18 || strings.HasSuffix(cells[2], "@spam.example") {
			continue
		}
		if len(batch) == size {
			batches <- batch
			batch = make([]repository.User, 0, size)
		}
		batch = append(batch, repository.User{ID: id, Name: cells[1], Email: cells[2], Age: age})
	}
}

func unnest(ctx context.Context, db *sql.DB, batch []repository.User) error {
	ids, ages := make([]int64, len(batch)), make([]int64, len(batch))
	names, emails := make([]string, len(batch)), make([]string, len(batch))
	for i, u := range batch {
		ids[i], names[i], emails[i], ages[i] = u.ID, u.Name, u.Email, int64(u.Age)
	}
	_, err := db.ExecContext(ctx,
		"INSERT INTO example_users SELECT * FROM unnest($1::bigint[], $2::text[], $3::text[], $4::int[])"+onConflict,
		pq.Int64Array(ids), pq.StringArray(names), pq.StringArray(emails), pq.Int64Array(ages))
	return err
}

// valuesOf writes a batch in one transaction, by a prepared statement of that many rows.
func valuesOf(rows int) func(context.Context, *sql.DB, []repository.User) error {
	return func(ctx context.Context, db *sql.DB, batch []repository.User) error {
		tx, err := db.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }() // which also closes the statements
		var statement *sql.Stmt
		var args []any
		for some := range slices.Chunk(batch, rows) {
			if statement == nil || len(some) < rows {
				values := strings.Repeat(", (?, ?, ?, ?)", len(some))[1:]
				if statement, err = tx.Prepare("INSERT INTO example_users VALUES" + values + onConflict); err != nil {
					return err
				}
			}
			args = args[:0]
			for _, u := range some {
				args = append(args, u.ID, u.Name, u.Email, int64(u.Age))
			}
			if _, err := statement.Exec(args...); err != nil { // with a context, each call costs a goroutine
				return err
			}
		}
		return tx.Commit()
	}
}
