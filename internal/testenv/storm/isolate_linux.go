package storm

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// Isolate runs this program again, with the same arguments, in network and process namespaces of its own, and exits
// with that run's status. In that run it returns nil. It returns an error if the system allows no such namespaces.
//
// Call it before the program does anything that should happen only once.
func Isolate() error {
	switch {
	case os.Getenv(dirVariable) == "":
		status, err := runIsolated()
		if err != nil {
			return fmt.Errorf("make a network namespace: %w", err)
		}
		os.Exit(status)
	case os.Getpid() == 1:
		status, err := runAsInit()
		if err != nil {
			fmt.Fprintln(os.Stderr, "set up the namespace for Storm:", err)
			os.Exit(1)
		}
		os.Exit(status)
	}
	return nil
}

// runIsolated is the outermost of the three runs. It outlives the namespace, and so can clear up after a crash.
func runIsolated() (int, error) {
	dir, err := os.MkdirTemp("", "upspout-storm-")
	if err != nil {
		return 0, err
	}
	attributes := &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWPID | unix.CLONE_NEWNS | unix.CLONE_NEWUTS,
		Pdeathsig:  unix.SIGKILL,
	}
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		// The user stays who they are, since Postgres refuses to run as root.
		attributes.Cloneflags |= unix.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attributes.AmbientCaps = []uintptr{unix.CAP_NET_ADMIN, unix.CAP_SYS_ADMIN}
	}
	runtime.LockOSThread() // Pdeathsig follows the thread that forked
	defer runtime.UnlockOSThread()
	child, err := rerun(attributes, dirVariable+"="+dir)
	if err != nil {
		return 0, errors.Join(err, os.RemoveAll(dir))
	}
	_ = child.Wait() // the status is in ProcessState
	status := exitStatus(child.ProcessState.Sys().(syscall.WaitStatus))
	kept := status != 0 && os.Rename(filepath.Join(dir, "logs"), dir+"-logs") == nil
	_ = os.RemoveAll(dir) // a stray file must not change the run's status
	if kept {
		fmt.Fprintln(os.Stderr, "Storm's logs are kept in", dir+"-logs")
	}
	return status, nil
}

// runAsInit is process 1 of the namespace. It reaps orphans, which a supervisor would otherwise take for live
// workers. When it exits, the kernel ends every other process in the namespace.
func runAsInit() (int, error) {
	err := errors.Join(
		raiseLoopback(),
		unix.Sethostname([]byte("localhost")), // Java needs a host name that resolves
		unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""),
	)
	if err != nil {
		return 0, err
	}
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return 0, fmt.Errorf("mount /proc: %w", err)
	}
	child, err := rerun(nil)
	if err != nil {
		return 0, err
	}
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return 0, err
		}
		if pid == child.Process.Pid {
			return exitStatus(status), nil
		}
	}
}

// rerun starts this program again, and passes on to it the signals that would end this one.
func rerun(attributes *syscall.SysProcAttr, env ...string) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	child := exec.Command(self, os.Args[1:]...)
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
	child.Env = append(os.Environ(), env...)
	child.SysProcAttr = attributes
	if err := child.Start(); err != nil {
		return nil, err
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, unix.SIGINT, unix.SIGTERM, unix.SIGQUIT, unix.SIGHUP)
	go func() {
		for received := range signals {
			_ = child.Process.Signal(received) // it may have ended
		}
	}()
	return child, nil
}

func exitStatus(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
