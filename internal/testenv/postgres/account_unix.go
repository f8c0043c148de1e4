//go:build unix

package postgres

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// account is who runs the servers: this process's user, or "postgres" in place of root, which they refuse.
type account struct{ other *syscall.Credential }

func serverAccount() (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	u, err := user.Lookup("postgres")
	if err != nil {
		return account{}, fmt.Errorf("PostgreSQL does not run as root: %w", err)
	}
	uid, uidErr := strconv.ParseUint(u.Uid, 10, 32)
	gid, gidErr := strconv.ParseUint(u.Gid, 10, 32)
	return account{&syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, errors.Join(uidErr, gidErr)
}

// tempDir avoids root's own temporary directory, which may be closed to others.
func (a account) tempDir() string {
	if a.other != nil {
		return "/tmp"
	}
	return os.TempDir()
}

func (a account) own(path string) error {
	if a.other == nil {
		return nil
	}
	return os.Chown(path, int(a.other.Uid), int(a.other.Gid))
}

// attributes give a process its own session, so that the watchdog outlives a signal to the tests' process group.
func (a account) attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Credential: a.other, Setsid: true}
}
