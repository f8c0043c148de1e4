package project

import (
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/upspout/upspout/internal/suggest"
)

const (
	longestExpr = 500
	mostListed  = 12
)

// word matches a name within a type, with its package or import path if it has one.
var word = regexp.MustCompile(`[\pL\pN_][\pL\pN_./~-]*`)

// Expr is a type as the user wrote it, such as []*store.Order, with each name traced to its package.
type Expr struct {
	text  string
	names map[string]declaration // by the word in text
}

type declaration struct{ pkg, name string }

// Packages returns the import paths that the type mentions.
func (e Expr) Packages() []string {
	var paths []string
	for _, d := range e.names {
		paths = append(paths, d.pkg)
	}
	slices.Sort(paths)
	return paths
}

// Find traces the names in a type. A name is short, or qualified by its package's name or the end of its import path.
// One that matches nothing is tried again with each suffix.
func (p *Project) Find(text string, suffixes ...string) (Expr, error) {
	if len(text) > longestExpr {
		return Expr{}, fmt.Errorf("the type has %d bytes, and the limit is %d", len(text), longestExpr)
	}
	e := Expr{text: strings.TrimSpace(text), names: map[string]declaration{}}
	for _, typed := range word.FindAllString(text, -1) {
		if types.Universe.Lookup(typed) != nil || token.IsKeyword(typed) || strings.Trim(typed, "0123456789") == "" {
			continue
		}
		d, err := p.find(typed, suffixes)
		if err != nil {
			return Expr{}, err
		}
		e.names[typed] = d
	}
	return e, nil
}

func (p *Project) find(typed string, suffixes []string) (declaration, error) {
	qualifier, name := "", typed
	if dot := strings.LastIndexByte(typed, '.'); dot >= 0 {
		qualifier, name = typed[:dot], typed[dot+1:]
	}
	all := p.declarations()
	var matches []declaration
	for _, suffix := range append([]string{""}, suffixes...) {
		if len(matches) > 0 {
			break
		}
		for _, d := range all {
			if d.name == name+suffix && p.qualifies(qualifier, d.pkg) {
				matches = append(matches, d)
			}
		}
	}
	if exact := (declaration{qualifier, name}); slices.Contains(matches, exact) {
		return exact, nil
	}
	if len(matches) == 0 && token.IsExported(name) {
		matches = p.outside(qualifier, name)
	}
	switch len(matches) {
	case 0:
		return declaration{}, p.unknown(typed, name, all)
	case 1:
		return matches[0], nil
	}
	return declaration{}, Candidates(fmt.Sprintf("%q is ambiguous; write one of:", typed), p.spell(matches, append(all, matches...)))
}

func (p *Project) qualifies(qualifier, importPath string) bool {
	pkg := p.packages[importPath]
	return qualifier == "" || pkg != nil && pkg.Name == qualifier || strings.HasSuffix("/"+importPath, "/"+qualifier)
}

// outside guesses at packages that the index lacks, such as time or go.uber.org/zap. Loading tells if the type is there.
func (p *Project) outside(qualifier, name string) []declaration {
	if qualifier == "" {
		if name == "Logger" {
			return []declaration{{zapPath, name}}
		}
		return nil
	}
	var matches []declaration
	for _, pkg := range p.packages {
		if p.qualifies(qualifier, pkg.Path) {
			return nil
		}
		for _, imported := range pkg.imports {
			if d := (declaration{imported, name}); p.qualifies(qualifier, imported) && !slices.Contains(matches, d) {
				matches = append(matches, d)
			}
		}
	}
	if whole := (declaration{qualifier, name}); slices.Contains(matches, whole) || len(matches) == 0 && p.importable(qualifier) {
		return []declaration{whole}
	}
	return matches
}

// unknown lists the types of that name in other packages, the names that contain it, and the nearest.
func (p *Project) unknown(typed, name string, all []declaration) error {
	var known []string
	for _, d := range all {
		known = append(known, d.name)
	}
	nearest, near := suggest.Nearest(name, known)
	var similar, fallback []declaration
	for _, d := range all {
		if near && d.name == nearest || len(name) > 2 && strings.Contains(strings.ToLower(d.name), strings.ToLower(name)) {
			similar = append(similar, d)
		}
		if p.packages[d.pkg].Own || strings.HasSuffix(d.name, "Service") || strings.HasSuffix(d.name, "Repository") {
			fallback = append(fallback, d)
		}
	}
	if len(similar) == 0 {
		similar = fallback
	}
	return Candidates(fmt.Sprintf("no type is called %q; the candidates are:", typed), p.spell(similar, all))
}

func (p *Project) declarations() []declaration {
	var all []declaration
	for _, pkg := range p.packages {
		for _, name := range pkg.types {
			all = append(all, declaration{pkg.Path, name})
		}
	}
	return all
}

// TypeNames returns a name that [Project.Find] accepts for each indexed type.
func (p *Project) TypeNames() []string {
	all := p.declarations()
	return p.spell(all, all)
}

// spell qualifies each of some by its package's name, or by its import path where another of all would read the same.
func (p *Project) spell(some, all []declaration) []string {
	short := func(d declaration) string { return path.Base(d.pkg) + "." + d.name }
	owners := map[string]map[string]bool{}
	for _, d := range all {
		if owners[short(d)] == nil {
			owners[short(d)] = map[string]bool{}
		}
		owners[short(d)][d.pkg] = true
	}
	var spelled []string
	for _, d := range some {
		if len(owners[short(d)]) > 1 {
			spelled = append(spelled, d.pkg+"."+d.name)
		} else {
			spelled = append(spelled, short(d))
		}
	}
	slices.Sort(spelled)
	return spelled
}

// Candidates returns an error that goes on to list what the user may have meant.
func Candidates(message string, candidates []string) error {
	if more := len(candidates) - mostListed; more > 0 {
		candidates = append(candidates[:mostListed:mostListed], fmt.Sprintf("and %d more", more))
	}
	return errors.New(strings.Join(append([]string{message}, candidates...), "\n    "))
}

// Eval returns the type that e stands for. The packages of e must have been loaded.
func (g *Program) Eval(e Expr) (types.Type, error) {
	scratch := types.NewPackage("scratch", "scratch")
	var failure error
	text := word.ReplaceAllStringFunc(e.text, func(typed string) string {
		d, ok := e.names[typed]
		if !ok {
			return typed
		}
		pkg, err := g.Import(d.pkg)
		if err != nil {
			failure = err
			return typed
		}
		object, ok := pkg.Scope().Lookup(d.name).(*types.TypeName)
		if !ok {
			failure = fmt.Errorf("the package %s has no type %s", d.pkg, d.name)
			return typed
		}
		local := d.name
		for scratch.Scope().Insert(types.NewTypeName(token.NoPos, scratch, local, object.Type())) != nil {
			local += "_"
		}
		return local
	})
	if failure != nil {
		return nil, failure
	}
	// As an element, a generic type without its arguments or a constraint is an error.
	result, err := types.Eval(token.NewFileSet(), scratch, token.NoPos, "[]"+text)
	slice, ok := result.Type.(*types.Slice)
	if err != nil || !result.IsType() || !ok {
		if problem, ok := errors.AsType[types.Error](err); ok {
			return nil, fmt.Errorf("%q is not a type: %s", e.text, problem.Msg)
		}
		return nil, fmt.Errorf("%q is not a type: write one such as string, repository.User or []*store.Order", e.text)
	}
	return slice.Elem(), nil
}
