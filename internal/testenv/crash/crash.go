// Package crash kills a program again and again while it works, to show that it loses nothing.
//
// The program is the test binary itself: TestMain calls [Main] first.
package crash

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Rounds is how often [Run] kills the program.
const Rounds = 20

const (
	childVariable = "CRASH_TEST_CHILD"
	patience      = 3 * time.Minute
)

// Main runs program and exits, if this process was started by [Run]. Otherwise it returns at once.
// The program finds the trial's Args in os.Args[1:].
func Main(program func()) {
	if os.Getenv(childVariable) == "" {
		return
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // ends when the test does, however it ends
		os.Exit(1)
	}()
	program()
	os.Exit(0)
}

// Trial describes a program that does not end by itself, and how to watch it.
type Trial struct {
	Args []string
	// Feed adds a round's input, before the program starts. Rounds count from 0.
	Feed func(round int)
	// Working reports whether some of a round's input has been stored.
	Working func(round int) bool
	// Restart restarts the database. It is called once, under a running program.
	Restart func() error
	// Done reports whether the whole input has been stored.
	Done func() bool
	// Within bounds the random time from the first sign of work to the kill.
	Within time.Duration
}

// Run kills the program with SIGKILL in each of [Rounds] rounds, then lets it run until the trial is done.
// It fails the test if the program ends by itself or makes no progress.
func Run(tb testing.TB, trial Trial) {
	tb.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	for round := range Rounds {
		trial.Feed(round)
		working := func() bool { return trial.Working(round) }
		child := Start(tb, trial.Args)
		switch {
		case round%5 == 1: // most likely while it boots
		case round == Rounds/2:
			child.Await(tb, func() bool { return trial.Working(round - 1) })
			require.NoError(tb, trial.Restart())
			child.Await(tb, working)
		default:
			child.Await(tb, working)
		}
		time.Sleep(time.Duration(random.Int64N(int64(trial.Within))))
		child.Kill()
	}
	child := Start(tb, trial.Args)
	child.Await(tb, trial.Done)
	child.Kill()
}

// Process is a running program of [Main]. It is killed when the test ends.
type Process struct {
	cmd    *exec.Cmd
	output bytes.Buffer
	ended  chan struct{}
}

// Start starts the program, for a test that chooses its own faults.
func Start(tb testing.TB, args []string) *Process {
	tb.Helper()
	self, err := os.Executable()
	require.NoError(tb, err)
	p := &Process{cmd: exec.Command(self, args...), ended: make(chan struct{})}
	p.cmd.Env = append(os.Environ(), childVariable+"=1", "GORACE=halt_on_error=1")
	p.cmd.Stdout, p.cmd.Stderr = &p.output, &p.output
	_, err = p.cmd.StdinPipe() // stays open until the process has ended
	require.NoError(tb, err)
	require.NoError(tb, p.cmd.Start())
	go func() {
		defer close(p.ended)
		_ = p.cmd.Wait() // a killed process is an error
	}()
	tb.Cleanup(p.Kill)
	return p
}

// Await waits for a condition, and fails the test if the program ends first.
func (p *Process) Await(tb testing.TB, condition func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(patience); !condition(); {
		select {
		case <-p.ended:
			tb.Fatalf("the program ended by itself (%v):\n%s", p.cmd.ProcessState, &p.output)
		case <-time.After(5 * time.Millisecond):
		}
		if time.Now().After(deadline) {
			p.Kill()
			tb.Fatalf("the program made no progress in %v:\n%s", patience, &p.output)
		}
	}
}

// OS returns the process, to signal it.
func (p *Process) OS() *os.Process { return p.cmd.Process }

// Kill ends the process with SIGKILL, and waits for that.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // it may have ended already
	<-p.ended
}
