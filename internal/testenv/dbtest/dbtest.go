// Package dbtest runs one test on both databases.
package dbtest

import (
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/internal/testenv/postgres"
	"github.com/upspout/upspout/repository"
)

// OnBoth runs test in parallel on an empty database of each dialect.
func OnBoth(t *testing.T, test func(t *testing.T, config repository.Config)) {
	t.Helper()
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		test(t, repository.Config{URL: postgres.URL(t)})
	})
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		test(t, repository.Config{File: filepath.Join(t.TempDir(), "test.db")})
	})
}

// Open opens a database until the test ends.
func Open(t *testing.T, config repository.Config, schemas ...repository.Schema) *repository.DB {
	t.Helper()
	db, err := repository.Open(config, nil, schemas...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

// Schema returns a schema whose one migration is statements.
func Schema(statements string) repository.Schema {
	return repository.Schema{Name: "test", Files: fstest.MapFS{"1_test.sql": {Data: []byte("-- +goose Up\n" + statements)}}}
}

// Exec runs a statement that must succeed.
func Exec(t *testing.T, db *repository.DB, statement string, args ...any) {
	t.Helper()
	_, err := db.Conn(t.Context()).ExecContext(t.Context(), statement, args...)
	require.NoError(t, err)
}

// Keys returns the configuration keys that name the same database as config.
func Keys(config repository.Config) map[string]string {
	if config.Embedded() {
		return map[string]string{"database.file": config.File}
	}
	return map[string]string{"database.url": config.URL}
}
