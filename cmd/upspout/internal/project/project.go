package project

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/upspout/upspout/cmd/upspout/internal/framework"
)

// Project is a Go module that uses the framework.
type Project struct {
	Dir  string
	Path string // of the module

	mod          *modfile.File
	frameworkDir string
	packages     map[string]*Package // by import path
}

// Open indexes the module that holds dir.
func Open(ctx context.Context, dir string) (*Project, error) {
	p := new(Project)
	for parent := range framework.Ancestors(dir) {
		mod, err := framework.ReadMod(parent)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		p.Dir, p.Path, p.mod = parent, mod.Module.Mod.Path, mod
		break
	}
	if p.mod == nil {
		return nil, fmt.Errorf("%s is not in a Go module: change to a project, or make one with `upspout new project DIR`", dir)
	}
	modules, err := p.modules(ctx)
	if err != nil {
		return nil, err
	}
	p.frameworkDir = modules[framework.Path]
	if _, err := os.Stat(filepath.Join(p.frameworkDir, "di")); p.frameworkDir == "" || err != nil {
		return nil, fmt.Errorf("the module %s has no copy of Upspout to build against: point it to a clone with\n"+
			"    go mod edit -require=%[2]s@v0.0.0 -replace=%[2]s=DIR", p.Path, framework.Path)
	}
	p.packages, err = index(modules, p.Path)
	return p, err
}

// modules returns the directories of the project, the framework, and the other modules that use the framework.
func (p *Project) modules(ctx context.Context) (map[string]string, error) {
	dirs := map[string]string{p.Path: p.Dir}
	var required []string
	for _, r := range p.mod.Require {
		replaced := slices.ContainsFunc(p.mod.Replace, func(with *modfile.Replace) bool { return with.Old.Path == r.Mod.Path })
		if !r.Indirect || replaced || r.Mod.Path == framework.Path {
			required = append(required, r.Mod.Path)
		}
	}
	for _, paths := range [][]string{nil, required} { // with no path, the go command lists the workspace
		list := exec.CommandContext(ctx, "go", append([]string{"list", "-m", "-e", "-json=Path,Dir"}, paths...)...)
		list.Dir, list.Env = p.Dir, append(os.Environ(), "GOPROXY=off", "GONOPROXY=none", "PWD="+p.Dir)
		var complaint bytes.Buffer
		list.Stderr = &complaint
		out, err := list.Output()
		if err != nil {
			return nil, fmt.Errorf("go list: %w\n%s", err, &complaint)
		}
		for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
			var m struct{ Path, Dir string }
			if err := decoder.Decode(&m); err != nil {
				return nil, fmt.Errorf("go list: %w", err)
			}
			if m.Dir == "" {
				m.Dir = filepath.Join(p.Dir, "vendor", m.Path)
			}
			mod, err := framework.ReadMod(m.Dir)
			if m.Path == framework.Path || m.Path != p.Path && err == nil && framework.Requires(mod, framework.Path) {
				dirs[m.Path] = m.Dir
			}
		}
	}
	return dirs, nil
}

// PackageIn returns the project's package in dir. It has no name if the directory holds no Go code yet.
func (p *Project) PackageIn(dir string) (*Package, error) {
	relative, err := filepath.Rel(p.Dir, dir)
	if err != nil || !filepath.IsLocal(relative) {
		return nil, fmt.Errorf("%s lies outside the module in %s", dir, p.Dir)
	}
	importPath := path.Join(p.Path, filepath.ToSlash(relative))
	if pkg := p.packages[importPath]; pkg != nil {
		return pkg, nil
	}
	for parent := range framework.Ancestors(dir) {
		if parent == p.Dir {
			break
		}
		if skipped(parent) {
			return nil, fmt.Errorf("the go command does not count %s as part of the module %s", parent, p.Path)
		}
	}
	return &Package{Path: importPath, Dir: dir, Own: true}, nil
}

// Package returns an indexed package, or nil.
func (p *Project) Package(importPath string) *Package { return p.packages[importPath] }

// CanImport says why the package from can't import the package to, or returns nil. No cycle stops an external test.
func (p *Project) CanImport(from, to string, external bool) error {
	internal := strings.LastIndex(to+"/", "/internal/")
	switch pkg := p.packages[to]; {
	case from == to:
	case pkg != nil && pkg.Name == "main":
		return fmt.Errorf("%s is a program, which %s can't import", to, from)
	case internal >= 0 && !framework.Within(from, to[:internal]), framework.Within(to, "internal"):
		return fmt.Errorf("%s is internal, so %s can't import it", to, from)
	case !external && p.closure(to)[from]:
		return fmt.Errorf("%s imports %s, which therefore can't import it", to, from)
	}
	return nil
}

// closure returns the packages, and all that they import as far as the index knows.
func (p *Project) closure(roots ...string) map[string]bool {
	seen := map[string]bool{}
	for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; !seen[next] {
			seen[next] = true
			if pkg := p.packages[next]; pkg != nil {
				queue = append(queue, pkg.imports...)
			}
		}
	}
	return seen
}
