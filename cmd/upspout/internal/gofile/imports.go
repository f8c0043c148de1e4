// Package gofile writes Go files and edits them in place, and keeps their imports in order.
package gofile

import (
	"fmt"
	"go/format"
	"go/token"
	"go/types"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/upspout/upspout/cmd/upspout/internal/framework"
	"github.com/upspout/upspout/cmd/upspout/internal/names"
)

// Scope is the names in use in one file. It gives each package that the file mentions a name of its own.
type Scope struct {
	self    string // the import path of the file's package
	module  string // the project's module path
	taken   map[string]bool
	imports map[string]string // names by path
	added   []string          // the paths that the file does not import yet
}

// NewScope returns the scope of a new file in the package self of a module. No import gets a reserved name.
func NewScope(module, self string, reserved ...string) *Scope {
	s := &Scope{self: self, module: module, taken: map[string]bool{}, imports: map[string]string{}}
	for _, name := range reserved {
		s.taken[name] = true
	}
	return s
}

// Claim takes the first of the names that is free, or else the last with a number.
func (s *Scope) Claim(choices ...string) string {
	for i := 0; ; i++ {
		name := choices[min(i, len(choices)-1)]
		if i >= len(choices) {
			name += strconv.Itoa(i - len(choices) + 2)
		}
		if token.IsIdentifier(name) && !s.taken[name] && types.Universe.Lookup(name) == nil {
			s.taken[name] = true
			return name
		}
	}
}

// Qualifier imports pkg, and returns its name in this file. It is a [types.Qualifier].
func (s *Scope) Qualifier(pkg *types.Package) string {
	if pkg.Path() == s.self {
		return ""
	}
	if _, ok := s.imports[pkg.Path()]; !ok {
		parent := names.Split(path.Base(path.Dir(pkg.Path()))).Lower("")
		if !token.IsIdentifier(parent) {
			parent = "pkg"
		}
		s.imports[pkg.Path()] = s.Claim(pkg.Name(), parent+pkg.Name())
		s.added = append(s.added, pkg.Path())
	}
	return s.imports[pkg.Path()]
}

// Type returns t as this file spells it.
func (s *Scope) Type(t types.Type) string { return types.TypeString(t, s.Qualifier) }

// Ref returns a declaration of pkg as this file spells it.
func (s *Scope) Ref(pkg *types.Package, name string) string {
	return strings.TrimPrefix(s.Qualifier(pkg)+"."+name, ".")
}

// Use is [Scope.Ref] for a package that has its directory's name, as in Use("path/filepath.Join").
// A leading "~" stands for the framework.
func (s *Scope) Use(qualified string) string {
	dot := strings.LastIndexByte(qualified, '.')
	pkg := strings.Replace(qualified[:dot], "~", framework.Path, 1)
	return s.Ref(types.NewPackage(pkg, path.Base(pkg)), qualified[dot+1:])
}

// Added returns the import lines that the file needs and does not have.
func (s *Scope) Added() []string {
	var lines []string
	for _, pkg := range slices.Sorted(slices.Values(s.added)) {
		lines = append(lines, s.spec(pkg))
	}
	return lines
}

func (s *Scope) spec(pkg string) string {
	if name := s.imports[pkg]; name != path.Base(pkg) {
		return name + " " + strconv.Quote(pkg)
	}
	return strconv.Quote(pkg)
}

// group ranks the blocks of imports: the standard library, other modules, the framework, the project.
func (s *Scope) group(pkg string) int {
	first, _, _ := strings.Cut(pkg, "/")
	switch {
	case framework.Within(pkg, s.module):
		return 3
	case framework.Within(pkg, framework.Path):
		return 2
	case strings.Contains(first, "."):
		return 1
	}
	return 0
}

// blocks returns the added import lines by group.
func (s *Scope) blocks() map[int]string {
	blocks := map[int]string{}
	for _, pkg := range s.added {
		blocks[s.group(pkg)] += s.spec(pkg) + "\n"
	}
	return blocks
}

// File returns the formatted file of a package with the given name, whose declarations were spelled by s.
func (s *Scope) File(pkg, declarations string) ([]byte, error) {
	var imports string
	blocks := s.blocks()
	for _, group := range slices.Sorted(maps.Keys(blocks)) {
		imports += "\n" + blocks[group]
	}
	switch {
	case len(s.added) == 1:
		imports = "import " + strings.TrimSpace(imports)
	case len(s.added) > 1:
		imports = "import (" + imports + ")"
	}
	return format.Source(fmt.Appendf(nil, "package %s\n\n%s\n\n%s", pkg, imports, declarations))
}
