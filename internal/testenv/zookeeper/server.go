// Package zookeeper starts Debian's ZooKeeper on loopback for tests and benchmarks, and stands a faulty network in
// front of it.
package zookeeper

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/internal/testenv"
)

const (
	jar     = "/usr/share/java/zookeeper.jar"
	install = "apt-get install zookeeper"

	// The short tick lets tests ask for short sessions.
	settings = `tickTime=100
minSessionTimeout=200
maxSessionTimeout=120000
maxClientCnxns=0
admin.enableServer=false
clientPortAddress=127.0.0.1
clientPort=%d
dataDir=%s
`
	// The shell outlives neither its input nor the server, so the server dies with this process however that ends.
	// A line of input keeps the data for a restart.
	supervisor = `trap '' INT TERM
dir=$1; shift
"$@" >"$dir/log" 2>&1 &
read -r keep
kill -9 $!; wait
[ -n "$keep" ] || rm -rf "$dir"`
)

// Server is one standalone ZooKeeper. Its methods are not for concurrent use.
type Server struct {
	Addr string // host:port, the same after a restart

	dir   string
	shell *exec.Cmd
	input io.WriteCloser
}

var shared = sync.OnceValues(Launch)

// Addr returns the address of a server that the whole test binary shares. Use [Root] to keep tests apart.
func Addr(tb testing.TB) string {
	tb.Helper()
	need(tb)
	server, err := shared()
	require.NoError(tb, err)
	return server.Addr
}

// Root returns a path that no other test uses. It does not create the node.
func Root() string { return "/test-" + rand.Text() }

// Start starts a server for this test alone, which may stop and restart it.
func Start(tb testing.TB) *Server {
	tb.Helper()
	need(tb)
	server, err := Launch()
	require.NoError(tb, err)
	tb.Cleanup(server.Close)
	return server
}

func need(tb testing.TB) {
	tb.Helper()
	if installed() != nil {
		testenv.Missing(tb, "ZooKeeper", install)
	}
}

func installed() error {
	_, noJar := os.Stat(jar)
	_, noJava := exec.LookPath("java")
	return errors.Join(noJar, noJava)
}

// Launch starts a server outside a test. The caller closes it.
func Launch() (*Server, error) {
	if err := installed(); err != nil {
		return nil, fmt.Errorf("ZooKeeper is missing (%s): %w", install, err)
	}
	port, err := testenv.FreePort()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "upspout-zookeeper-")
	if err != nil {
		return nil, err
	}
	s := &Server{Addr: fmt.Sprintf("127.0.0.1:%d", port), dir: dir}
	err = os.WriteFile(filepath.Join(dir, "zoo.cfg"), fmt.Appendf(nil, settings, port, dir), 0o600)
	if err == nil {
		err = s.Restart()
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func java(class string, args ...string) []string {
	return append([]string{
		"java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-Dzookeeper.jmx.log4j.disable=true", "-cp", jar, class,
	}, args...)
}

// Restart stops the server if it runs, starts it on the same data, and returns once it takes sessions.
func (s *Server) Restart() error {
	s.Stop()
	server := java("org.apache.zookeeper.server.ZooKeeperServerMain", filepath.Join(s.dir, "zoo.cfg"))
	shell := exec.Command("sh", append([]string{"-c", supervisor, "sh", s.dir}, server...)...)
	input, err := shell.StdinPipe()
	if err != nil {
		return err
	}
	if err := shell.Start(); err != nil {
		return err
	}
	s.shell, s.input = shell, input
	for deadline := time.Now().Add(2 * time.Minute); !s.serving(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
			return fmt.Errorf("ZooKeeper did not come up at %s:\n%s", s.Addr, log)
		}
	}
	return nil
}

// serving asks for the server's mode, since it listens before it takes sessions.
func (s *Server) serving() bool {
	conn, err := net.DialTimeout("tcp", s.Addr, time.Second)
	if err != nil {
		return false
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Second))
	_, _ = io.WriteString(conn, "srvr")
	reply, _ := io.ReadAll(conn)
	return bytes.Contains(reply, []byte("Mode:"))
}

// Stop kills the server, and keeps its data.
func (s *Server) Stop() {
	if s.shell == nil {
		return
	}
	_, _ = io.WriteString(s.input, "keep\n")
	_ = s.shell.Wait()
	s.shell = nil
}

// Wipe kills the server and deletes its data, so that it restarts empty.
func (s *Server) Wipe() error {
	s.Stop()
	return os.RemoveAll(filepath.Join(s.dir, "version-2"))
}

// Close kills the server and deletes its directory.
func (s *Server) Close() {
	s.Stop()
	_ = os.RemoveAll(s.dir)
}

// CLI feeds commands, one a line, to ZooKeeper's own shell zkCli, and returns what it prints.
func CLI(tb testing.TB, addr, commands string) string {
	tb.Helper()
	args := java("org.apache.zookeeper.ZooKeeperMain", "-server", addr)
	cli := exec.CommandContext(tb.Context(), args[0], args[1:]...)
	cli.Stdin = bytes.NewBufferString(commands + "\nquit\n")
	output, err := cli.CombinedOutput()
	require.NoError(tb, err, "%s", output)
	return string(output)
}
