//go:build unix

package app_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/internal/testenv/cli"
)

func TestSIGTERMDuringACallLetsItFinishAndWritesTheSinksBatch(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := cli.Start(t, dir, "words", "--in.words=a,b,c,d,e,f,g,wait:gate", "--in.stay", "--engine.drain-timeout=1h")
	p.Await("waiting")
	p.Signal(syscall.SIGTERM)
	p.Await("stopping")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "gate"), nil, 0o600))
	p.Exits(0)

	assert.Contains(t, p.Output(), "A B C D E F G\n")
	assert.Equal(t, 8, strings.Count(p.Output(), "ack\n"))
	assert.NotRegexp(t, `"(failures|deadLetters)":[^0]`, p.Output())
	assert.NoDirExists(t, filepath.Join(dir, ".upspout"))
}

func TestCtrlCOnAnIdleSourceExitsWith0EvenAfterADeadLetter(t *testing.T) {
	t.Parallel()
	p := cli.Start(t, t.TempDir(), "words", "--in.words=bad", "--judge.refuse=bad", "--in.stay", "--engine.drain-timeout=1h")
	p.Await("ack\n")
	p.Signal(os.Interrupt)
	p.Exits(0)
	assert.Contains(t, p.Output(), "this run made 1 dead letter")
}

func TestASecondSignalExitsAtOnce(t *testing.T) {
	t.Parallel()
	p := cli.Start(t, t.TempDir(), "words", "--in.words=wait:never", "--engine.drain-timeout=1h")
	p.Await("waiting")
	p.Signal(os.Interrupt)
	p.Await("stopping")
	p.Signal(os.Interrupt)
	p.Exits(1)
	assert.Contains(t, p.Output(), "stopped by a second signal")
}

func TestADrainThatDoesNotFinishExitsWith1(t *testing.T) {
	t.Parallel()
	p := cli.Start(t, t.TempDir(), "words", "--in.words=wait:never", "--engine.drain-timeout=50ms")
	p.Await("waiting")
	p.Signal(syscall.SIGTERM)
	p.Exits(1)
	assert.Contains(t, p.Output(), "the drain did not finish")
	assert.NotContains(t, p.Output(), "ack\n")
}

func TestRowsInASinksBatchAreNotAckedAtAKill(t *testing.T) {
	t.Parallel()
	dir, rows := t.TempDir(), "--in.words="+strings.Repeat("row,", 37)
	p := cli.Start(t, dir, "words", rows+"wait:never")
	p.Await("waiting")
	p.Signal(os.Kill)
	p.Exits(-1)
	assert.NotContains(t, p.Output(), "ROW")
	assert.NotContains(t, p.Output(), "ack\n")
}
