package project

import (
	"errors"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/upspout/upspout/cmd/upspout/internal/framework"
)

// Package is what parsing alone tells of a package.
type Package struct {
	Path, Dir string
	Name      string
	Own       bool     // it is in the project's module
	Declared  []string // its package-level names

	types      []string // those that can be asked for
	imports    []string
	modules    bool // it may declare a di module
	topologies bool // it may build a topology
}

// index parses the packages of modules, given as directories by path. Of other modules than own, it leaves out the
// programs, and the types that own can't import.
func index(modules map[string]string, own string) (map[string]*Package, error) {
	var found []*Package
	for module, root := range modules {
		// The separator makes the walk enter a root that is a symbolic link.
		err := filepath.WalkDir(root+string(filepath.Separator), func(dir string, entry fs.DirEntry, err error) error {
			if errors.Is(err, fs.ErrPermission) { // such as a database's volume
				return fs.SkipDir
			}
			if err != nil || !entry.IsDir() {
				return err
			}
			relative, err := filepath.Rel(root, dir)
			if relative != "." && skipped(dir) {
				return fs.SkipDir
			}
			found = append(found, &Package{Path: path.Join(module, filepath.ToSlash(relative)), Dir: filepath.Clean(dir), Own: module == own})
			return err
		})
		if err != nil {
			return nil, err
		}
	}

	var parsers sync.WaitGroup
	turns := make(chan struct{}, runtime.GOMAXPROCS(0))
	for _, pkg := range found {
		turns <- struct{}{}
		parsers.Go(func() {
			defer func() { <-turns }()
			pkg.read()
		})
	}
	parsers.Wait()

	packages := map[string]*Package{}
	for _, pkg := range found {
		example := framework.Within(pkg.Path, framework.Path+"/examples")
		if pkg.Name != "" && (pkg.Own || pkg.Name != "main" && !example) {
			packages[pkg.Path] = pkg
		}
		if !pkg.Own && strings.Contains(pkg.Path+"/", "/internal/") {
			pkg.types = nil
		}
	}
	return packages, nil
}

// skipped reports whether a directory below a module's root is no part of the module's code.
func skipped(dir string) bool {
	name := filepath.Base(dir)
	if name[0] == '.' || name[0] == '_' || name == "testdata" || name == "vendor" || name == "node_modules" {
		return true
	}
	_, err := os.Stat(filepath.Join(dir, "go.mod"))
	return err == nil
}

// Files parses the package's tests, or its other files. Of a file with errors it returns what can be read, since work in
// progress should not stop the scaffolder.
func (p *Package) Files(tests bool) []*ast.File {
	var files []*ast.File
	entries, _ := os.ReadDir(p.Dir) // a directory that is not there yet has none
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") != tests {
			continue
		}
		if built, _ := build.Default.MatchFile(p.Dir, name); !built {
			continue
		}
		file, _ := parser.ParseFile(token.NewFileSet(), filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
		if file != nil && file.Name.Name != "" {
			files = append(files, file)
		}
	}
	return files
}

func (p *Package) read() {
	for _, file := range p.Files(false) {
		p.Name = file.Name.Name
		for name, node := range Declarations(file) {
			p.Declared = append(p.Declared, name)
			switch node := node.(type) {
			case *ast.TypeSpec:
				if token.IsExported(name) || p.Name == "main" {
					p.types = append(p.types, name)
				}
			case *ast.ValueSpec:
				p.modules = p.modules || selects(node, "", "NewModule")
			}
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value) // a broken one matches nothing
			p.imports = append(p.imports, imported)
			if imported == topologyPath && p.Own {
				name := "topology"
				if spec.Name != nil {
					name = spec.Name.Name
				}
				p.topologies = p.topologies || selects(file, name, "New")
			}
		}
	}
	slices.Sort(p.imports)
	p.imports = slices.Compact(p.imports)
}

// selects reports whether root mentions qualifier.name. An empty qualifier stands for any.
func selects(root ast.Node, qualifier, name string) bool {
	for node := range ast.Preorder(root) {
		if selector, ok := node.(*ast.SelectorExpr); ok && selector.Sel.Name == name {
			if id, ok := selector.X.(*ast.Ident); ok && (qualifier == "" || id.Name == qualifier) {
				return true
			}
		}
	}
	return false
}

// Declarations returns a file's package-level declarations by name.
func Declarations(file *ast.File) map[string]ast.Node {
	declared := map[string]ast.Node{}
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if decl.Recv == nil {
				declared[decl.Name.Name] = decl
			}
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					declared[spec.Name.Name] = spec
				case *ast.ValueSpec:
					for _, name := range spec.Names {
						declared[name.Name] = spec
					}
				}
			}
		}
	}
	return declared
}
