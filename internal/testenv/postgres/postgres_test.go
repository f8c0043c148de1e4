package postgres

import (
	"database/sql"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestEachTestGetsItsOwnDatabase(t *testing.T) {
	t.Parallel()
	execute(t, URL(t), "CREATE TABLE example_once (id int)")
	execute(t, URL(t), "CREATE TABLE example_once (id int)")
}

func TestAServerKeepsItsDataUntilItIsClosed(t *testing.T) {
	t.Parallel()
	var dir string
	t.Run("running", func(t *testing.T) {
		server := Start(t)
		dir = server.box.dir
		execute(t, schemaURL(t, server.URL(), "own"), "CREATE TABLE example_kept (id int)")
		require.NoError(t, server.Restart())
		require.NoError(t, server.Stop())

		db, err := sql.Open("postgres", server.URL())
		require.NoError(t, err)
		defer db.Close()
		require.Error(t, db.Ping())

		require.NoError(t, server.Start())
		execute(t, server.Bouncer(t), "SELECT FROM own.example_kept")
	})
	require.NoDirExists(t, dir)
}
