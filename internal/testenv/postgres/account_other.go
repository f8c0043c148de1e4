//go:build !unix

package postgres

import (
	"errors"
	"os"
	"syscall"
)

type account struct{}

func serverAccount() (account, error) {
	return account{}, errors.New("test servers run only on Unix: set " + urlVariable)
}

func (account) tempDir() string { return os.TempDir() }

func (account) own(string) error { return nil }

func (account) attributes() *syscall.SysProcAttr { return nil }
