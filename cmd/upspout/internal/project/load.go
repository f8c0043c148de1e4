package project

import (
	"context"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"slices"

	"golang.org/x/tools/go/packages"

	"github.com/upspout/upspout/cmd/upspout/internal/change"
	"github.com/upspout/upspout/cmd/upspout/internal/framework"
	"github.com/upspout/upspout/cmd/upspout/internal/gofile"
)

const (
	diPath         = framework.Path + "/di"
	moduleKey      = "*" + framework.Path + "/internal/wiring.Module" // what *di.Module is an alias of
	topologyPath   = framework.Path + "/topology"
	repositoryPath = framework.Path + "/repository"
	zapPath        = "go.uber.org/zap"
)

// Query says what to load.
type Query struct {
	Packages   []string // whose types or modules are wanted
	Provided   []string // those, among them, whose types' providers are wanted too
	Imported   []string // what the new code imports besides
	Topologies bool
}

// Program is the types of some packages, and of all that they import.
//
// Each package is read when first needed: from the build cache, or from source if it doesn't compile or its syntax is
// wanted. So one type may exist twice, and types are compared by [Key].
type Program struct {
	// Requirements are the changes to go.mod and go.sum without which the query's packages don't build.
	Requirements change.Set

	project   *Project
	fset      *token.FileSet
	listed    map[string]*packages.Package
	compiled  types.Importer
	checked   map[string]*checked
	modules   map[string][]*Module
	providers []string // the packages to search for providers
}

type checked struct {
	pkg   *types.Package
	files []*gofile.Source // those without syntax errors
	whole bool             // no file has syntax errors
}

// Load loads what q names.
func (p *Project) Load(ctx context.Context, q Query) (*Program, error) {
	g := &Program{
		project: p, fset: token.NewFileSet(), providers: p.providersOf(q.Provided),
		listed:  map[string]*packages.Package{},
		checked: map[string]*checked{}, modules: map[string][]*Module{},
	}
	g.compiled = importer.ForCompiler(g.fset, "gc", func(importPath string) (io.ReadCloser, error) {
		return os.Open(g.listed[importPath].ExportFile)
	})
	roots := slices.Concat(q.Packages, g.providers)
	for _, pkg := range p.packages {
		if q.Topologies && pkg.topologies {
			roots = append(roots, pkg.Path)
		}
	}
	var err error
	if g.Requirements, err = p.requirements(slices.Concat(roots, q.Imported)); err != nil || len(roots) == 0 {
		return g, err
	}
	flags, cleanUp, err := overlay(g.Requirements)
	if err != nil {
		return nil, err
	}
	defer cleanUp()
	slices.Sort(roots)
	loaded, err := packages.Load(&packages.Config{
		Context: ctx, Dir: p.Dir, BuildFlags: flags,
		Mode: packages.NeedName | packages.NeedFiles | packages.NeedImports | packages.NeedDeps | packages.NeedExportFile,
	}, slices.Compact(roots)...)
	if err != nil {
		return nil, fmt.Errorf("loading the project's packages: %w", err)
	}
	for pkg := range packages.Postorder(loaded) {
		g.listed[pkg.PkgPath] = pkg
	}
	return g, nil
}

// providersOf returns the packages whose modules could provide a type of the given packages, those first.
// The framework's types are provided where they are declared, so that its other packages need not be compiled.
func (p *Project) providersOf(declaring []string) []string {
	var near, far []string
	for _, importPath := range slices.Sorted(maps.Keys(p.packages)) {
		pkg := p.packages[importPath]
		switch {
		case !pkg.modules || len(declaring) == 0:
		case slices.Contains(declaring, importPath):
			near = append(near, importPath)
		case pkg.Own || !framework.Within(importPath, framework.Path):
			reached := p.closure(importPath)
			if slices.ContainsFunc(declaring, func(d string) bool { return reached[d] }) {
				far = append(far, importPath)
			}
		}
	}
	return append(near, far...)
}

// Import returns the types of a loaded package. It implements [types.Importer].
func (g *Program) Import(importPath string) (*types.Package, error) {
	listed := g.listed[importPath]
	switch {
	case importPath == "unsafe":
		return types.Unsafe, nil
	case listed != nil && listed.ExportFile != "" && listed.Name != "main": // export data lacks a program's unexported types
		pkg, err := g.compiled.Import(importPath)
		if err != nil {
			return nil, fmt.Errorf("%w: if Go is newer than this upspout, build upspout again", err)
		}
		return pkg, nil
	case listed != nil && len(listed.GoFiles) > 0:
		return g.check(importPath).pkg, nil
	case listed != nil && len(listed.Errors) > 0:
		return nil, fmt.Errorf("can't load the package %s: %s", importPath, listed.Errors[0].Msg)
	}
	return nil, fmt.Errorf("can't load the package %s", importPath)
}

// check type-checks a package's source. It goes on past errors, and leaves out what they hide.
func (g *Program) check(importPath string) *checked {
	if c := g.checked[importPath]; c != nil {
		return c
	}
	c := &checked{pkg: types.NewPackage(importPath, ""), whole: true}
	g.checked[importPath] = c // before its imports, which may form a cycle
	listed := g.listed[importPath]
	if listed == nil {
		return c
	}
	info := &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Implicits: map[ast.Node]types.Object{}, Instances: map[*ast.Ident]types.Instance{},
	}
	var files []*ast.File
	for _, name := range listed.GoFiles {
		text, unread := os.ReadFile(name)
		file, err := parser.ParseFile(g.fset, name, text, parser.SkipObjectResolution)
		if file != nil {
			files = append(files, file)
		}
		if unread != nil || err != nil {
			c.whole = false
			continue
		}
		c.files = append(c.files, &gofile.Source{Text: text, Tokens: g.fset.File(file.Pos()), Syntax: file, Package: c.pkg, Info: info})
	}
	indexed := g.project.packages[importPath]
	config := &types.Config{Importer: g, FakeImportC: true, Error: func(error) {}, IgnoreFuncBodies: indexed == nil || !indexed.topologies}
	_ = types.NewChecker(config, g.fset, c.pkg, info).Files(files) // the compiler reports these
	return c
}

// Key returns a text that is the same for identical types.
func Key(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case nil:
		return ""
	case *types.Basic:
		return types.Typ[t.Kind()].Name() // byte is uint8
	case *types.Pointer:
		return "*" + Key(t.Elem())
	case *types.Slice:
		return "[]" + Key(t.Elem())
	case *types.Map:
		return "map[" + Key(t.Key()) + "]" + Key(t.Elem())
	default:
		return types.TypeString(t, nil)
	}
}

// Show returns a type as messages spell it.
func Show(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }
