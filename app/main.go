package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/upspout/upspout/app/internal/text"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/ops"
	"github.com/upspout/upspout/topology"
)

const (
	exitOK = iota
	exitFailure
	exitUsage
	exitDeadLetters
)

// Main runs the command that the process's arguments name, and exits. Several topologies share one container.
// SIGINT or SIGTERM drains the run; a second signal exits at once.
func Main(topologies ...*topology.Topology) {
	name := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe")
	process := Process{Name: name, Args: os.Args[1:], Environ: os.Environ(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	os.Exit(Run(untilSignal(name), process, topologies...))
}

// untilSignal returns a context that ends at the first signal. The second ends the process.
func untilSignal(name string) context.Context {
	ctx, stop := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		stop()
		<-signals
		fmt.Fprintf(os.Stderr, "%s: stopped by a second signal; what was in flight stays unacked\n", name)
		os.Exit(exitFailure)
	}()
	return ctx
}

// Process is what a program gets from the operating system. A nil reader is empty, and a nil writer discards.
type Process struct {
	Name    string   // of the program, for its messages
	Args    []string // without the program's name
	Environ []string // as from [os.Environ]

	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Run is [Main] for tests and for programs that go on afterwards: it returns the exit status, and the end of ctx
// stands for a signal.
func Run(ctx context.Context, process Process, topologies ...*topology.Topology) int {
	process.Name = cmp.Or(process.Name, "upspout")
	if process.Stdin == nil {
		process.Stdin = strings.NewReader("")
	}
	if process.Stdout == nil {
		process.Stdout = io.Discard
	}
	if process.Stderr == nil {
		process.Stderr = io.Discard
	}
	p := newProgram(process, topologies)
	err := p.execute(ctx)
	if err != nil {
		fmt.Fprintf(p.console, "%s: %s\n", p.Name, text.Harmless(p.redact(strings.TrimSpace(err.Error()))))
	}
	return statusOf(err)
}

// deadLettersError ends a run whose sources ended, but not all of whose tuples got through.
type deadLettersError struct {
	count   int64
	program string
}

func (e deadLettersError) Error() string {
	return fmt.Sprintf("this run made %s; see `%s dead-letters list`", text.Counted(e.count, "dead letter"), e.program)
}

func statusOf(err error) int {
	switch {
	case err == nil:
		return exitOK
	case errors.As(err, new(deadLettersError)):
		return exitDeadLetters
	case errors.As(err, new(*di.Faults)), errors.As(err, new(ops.UsageError)):
		return exitUsage
	}
	return exitFailure
}

func usageErrorf(format string, args ...any) error {
	return ops.UsageError{Err: fmt.Errorf(format, args...)}
}
