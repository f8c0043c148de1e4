package main

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/internal/testenv/cli"
	"github.com/upspout/upspout/internal/testenv/dbtest"
	"github.com/upspout/upspout/internal/testenv/postgres"
	"github.com/upspout/upspout/repository"
)

const header = "id,name,email,age\n"

func TestMain(m *testing.M) { cli.Main(m, map[string]func(){"signups": main}) }

func TestScripts(t *testing.T) {
	t.Parallel()
	cli.Scripts(t)
}

func flagOf(database repository.Config) string {
	if database.Embedded() {
		return "--database.file=" + database.File
	}
	return "--database.url=" + database.URL
}

func query(t *testing.T, database repository.Config, statement string) (rows []string) {
	t.Helper()
	require.NoError(t, cli.Query(cmp.Or(database.URL, database.File), statement, func(row string) { rows = append(rows, row) }))
	return rows
}

func table(t *testing.T, database repository.Config) []string {
	t.Helper()
	return query(t, database, "SELECT id || ',' || name || ',' || email || ',' || age FROM example_users ORDER BY id")
}

func write(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "users.csv")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

func TestAMillionRowsWithRepeatedIDsGiveTheReferenceTable(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	input, last := bytes.NewBufferString(header), map[int]string{}
	for i := range 1_000_000 {
		id, age, domain := random.IntN(50_000), 10+random.IntN(60), [...]string{"example.com", "example.org", "spam.example"}[random.IntN(3)]
		if i%4 == 0 {
			id %= 50 // so that ids repeat within a batch, and in batches that are in flight together
		}
		row := strconv.Itoa(id) + ",name " + strconv.Itoa(i) + ",user@" + domain + "," + strconv.Itoa(age)
		input.WriteString(row + "\n")
		if age >= 18 && domain != "spam.example" {
			last[id] = row
		}
	}
	program, path := cli.Build(t, "."), write(t, input.Bytes())
	dbtest.OnBoth(t, func(t *testing.T, database repository.Config) {
		cli.Start(t, t.TempDir(), program, "--input.path", path, flagOf(database), "--boot.timeout=5m").Exits(0)
		got := table(t, database)
		require.Equal(t, len(last), len(got))
		for i, id := range slices.Sorted(maps.Keys(last)) {
			require.Equal(t, last[id], got[i])
		}
	})
}

func TestRowsInTheSinksBatchAtAKillAreStoredAfterARestart(t *testing.T) {
	t.Parallel()
	var rows []string
	for id := range 37 {
		rows = append(rows, fmt.Sprintf("%d,name,user@example.com,30", id))
	}
	path := write(t, []byte(header+strings.Join(rows, "\n")+"\n"))
	dbtest.OnBoth(t, func(t *testing.T, database repository.Config) {
		require.NoError(t, dbtest.Open(t, database, repository.UserSchema()).Start(t.Context()))
		args := []string{"--input.path", path, "--input.resume", flagOf(database), "--boot.timeout=5m"}

		// While a column is missing, the sink keeps its batch and retries.
		query(t, database, "ALTER TABLE example_users RENAME COLUMN age TO away")
		killed := cli.Start(t, t.TempDir(), "signups", args...)
		killed.Await("retrying a call")
		killed.Signal(os.Kill)
		killed.Exits(-1)
		require.Empty(t, query(t, database, "SELECT id FROM example_users"))

		query(t, database, "ALTER TABLE example_users RENAME COLUMN away TO age")
		cli.Start(t, t.TempDir(), "signups", args...).Exits(0)
		assert.Equal(t, rows, table(t, database))
	})
}

func TestADatabaseThatRefusesOrIsLate(t *testing.T) {
	t.Parallel()
	server := postgres.Start(t)
	address, err := url.Parse(server.URL())
	require.NoError(t, err)
	password, _ := address.User.Password()
	failure := func(databaseURL, timeout string) string {
		p := cli.Start(t, t.TempDir(), "signups", "--database.url", databaseURL, "--boot.timeout", timeout, "--log.level=error")
		p.Exits(1)
		assert.Regexp(t, `\Asignups: .*\n\z`, p.Output(), "one line")
		assert.NotRegexp(t, password+"|hunter2", p.Output())
		t.Log(p.Output())
		return p.Output()
	}

	address.User = url.UserPassword(address.User.Username(), "hunter2")
	assert.Contains(t, failure(address.String(), "1h"), "password authentication failed")

	require.NoError(t, server.Stop())
	assert.Regexp(t, `boot.timeout \(2s\)`, failure(server.URL(), "2s"))

	waiting := func() *cli.Process {
		p := cli.Start(t, t.TempDir(), "signups", "--database.url", server.URL(), "--boot.timeout=1h")
		p.Await("waiting to start")
		assert.Contains(t, p.Output(), "refused")
		return p
	}
	interrupted, patient := waiting(), waiting()
	interrupted.Signal(os.Interrupt)
	interrupted.Exits(0)

	time.Sleep(3 * time.Second) // the lateness under test
	require.NoError(t, server.Start())
	patient.Exits(0)
	assert.NotContains(t, patient.Output(), password)
	assert.Len(t, table(t, repository.Config{URL: server.URL()}), 6)
}
