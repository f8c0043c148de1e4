package worker

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// openPipes takes over the descriptors on which the bridge talks to this process, and keeps them from its children.
func openPipes() (in, out *os.File, err error) {
	if in, err = openPipe(3); err == nil {
		out, err = openPipe(4)
	}
	return in, out, err
}

func openPipe(fd int) (*os.File, error) {
	if _, err := unix.FcntlInt(uintptr(fd), unix.F_GETPIPE_SZ, 0); err != nil {
		return nil, fmt.Errorf("only Storm can start a worker: descriptor %d is not its pipe: %w", fd, err)
	}
	_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, 1<<20) // a smaller pipe is only slower
	unix.CloseOnExec(fd)
	if err := unix.SetNonblock(fd, true); err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "bridge"), nil
}
