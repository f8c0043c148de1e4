package project

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/module"

	"github.com/upspout/upspout/cmd/upspout/internal/change"
	"github.com/upspout/upspout/cmd/upspout/internal/framework"
)

// importable reports whether a path is in the standard library, or in a module that the project requires.
func (p *Project) importable(importPath string) bool {
	return module.CheckImportPath(importPath) == nil && !strings.Contains(importPath, "...") &&
		(framework.Requires(p.mod, importPath) || framework.Standard(importPath))
}

// requirements puts back what `go mod tidy` has dropped from go.mod and go.sum, if the packages need any of it.
func (p *Project) requirements(roots []string) (change.Set, error) {
	source, err := framework.At(p.frameworkDir)
	if err != nil || !framework.Requires(p.mod, framework.Path) {
		return nil, nil //nolint:nilerr // a vendored copy has no go.mod, and a workspace needs none of this
	}
	own, err := framework.ReadMod(source.Dir)
	if err != nil {
		return nil, err
	}
	complete := true
	for pkg := range p.closure(roots...) {
		complete = complete && (!framework.Requires(own, pkg) || framework.Requires(p.mod, pkg))
	}
	if complete {
		return nil, nil
	}

	modPath, sumPath := filepath.Join(p.Dir, "go.mod"), filepath.Join(p.Dir, "go.sum")
	oldMod, err := os.ReadFile(modPath)
	if err != nil {
		return nil, err
	}
	oldSum, err := os.ReadFile(sumPath)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	goMod, goSum, err := source.Complete(p.mod, oldSum)
	var changes change.Set
	changes.Edit(modPath, oldMod, goMod)
	if oldSum == nil {
		changes.Create(sumPath, goSum)
	} else {
		changes.Edit(sumPath, oldSum, goSum)
	}
	return changes, err
}

// overlay returns the flags by which the go command sees files that are not written yet.
func overlay(files change.Set) (flags []string, cleanUp func(), err error) {
	if len(files) == 0 {
		return nil, func() {}, nil
	}
	dir, err := os.MkdirTemp("", "upspout-")
	if err != nil {
		return nil, nil, err
	}
	cleanUp = func() { _ = os.RemoveAll(dir) }
	var copies change.Set
	replace := map[string]string{}
	for _, f := range files {
		replace[f.Path] = filepath.Join(dir, filepath.Base(f.Path))
		copies.Create(replace[f.Path], f.New)
	}
	list, err := json.Marshal(map[string]any{"Replace": replace})
	copies.Create(filepath.Join(dir, "overlay.json"), list)
	if err = errors.Join(err, copies.Apply()); err != nil {
		cleanUp()
		return nil, nil, err
	}
	return []string{"-overlay=" + filepath.Join(dir, "overlay.json")}, cleanUp, nil
}
