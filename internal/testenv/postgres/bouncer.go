package postgres

import (
	"database/sql"
	"fmt"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/internal/testenv"
)

// bouncerConfig hands out server connections in turn, so that whatever relies on a session's state fails at once.
const bouncerConfig = `[databases]
* = host=127.0.0.1 port=%d
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = md5
auth_file = users
pool_mode = transaction
default_pool_size = 4
server_round_robin = 1
pidfile = pgbouncer.pid
logfile = pgbouncer.log
`

// Bouncer runs PgBouncer in transaction mode in front of the server, until the test ends, and returns the address
// of the server's first database through it.
func (s *Server) Bouncer(tb testing.TB) string {
	tb.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/pgbouncer")
	}
	if err != nil {
		testenv.Missing(tb, "PgBouncer", "install the package pgbouncer")
	}
	box, err := newSandbox("pgbouncer.pid", "TERM")
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, box.close()) })

	port, err := testenv.FreePort()
	require.NoError(tb, err)
	require.NoError(tb, box.write("users", fmt.Sprintf("%q %q\n", "upspout", s.password)))
	require.NoError(tb, box.write("pgbouncer.ini", fmt.Sprintf(bouncerConfig, s.port, port)))
	require.NoError(tb, box.run(program, "--daemon", "--quiet", "pgbouncer.ini"))

	address := s.url(port, "postgres")
	db, err := sql.Open("postgres", address)
	require.NoError(tb, err)
	defer db.Close()
	require.Eventually(tb, func() bool { return db.Ping() == nil }, time.Minute, 10*time.Millisecond)
	return address
}
