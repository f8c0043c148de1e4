// Package testenv is what tests that need an installed program have in common. The packages below it start servers.
package testenv

import (
	"net"
	"os"
	"testing"
)

// Missing skips the test, saying what to install. With UPSPOUT_TEST_NO_SKIP set, as it is in CI, it fails instead.
func Missing(tb testing.TB, what, install string) {
	tb.Helper()
	if os.Getenv("UPSPOUT_TEST_NO_SKIP") != "" {
		tb.Fatalf("%s is missing: %s", what, install)
	}
	tb.Skipf("%s is missing: %s", what, install)
}

// FreePort returns a loopback port that nothing listens on at this moment.
func FreePort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	return int(listener.Addr().(*net.TCPAddr).AddrPort().Port()), listener.Close()
}
