//go:build unix

package multilang

import (
	"errors"
	"os"
	"os/signal"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// takeStdio moves the protocol out of the reach of user code and child processes. Storm takes stray output for a broken
// message, and reads standard error too rarely for a log.
func takeStdio() (*stdio, error) {
	var kept [3]*os.File
	for fd := range kept {
		copied, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 3)
		if err != nil {
			return nil, err
		}
		kept[fd] = os.NewFile(uintptr(copied), "storm")
	}
	null, err := os.Open(os.DevNull)
	if err != nil {
		return nil, err
	}
	defer null.Close()
	printed, printer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer printer.Close()
	signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE) // once the JVM is gone, stop hooks must still run
	s := &stdio{in: kept[0], out: kept[1], printed: printed}
	s.restoreStderr = func() {
		_ = unix.Dup2(int(kept[2].Fd()), 2) // there is nowhere to report it
		_ = debug.SetCrashOutput(nil, debug.CrashOptions{})
	}
	return s, errors.Join(
		debug.SetCrashOutput(kept[2], debug.CrashOptions{}), // Storm shows what a dead process left there
		unix.Dup2(int(null.Fd()), 0), unix.Dup2(int(printer.Fd()), 1), unix.Dup2(int(printer.Fd()), 2),
	)
}
