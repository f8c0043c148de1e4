package generate

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/upspout/upspout/cmd/upspout/internal/framework"
	"github.com/upspout/upspout/cmd/upspout/internal/gofile"
)

var (
	notInName  = regexp.MustCompile(`[^a-z0-9_]+`)
	plainInSh  = regexp.MustCompile(`^[\w./:+@-]+$`)
	majorAtEnd = regexp.MustCompile(`/v[0-9]+$`)
)

// starter is what the templates of a new project know.
type starter struct {
	Name   string // of the program and of its topology
	Module string
}

// Project plans a module in dir that builds against source. Without a module path, it gets one under example.com.
func Project(dir, modulePath string, source *framework.Copy) (*Plan, error) {
	root, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s, err := newStarter(root, modulePath)
	if err != nil {
		return nil, err
	}
	if code, _ := fs.Glob(os.DirFS(root), "*.go"); len(code) > 0 {
		return nil, fmt.Errorf("%s holds Go code already, and upspout never overwrites a file: choose another directory", root)
	}
	goMod, goSum, err := source.NewModule(s.Module)
	if err != nil {
		return nil, err
	}

	p := new(Plan)
	p.Files.Create(filepath.Join(root, "go.mod"), goMod)
	p.Files.Create(filepath.Join(root, "go.sum"), goSum)
	for _, name := range []string{"README.md", ".gitignore", "upspout.yaml", "users.csv", "main.go"} {
		err = errors.Join(err, p.createText(filepath.Join(root, name), "project-"+strings.TrimPrefix(name, "."), s))
	}
	for _, f := range []struct{ dir, name string }{
		{"", "topology.go"}, {"", "topology_test.go"},
		{componentsDir, "clean_bolt.go"}, {servicesDir, "module.go"}, {servicesDir, "email_service.go"},
	} {
		scope := gofile.NewScope(s.Module, s.Module+"/"+f.dir)
		err = errors.Join(err, p.createGo(filepath.Join(root, f.dir, f.name), cmp.Or(f.dir, "main"), "project-"+f.name, scope, s))
	}
	for _, pkg := range []string{componentsDir, servicesDir} {
		p.createDoc(filepath.Join(root, pkg), pkg, pkg)
	}
	p.notef("The project builds against Upspout in %s. Next:\n\n    %s", source.Dir, strings.Join(firstCommands(dir, root), "\n    "))
	return p, err
}

func newStarter(root, modulePath string) (starter, error) {
	name := filepath.Base(root)
	if modulePath != "" {
		if err := module.CheckImportPath(modulePath); err != nil {
			return starter{}, fmt.Errorf("--module: %w", err)
		}
		if framework.Within(modulePath, framework.Path) || isStandard(modulePath) {
			return starter{}, fmt.Errorf("--module: %s belongs to Go or to Upspout: choose a path such as example.com/shop", modulePath)
		}
		name = filepath.Base(majorAtEnd.ReplaceAllString(modulePath, ""))
	}
	name = strings.Trim(notInName.ReplaceAllString(strings.ToLower(name), "-"), "-_")
	s := starter{Name: name, Module: cmp.Or(modulePath, "example.com/"+name)}
	_, _, versioned := module.SplitPathVersion(s.Module)
	reserved := name == "vendor" || name == "internal" || name == componentsDir || name == servicesDir || name == repositoriesDir
	if name == "" || len(name) > 100 || reserved || !versioned || module.CheckImportPath(s.Module) != nil {
		return s, fmt.Errorf("%q can't name a program: give the project a name with --module example.com/NAME", cmp.Or(modulePath, filepath.Base(root)))
	}
	return s, nil
}

// isStandard reports whether the go command keeps a path for itself.
func isStandard(path string) bool {
	first, _, _ := strings.Cut(path, "/")
	return slices.Contains([]string{"all", "main", "std", "tool", "toolchain", "work"}, path) || framework.Standard(first)
}

func firstCommands(dir, root string) []string {
	var commands []string
	if dir = filepath.Clean(dir); dir != "." {
		if strings.HasPrefix(dir, "-") {
			dir = "./" + dir
		}
		commands = append(commands, "cd "+shellQuote(dir))
	}
	for parent := range framework.Ancestors(root) {
		if _, err := os.Stat(filepath.Join(parent, "go.work")); err == nil && os.Getenv("GOWORK") == "" {
			commands = append(commands, "go work use .")
			break
		}
	}
	return append(commands, "go build ./...", "go vet ./...", "go test ./...", "go run .")
}

func shellQuote(word string) string {
	switch {
	case plainInSh.MatchString(word):
		return word
	case runtime.GOOS == "windows":
		return `"` + word + `"`
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// createDoc adds the doc.go of a new package, whose parts would by default be in the directory home.
func (p *Plan) createDoc(dir, pkg, home string) {
	holds := map[string]string{componentsDir: "spouts, bolts and sinks", servicesDir: "services", repositoriesDir: "entities and their repositories", jobsDir: "scheduled jobs"}
	p.Files.Create(filepath.Join(dir, "doc.go"), fmt.Appendf(nil, "// Package %s holds %s.\npackage %[1]s\n", pkg, holds[home]))
}
