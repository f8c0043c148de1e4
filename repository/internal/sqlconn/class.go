package sqlconn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/lib/pq"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/upspout/upspout/fault"
)

// Late marks an expired deadline as transient, and returns any other error as it is.
func Late(err error) error {
	if errors.Is(err, context.DeadlineExceeded) && !fault.IsTransient(err) {
		return fault.Transient(err)
	}
	return err
}

// stateError words a server's error with its SQLSTATE.
type stateError struct{ cause *pq.Error }

func (e stateError) Error() string {
	return fmt.Sprintf("%s (SQLSTATE %s)", e.cause.Message, e.cause.Code)
}

func (e stateError) Unwrap() error { return e.cause }

// classState classes an error that the server sent in answer to a statement.
func classState(cause *pq.Error) error {
	err := stateError{cause}
	switch cause.Code {
	case "42501", "42703", "42P01", "3F000", // a missing right, column, table or schema
		"42P10", "42804", // a missing unique index, a column of another type
		"25P03", // a transaction that was silent for too long
		"25006": // a standby, during a failover
		return fault.Transient(err)
	case "54000": // a value too large for its row or index
		return fault.Reject(err)
	case "08P01": // the wrong number of arguments
		return err
	}
	switch cause.Code.Class() {
	case "22", "23": // a bad value, a broken constraint
		return fault.Reject(err)
	case "08", "40", "53", "55", "57", "58": // connection, deadlock, resources, locks, shutdown, disk
		return fault.Transient(err)
	}
	return err
}

// Refusal is a failure to connect that only a change of configuration mends, such as a wrong password.
// A running program waits for that change; one that is starting should say so and end.
type Refusal struct {
	Cause error
	Fix   string // what to check in the URL
}

func (r *Refusal) Error() string { return r.Cause.Error() }

// Unwrap returns the cause.
func (r *Refusal) Unwrap() error { return r.Cause }

// refusal returns err as a [Refusal], if it is one.
func refusal(err error) error {
	if cause, ok := errors.AsType[*pq.Error](err); ok {
		// PgBouncer sends one code for all of its errors.
		says := func(text string) bool { return cause.Code == "08P01" && strings.Contains(cause.Message, text) }
		switch {
		case cause.Code.Class() == "28", cause.Code == "42501", says("authentication failed"), says("no such user"):
			return &Refusal{stateError{cause}, "check the user and the password"}
		case cause.Code == "3D000", says("no such database"):
			return &Refusal{stateError{cause}, "create the database, or correct its name"}
		case cause.Code.Class() == "42", cause.Code.Class() == "22", says("startup parameter"):
			return &Refusal{stateError{cause}, "check the parameters"}
		}
		return stateError{cause}
	}
	if errors.Is(err, pq.ErrSSLNotSupported) {
		return &Refusal{errors.New("the server does not offer TLS"), "turn it on there, or set sslmode=disable"}
	}
	if isNetwork(err) {
		return err
	}
	return &Refusal{err, "check the address and the parameters"}
}

func isNetwork(err error) bool {
	_, ok := errors.AsType[net.Error](err)
	return ok || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// IsBusy reports whether err says that another connection holds SQLite's lock.
func IsBusy(err error) bool {
	cause, ok := errors.AsType[*sqlite.Error](err)
	return ok && cause.Code()&0xff == sqlite3.SQLITE_BUSY
}

func classSQLite(err error) error {
	cause, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return Late(err)
	}
	switch cause.Code() & 0xff {
	case sqlite3.SQLITE_CONSTRAINT, sqlite3.SQLITE_TOOBIG, sqlite3.SQLITE_MISMATCH:
		return fault.Reject(err)
	case sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_NOMEM, sqlite3.SQLITE_READONLY,
		sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PROTOCOL,
		sqlite3.SQLITE_PERM, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		return fault.Transient(err)
	}
	// SQLite has no code of its own for a schema that lacks something.
	lacks := []string{"no such table", "no such column", "has no column named", "ON CONFLICT clause does not match"}
	if slices.ContainsFunc(lacks, func(text string) bool { return strings.Contains(cause.Error(), text) }) {
		return fault.Transient(err)
	}
	return err
}
