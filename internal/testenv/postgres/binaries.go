package postgres

import (
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
)

var errNotInstalled = errors.New("PostgreSQL's initdb is not on the PATH: install the package postgresql")

// binaries returns the directory of initdb and pg_ctl. Debian keeps them off the PATH, in a directory per version.
func binaries() (string, error) {
	if path, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(path), nil
	}
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(found) == 0 {
		return "", errNotInstalled
	}
	newest := slices.Max(found)
	return filepath.Dir(newest), nil
}
