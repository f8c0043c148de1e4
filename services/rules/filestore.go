package rules

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"
)

const (
	defaultFile = "rules.yaml"

	// Polling sees what notifications miss: a swapped symbolic link, or a write on another host.
	pollEvery = 200 * time.Millisecond
	// A file must read the same twice, this far apart, lest it be caught half written.
	settleFor = 50 * time.Millisecond
	// Within this span, some file systems give two writes the same time.
	coarsestClock = 2 * time.Second
)

type fileStore struct {
	path     string
	optional bool // at first, a missing file is an empty set
}

func (s *fileStore) String() string { return "file " + s.path }

// content is the outcome of reading the file.
type content struct {
	data []byte
	err  error
}

func (c content) equal(d content) bool {
	return bytes.Equal(c.data, d.data) && fmt.Sprint(c.err) == fmt.Sprint(d.err)
}

// checkRegular refuses a folder, a pipe or a device, which can be neither followed nor replaced.
func (s *fileStore) checkRegular() error {
	if info, err := os.Stat(s.path); err == nil && !info.Mode().IsRegular() {
		return errors.New("it is not a regular file: set rules.file to one")
	}
	return nil
}

func (s *fileStore) load() content {
	if err := s.checkRegular(); err != nil {
		return content{err: err}
	}
	file, err := os.Open(s.path)
	if err != nil {
		return content{err: fmt.Errorf("%w (rules.file)", err)}
	}
	defer file.Close()
	data, err := readAll(file)
	return content{data, err}
}

func (c content) tree(optional bool) (tree, error) {
	if optional && errors.Is(c.err, fs.ErrNotExist) {
		return tree{}, nil
	}
	if c.err != nil {
		return nil, c.err
	}
	set, err := parse(c.data)
	if err != nil {
		return nil, err
	}
	return set.tree()
}

// news refuses a file in which an entry lacks its parent: unlike a tree in ZooKeeper, a file is never half way there.
func (c content) news(optional bool) news {
	nodes, err := c.tree(optional)
	var faults faults
	for path, data := range nodes {
		e, _ := decodeEntry(path, data)
		faults.add(path, e.checkParent(nodes))
	}
	return news{nodes: nodes, err: cmp.Or(err, faults.err())}
}

func (s *fileStore) read(context.Context) (tree, error) { return s.load().tree(s.optional) }

func (s *fileStore) follow(ctx context.Context, f func(news)) error {
	seen, _ := os.Stat(s.path)
	seenAt, last := time.Now(), s.load()
	f(last.news(s.optional))
	for wait(ctx, pollEvery) {
		info, _ := os.Stat(s.path)
		if !sameFile(info, seen) {
			seen, seenAt = info, time.Now()
		} else if time.Since(seenAt) > coarsestClock+pollEvery && last.err == nil {
			continue
		}
		now := s.load()
		if now.equal(last) || !wait(ctx, settleFor) {
			continue
		}
		if !now.equal(s.load()) {
			seenAt = time.Now()
			continue
		}
		last = now
		f(last.news(false))
	}
	return nil
}

func sameFile(a, b fs.FileInfo) bool {
	return a != nil && b != nil && os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// wait reports false if ctx ends first.
func wait(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

func (s *fileStore) write(_ context.Context, refresh bool, edit func(tree) (tree, error)) error {
	target := s.path
	if err := s.checkRegular(); err != nil {
		return err
	}
	if resolved, err := filepath.EvalSymlinks(target); err == nil {
		target = resolved
	}
	hidden := filepath.Join(filepath.Dir(target), "."+filepath.Base(target))
	unlock, err := lockedfile.MutexAt(hidden + ".lock").Lock()
	if err != nil {
		return err
	}
	defer unlock()

	nodes, err := s.load().tree(true)
	if err != nil && !refresh {
		return err
	}
	if nodes, err = edit(nodes); err != nil {
		return err
	}
	set, err := nodes.set()
	if err != nil {
		return err
	}
	data, err := set.format(strings.EqualFold(filepath.Ext(s.path), ".json"))
	if err != nil {
		return err
	}
	if len(data) > maxFile {
		return fmt.Errorf("%w: the file would be over the limit of %d MiB", ErrInvalid, maxFile>>20)
	}
	return replaceFile(target, hidden+".new", data)
}

// replaceFile gives target all of data or none, and keeps its permissions.
func replaceFile(target, draft string, data []byte) error {
	_ = os.Remove(draft)
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(draft)
	if old, statErr := os.Stat(target); statErr == nil {
		err = file.Chmod(old.Mode().Perm())
	}
	if err == nil {
		_, err = file.Write(data)
	}
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(draft, target)
}
