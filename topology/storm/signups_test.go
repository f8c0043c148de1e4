//go:build unix

package storm_test

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/internal/testenv/postgres"
	stormenv "github.com/upspout/upspout/internal/testenv/storm"
)

// signups compares the table that examples/signups fills on Storm with the one that it fills in a local run.
type signups struct {
	program       binary
	input         string
	url, localURL string
	db, localDB   *sqlx.DB
	random        *rand.Rand
	rows          int
}

func newSignups(t *testing.T) *signups {
	t.Helper()
	s := &signups{program: example(t, "signups"), input: filepath.Join(t.TempDir(), "users.csv"), random: rand.New(rand.NewPCG(1, 2))}
	require.NoError(t, os.WriteFile(s.input, []byte("id,name,email,age\n"), 0o600))
	s.url, s.localURL = postgres.URL(t), postgres.URL(t)
	s.db, s.localDB = sqlx.MustOpen("postgres", s.url), sqlx.MustOpen("postgres", s.localURL)
	t.Cleanup(func() { s.db.Close(); s.localDB.Close() })
	return s
}

// grow adds rows to the input. Each id comes many times, so that any change of order shows in the table.
func (s *signups) grow(t *testing.T, rows int) {
	t.Helper()
	file, err := os.OpenFile(s.input, os.O_APPEND|os.O_WRONLY, 0)
	require.NoError(t, err)
	defer file.Close()
	out := bufio.NewWriter(file)
	for range rows {
		s.rows++
		domain := []string{"example.com", "example.org", "spam.example"}[s.random.IntN(3)]
		fmt.Fprintf(out, "%d,row %d,user@%s,%d\n", s.random.IntN(s.rows/10+1), s.rows, domain, s.random.IntN(70))
	}
	require.NoError(t, out.Flush())
}

// digest is empty while there is no table.
func digest(db *sqlx.DB) (text string) {
	_ = db.Get(&text, "SELECT count(*) || ' rows, ' || md5(string_agg(u::text, ';' ORDER BY id)) FROM example_users u")
	return text
}

func (s *signups) awaitLocalResult(t *testing.T, when string) {
	t.Helper()
	s.program.run(t, "--input.path", s.input, "--database.url", s.localURL)
	want := digest(s.localDB)
	require.NotEmpty(t, want)
	eventually(t, "the table is that of a local run, "+when, func() bool { return digest(s.db) == want })
}

// inMidRun calls fault while new rows are on their way, and the first of them wait to be written.
func (s *signups) inMidRun(t *testing.T, fault func()) {
	t.Helper()
	lock := s.db.MustBegin()
	defer func() { require.NoError(t, lock.Rollback()) }()
	lock.MustExec("LOCK TABLE example_users")
	s.grow(t, 30_000)
	eventually(t, "a write waits", func() (waits bool) {
		require.NoError(t, lock.Get(&waits, `SELECT count(*) > 0 FROM pg_locks WHERE NOT granted AND relation = 'example_users'::regclass
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`))
		return waits
	})
	fault()
}

func TestSignupsOnTwoWorkersFillsTheTableOfALocalRunWhateverHappens(t *testing.T) {
	t.Parallel()
	s := newSignups(t)
	s.grow(t, 30_000)
	j := s.program.submit(t, "--input.path", s.input, "--input.follow", "--database.url", s.url, "--storm.workers", "2",
		"--storm.set", "topology.message.timeout.secs=5")
	workers := func() (running []stormenv.Worker) {
		eventually(t, "two workers run", func() bool {
			running = j.Workers()
			return len(running) == 2 && len(running[0].Children) == 1 && len(running[1].Children) == 1
		})
		return running
	}
	s.awaitLocalResult(t, "with no fault")

	first := workers()
	s.inMidRun(t, func() { require.NoError(t, syscall.Kill(first[0].JVM, syscall.SIGKILL)) })
	s.awaitLocalResult(t, "after a JVM was killed")

	second := workers()
	s.inMidRun(t, func() { require.NoError(t, syscall.Kill(second[1].Children[0], syscall.SIGKILL)) })
	s.awaitLocalResult(t, "after the other worker's Go process was killed")

	third := workers()
	s.inMidRun(t, func() {
		s.program.run(t, "storm", "rebalance", j.Name, "--workers", "3", "--executors", "filter=4", "--wait", "1s")
		eventually(t, "the old workers have gone", func() bool {
			return !slices.ContainsFunc(third, func(w stormenv.Worker) bool { return stormenv.Alive(w.Children[0]) })
		})
	})
	s.awaitLocalResult(t, "after a rebalance")
	assert.Len(t, j.Workers(), 3)
	assert.Empty(t, s.program.run(t, "dead-letters", "list", "--json", "--database.url", s.url))
}
