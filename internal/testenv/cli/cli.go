// Package cli tests programs from the outside: by testscript scripts, or as a process that a test watches and signals.
package cli

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"go.uber.org/goleak"

	"github.com/upspout/upspout/internal/testenv/postgres"

	_ "github.com/lib/pq"  // for the command sql
	_ "modernc.org/sqlite" // for the command sql
)

// raceOptions spares each process the second that the race detector sleeps at exit.
const raceOptions = "GORACE=atexit_sleep_ms=0"

// Main is a package's TestMain. It puts the programs, such as {"signups": main}, on the PATH of scripts and of
// [Start], runs the tests, and then checks that no goroutine is left.
func Main(m *testing.M, programs map[string]func()) { testscript.Main(leakChecked{m}, programs) }

type leakChecked struct{ *testing.M }

func (m leakChecked) Run() int {
	if status := m.M.Run(); status != 0 {
		return status
	}
	if err := goleak.Find(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

type testKey struct{}

// Scripts runs each script in testdata, in parallel and in a directory of its own. Besides testscript's commands:
//
//	exits N PROGRAM [ARG...]   runs the program, which must exit with status N; stdout and stderr then match its output
//	postgres NAME              sets the variable NAME to the URL of an empty database
//	sql DATABASE STATEMENT     runs it on a postgres:// URL or a SQLite file; stdout then holds a line a row, with commas
//
// With UPSPOUT_TEST_UPDATE set, a failing cmp against a file of the script rewrites that file.
func Scripts(t *testing.T) { testscript.Run(t, Params()) }

// Params returns the settings of [Scripts], for a package that adds commands or variables of its own.
func Params() testscript.Params {
	return testscript.Params{
		Dir:           "testdata",
		UpdateScripts: os.Getenv("UPSPOUT_TEST_UPDATE") != "",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, raceOptions)
			env.Values[testKey{}] = env.T()
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "postgres": newDatabase, "sql": query},
	}
}

// Test returns the test that runs a script.
func Test(ts *testscript.TestScript) testing.TB { return ts.Value(testKey{}).(testing.TB) }

func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits N PROGRAM [ARG...]")
	}
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("the exit status is %d, not %s", status, args[0])
	}
}

func newDatabase(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 1 {
		ts.Fatalf("usage: postgres NAME")
	}
	ts.Setenv(args[0], postgres.URL(Test(ts)))
}

func query(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 2 {
		ts.Fatalf("usage: sql DATABASE STATEMENT")
	}
	database := args[0]
	if !isPostgres(database) {
		database = ts.MkAbs(database)
	}
	out := ts.Stdout()
	ts.Check(Query(database, args[1], func(row string) { fmt.Fprintln(out, row) }))
}

func isPostgres(database string) bool { return strings.Contains(database, "://") }

// Query runs a statement on a postgres:// URL or a SQLite file, and visits each row as its values joined by commas.
func Query(database, statement string, visit func(row string)) error {
	driver := "postgres"
	if !isPostgres(database) {
		if _, err := os.Stat(database); err != nil {
			return err
		}
		driver, database = "sqlite", database+"?_pragma=busy_timeout(60000)"
	}
	db, err := sql.Open(driver, database)
	if err != nil {
		return err
	}
	defer db.Close()
	rows, err := db.Query(statement)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	values, targets, cells := make([]sql.NullString, len(columns)), make([]any, len(columns)), make([]string, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		for i, value := range values {
			cells[i] = value.String
		}
		visit(strings.Join(cells, ","))
	}
	return rows.Err()
}
