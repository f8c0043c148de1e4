package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/internal/testenv"
)

const patience = 5 * time.Minute

// Build compiles a main package, such as ".", without the race detector, and returns the program's path.
func Build(tb testing.TB, pkg string) string {
	tb.Helper()
	program := filepath.Join(tb.TempDir(), "program.exe")
	output, err := exec.Command("go", "build", "-race=false", "-buildvcs=false", "-o", program, pkg).CombinedOutput()
	require.NoError(tb, err, "%s", output)
	return program
}

// Process is a running program. It is killed when the test ends.
type Process struct {
	tb     testing.TB
	cmd    *exec.Cmd
	ended  chan struct{}
	output testenv.Output
}

// Start runs a program of [Main] or of [Build] in dir, with none of the test's UPSPOUT_ variables.
func Start(tb testing.TB, dir, program string, args ...string) *Process {
	tb.Helper()
	p := &Process{tb: tb, cmd: exec.Command(program, args...), ended: make(chan struct{})}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = dir, &p.output, &p.output
	p.cmd.Env = slices.DeleteFunc(append(os.Environ(), raceOptions), func(v string) bool { return strings.HasPrefix(v, "UPSPOUT_") })
	require.NoError(tb, p.cmd.Start())
	go func() {
		defer close(p.ended)
		_ = p.cmd.Wait() // the status is in ProcessState
	}()
	tb.Cleanup(func() {
		_ = p.cmd.Process.Kill() // it may have ended already
		<-p.ended
	})
	return p
}

// Output returns what the program has written so far, to standard output and standard error.
func (p *Process) Output() string { return p.output.String() }

// Await waits until the output holds text.
func (p *Process) Await(text string) {
	p.tb.Helper()
	p.Until(func() bool { return strings.Contains(p.Output(), text) })
}

// Until waits for a condition, and fails the test if the program ends first.
func (p *Process) Until(condition func() bool) {
	p.tb.Helper()
	for deadline := time.Now().Add(patience); !condition(); {
		select {
		case <-p.ended:
			require.True(p.tb, condition(), "the program has ended (%v):\n%s", p.cmd.ProcessState, p.Output())
		case <-time.After(5 * time.Millisecond):
			require.True(p.tb, time.Now().Before(deadline), "gave up waiting:\n%s", p.Output())
		}
	}
}

// Signal sends a signal.
func (p *Process) Signal(signal os.Signal) {
	p.tb.Helper()
	require.NoError(p.tb, p.cmd.Process.Signal(signal))
}

// Exits waits for the program to end with the given status, which is -1 if a signal killed it.
func (p *Process) Exits(status int) {
	p.tb.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		p.tb.Fatalf("the program has not ended:\n%s", p.Output())
	}
	require.Equal(p.tb, status, p.cmd.ProcessState.ExitCode(), p.Output())
}
