package framework

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

// ReadMod reads the go.mod in dir.
func ReadMod(dir string) (*modfile.File, error) {
	path := filepath.Join(dir, "go.mod")
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	mod, err := modfile.Parse(path, text, nil)
	if err == nil && mod.Module == nil {
		return nil, fmt.Errorf("%s names no module", path)
	}
	return mod, err
}

// Requires reports whether mod lists a module that may hold the package.
func Requires(mod *modfile.File, pkg string) bool {
	return slices.ContainsFunc(mod.Require, func(r *modfile.Require) bool { return Within(pkg, r.Mod.Path) })
}

// Within reports whether an import path is root, or lies below it.
func Within(path, root string) bool { return path == root || strings.HasPrefix(path, root+"/") }

// Standard reports whether the standard library has a directory of that import path.
func Standard(path string) bool {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err == nil {
		_, err = os.Stat(filepath.Join(strings.TrimSpace(string(root)), "src", path))
	}
	return err == nil
}

// NewModule returns the go.mod and go.sum of a new module that builds against c.
func (c *Copy) NewModule(path string) (goMod, goSum []byte, err error) {
	mod := new(modfile.File)
	err = errors.Join(mod.AddModuleStmt(path), mod.AddGoStmt(c.mod.Go.Version),
		mod.AddRequire(Path, c.Version), mod.AddReplace(Path, "", c.Dir, ""))
	if err != nil {
		return nil, nil, err
	}
	replace := mod.Replace[0].Syntax
	replace.Before = []modfile.Comment{{Token: "// Upspout is not published, so the go command takes it from this directory."}}
	return c.Complete(mod, nil)
}

// Complete returns a go.mod and a go.sum with each of the framework's requirements and checksums that they lack,
// so that all of its packages build with no look-up. It changes mod.
func (c *Copy) Complete(mod *modfile.File, sums []byte) (goMod, goSum []byte, err error) {
	required := slices.Clone(mod.Require)
	for _, r := range c.mod.Require {
		if !slices.ContainsFunc(required, func(have *modfile.Require) bool { return have.Mod.Path == r.Mod.Path }) {
			required = append(required, &modfile.Require{Mod: r.Mod, Indirect: true})
		}
	}
	mod.SetRequireSeparateIndirect(required)
	mod.Cleanup()
	if goMod, err = mod.Format(); err != nil {
		return nil, nil, err
	}

	own, err := os.ReadFile(filepath.Join(c.Dir, "go.sum"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	lines := strings.FieldsFunc(string(sums)+"\n"+string(own), func(r rune) bool { return r == '\n' || r == '\r' })
	slices.Sort(lines)
	return goMod, []byte(strings.Join(slices.Compact(lines), "\n") + "\n"), nil
}
