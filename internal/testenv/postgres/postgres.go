package postgres

import (
	"crypto/rand"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	_ "github.com/lib/pq" // the driver "postgres"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/internal/testenv"
)

const urlVariable = "UPSPOUT_TEST_DATABASE_URL"

// shared is the one server of a test binary. Its watchdog stops it when the binary ends.
var shared = sync.OnceValues(launchForTests)

// launchForTests gives up what only matters when the machine itself crashes.
func launchForTests() (*Server, error) {
	return Launch("fsync=off", "full_page_writes=off", "wal_level=minimal", "max_wal_senders=0",
		"shared_buffers=64MB", "max_connections=300")
}

// URL returns the address of an empty database that is the test's alone, and is dropped when the test ends.
// Where UPSPOUT_TEST_DATABASE_URL is set, it is a schema in that database.
func URL(tb testing.TB) string {
	tb.Helper()
	name := "test_" + strings.ToLower(rand.Text())
	if given := os.Getenv(urlVariable); given != "" {
		return schemaURL(tb, given, name)
	}
	server, err := shared()
	check(tb, err)
	execute(tb, server.URL(), "CREATE DATABASE "+name)
	tb.Cleanup(func() { execute(tb, server.URL(), "DROP DATABASE "+name+" WITH (FORCE)") })
	return server.url(server.port, name)
}

// Start runs a server that is the test's alone, and is closed when the test ends.
func Start(tb testing.TB) *Server {
	tb.Helper()
	server, err := launchForTests()
	check(tb, err)
	tb.Cleanup(func() { require.NoError(tb, server.Close()) })
	return server
}

func schemaURL(tb testing.TB, given, schema string) string {
	tb.Helper()
	address, err := url.Parse(given)
	if err != nil || address.Scheme == "" {
		tb.Fatalf("%s is not a URL such as postgres://user:password@host/database", urlVariable)
	}
	execute(tb, given, "CREATE SCHEMA "+schema)
	tb.Cleanup(func() { execute(tb, given, "DROP SCHEMA "+schema+" CASCADE") })
	query := address.Query()
	query.Set("search_path", schema)
	address.RawQuery = query.Encode()
	return address.String()
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if errors.Is(err, errNotInstalled) {
		testenv.Missing(tb, "PostgreSQL", "install the package postgresql")
	}
	require.NoError(tb, err)
}

// execute leaves no connection or goroutine behind.
func execute(tb testing.TB, address, statement string) {
	tb.Helper()
	db, err := sql.Open("postgres", address)
	require.NoError(tb, err)
	defer db.Close()
	_, err = db.Exec(statement)
	require.NoError(tb, err)
}
