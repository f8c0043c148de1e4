package main

import (
	"archive/zip"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/mod/module"
	modzip "golang.org/x/mod/zip"

	"github.com/upspout/upspout/cmd/upspout/internal/framework"
)

// release VERSION PROXY TREE packs the clone as the go command would, into a file proxy, and unpacks that into TREE.
func release(ts *testscript.TestScript, _ bool, args []string) {
	version := module.Version{Path: framework.Path, Version: args[0]}
	dir := filepath.Join(ts.MkAbs(args[1]), framework.Path, "@v")
	ts.Check(os.MkdirAll(dir, 0o777))
	for name, content := range map[string]string{
		"list":            args[0] + "\n",
		args[0] + ".info": `{"Version":"` + args[0] + `"}`,
		args[0] + ".mod":  ts.ReadFile(filepath.Join(ts.Getenv("CLONE"), "go.mod")),
	} {
		ts.Check(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
	}
	packed, err := os.Create(filepath.Join(dir, args[0]+".zip"))
	ts.Check(err)
	ts.Check(errors.Join(modzip.CreateFromDir(packed, version, ts.Getenv("CLONE")), packed.Close()))

	archive, err := zip.OpenReader(packed.Name())
	ts.Check(err)
	defer archive.Close()
	tree, err := fs.Sub(archive, version.String())
	ts.Check(err)
	ts.Check(os.CopyFS(ts.MkAbs(args[2]), tree))
	// In a git worktree .git is a file, which gets packed, and would lead git from TREE to the developer's repository.
	ts.Check(os.RemoveAll(filepath.Join(ts.MkAbs(args[2]), ".git")))
}

// freshCache DIR makes a module cache that has links to all of this machine's modules but the framework, so that
// installing a version of that leaves nothing behind.
func freshCache(ts *testscript.TestScript, _ bool, args []string) {
	owner := path.Dir(framework.Path)
	var link func(from, to, below string)
	link = func(from, to, below string) {
		ts.Check(os.MkdirAll(filepath.Join(to, below), 0o777))
		entries, err := os.ReadDir(filepath.Join(from, below))
		ts.Check(err)
		for _, entry := range entries {
			switch name := path.Join(below, entry.Name()); strings.TrimPrefix(name, "cache/download/") {
			case owner, "cache/vcs", "cache/lock":
			case "cache", "cache/download", path.Dir(owner):
				link(from, to, name)
			default:
				ts.Check(os.Symlink(filepath.Join(from, name), filepath.Join(to, name)))
			}
		}
	}
	link(ts.Getenv("GOMODCACHE"), ts.MkAbs(args[0]), "")
}
