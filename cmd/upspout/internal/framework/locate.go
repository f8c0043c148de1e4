// Package framework finds the source of Upspout, and writes the go.mod and go.sum that build against it.
//
// The module is not published, so a project always names it by a replace directive with a directory. The go command
// then never asks a proxy or a host for it.
package framework

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"

	"golang.org/x/mod/modfile"
)

// Path is the framework's module path.
const Path = "github.com/upspout/upspout"

// unversioned is what a go.mod requires of a module that exists only as a directory.
const unversioned = "v0.0.0"

// Copy is the framework's source in a directory.
type Copy struct {
	Dir     string
	Version string
	mod     *modfile.File
}

// At returns the copy in dir.
func At(dir string) (*Copy, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	mod, err := ReadMod(dir)
	if err != nil {
		return nil, fmt.Errorf("%s is not a copy of Upspout: %w", dir, err)
	}
	if mod.Module.Mod.Path != Path {
		return nil, fmt.Errorf("%s is not a copy of Upspout: its module is %s, not %s", dir, mod.Module.Mod.Path, Path)
	}
	return &Copy{Dir: dir, Version: unversioned, mod: mod}, nil
}

// Build is what a program knows of where it came from.
type Build struct {
	Version    string // "" if the go command recorded none
	Downloaded bool   // the source was a version in the module cache, not a clone
	Source     string // the directory of one of its source files; relative after -trimpath
	Executable string
}

// ThisBuild describes the running program.
func ThisBuild() Build {
	var b Build
	if _, file, _, ok := runtime.Caller(0); ok {
		b.Source = filepath.Dir(file)
	}
	if executable, err := os.Executable(); err == nil {
		b.Executable, _ = filepath.EvalSymlinks(executable) // without it, there is one place less to look
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == Path && m.Version != "(devel)" {
				b.Version, b.Downloaded = m.Version, m.Sum != ""
			}
		}
	}
	return b
}

// Locate finds the copy that b was built from. Where -trimpath has erased that, or the clone has moved, it takes a clone
// that lies around the program or the working directory, or the one that a project there uses.
func (b Build) Locate(ctx context.Context, workDir string) (*Copy, error) {
	found := around(b.Source)
	if b.Downloaded {
		if found == nil {
			found = inModuleCache(ctx, b.Version)
		}
		if found == nil {
			return nil, fmt.Errorf("this upspout was installed from version %s, which is no longer in the module cache: "+
				"install it again, or name a clone with --framework DIR", b.Version)
		}
		found.Version = b.Version
		return found, nil
	}
	for _, dir := range []string{filepath.Dir(b.Executable), workDir} {
		if found == nil {
			found = around(dir)
		}
	}
	if found == nil {
		return nil, errors.New("can't find the clone that this upspout was built from, since it has moved or the build used -trimpath: " +
			"name it with --framework DIR")
	}
	return found, nil
}

// around returns the copy that holds dir, or that the module which holds dir builds against.
func around(dir string) *Copy {
	if !filepath.IsAbs(dir) {
		return nil
	}
	for dir := range Ancestors(dir) {
		mod, err := ReadMod(dir)
		if err != nil {
			continue
		}
		for _, r := range mod.Replace {
			if r.Old.Path != Path || r.New.Version != "" {
				continue
			}
			if filepath.IsAbs(r.New.Path) {
				dir = r.New.Path
			} else {
				dir = filepath.Join(dir, r.New.Path)
			}
		}
		if found, err := At(dir); err == nil {
			return found
		}
	}
	return nil
}

func inModuleCache(ctx context.Context, version string) *Copy {
	cache, err := exec.CommandContext(ctx, "go", "env", "GOMODCACHE").Output()
	if err != nil {
		return nil
	}
	found, _ := At(filepath.Join(strings.TrimSpace(string(cache)), Path+"@"+version)) // the caller explains a nil
	return found
}

// Ancestors yields dir, and each directory above it.
func Ancestors(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(dir) && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
	}
}
