// Package change writes a set of files, all or none.
package change

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// File is a file to create, or an edit of one that exists.
type File struct {
	Path string
	Old  []byte // what the edit started from; nil for a new file
	New  []byte
}

// Set is files that are written together.
type Set []File

// Create adds a file that must not exist.
func (s *Set) Create(path string, content []byte) { *s = append(*s, File{Path: path, New: content}) }

// Edit adds a change to a file that must still hold old.
func (s *Set) Edit(path string, old, content []byte) {
	if !bytes.Equal(old, content) {
		*s = append(*s, File{Path: path, Old: append([]byte{}, old...), New: content})
	}
}

// Check reports each file that is in the way, or has changed since it was read.
func (s Set) Check() error {
	var faults []error
	for _, f := range s {
		faults = append(faults, f.check())
	}
	return errors.Join(faults...)
}

func (f File) check() error {
	if f.Old != nil {
		now, err := os.ReadFile(f.Path)
		if err == nil && !bytes.Equal(now, f.Old) {
			return fmt.Errorf("%s changed while upspout was reading it: run the command again", f.Path)
		}
		return err
	}
	_, err := os.Lstat(f.Path)
	switch {
	case err == nil:
		return fmt.Errorf("%s exists, and upspout never overwrites a file", f.Path)
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case errors.Is(err, syscall.ENOTDIR):
		return fmt.Errorf("%s can't be made: a file stands where its directory would be", f.Path)
	}
	return err
}

// Apply writes the files. After a failure it undoes what it has done, down to the directories that it made.
func (s Set) Apply() error {
	var undo journal
	for _, f := range s {
		write := undo.create
		if f.Old != nil {
			write = undo.edit
		}
		if err := write(f); err != nil {
			for _, step := range slices.Backward(undo) {
				err = errors.Join(err, step())
			}
			return err
		}
	}
	return nil
}

// journal holds the way back from each step so far.
type journal []func() error

func (j *journal) removeLater(path string) { *j = append(*j, func() error { return os.Remove(path) }) }

func (j *journal) create(f File) error {
	if err := j.makeDir(filepath.Dir(f.Path)); err != nil {
		return err
	}
	file, err := os.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	j.removeLater(f.Path)
	_, err = file.Write(f.New)
	return errors.Join(err, file.Close())
}

func (j *journal) makeDir(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
		return err
	}
	if err := j.makeDir(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o777); err != nil {
		return err
	}
	j.removeLater(dir)
	return nil
}

func (j *journal) edit(f File) error {
	if err := f.check(); err != nil {
		return err
	}
	if err := replace(f.Path, f.New); err != nil {
		return err
	}
	*j = append(*j, func() error { return replace(f.Path, f.Old) })
	return nil
}

// replace goes through a second file, so that a full disk can't leave the user's source cut short.
func replace(path string, content []byte) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.Mode().Perm()&0o200 == 0 {
		return fmt.Errorf("%s is read-only", path)
	}
	next, err := os.CreateTemp(filepath.Dir(path), ".upspout-*")
	if err != nil {
		return err
	}
	_, err = next.Write(content)
	if err = errors.Join(err, next.Chmod(info.Mode().Perm()), next.Close()); err == nil {
		err = os.Rename(next.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(next.Name()))
	}
	return nil
}
