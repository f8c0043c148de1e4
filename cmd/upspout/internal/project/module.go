package project

import (
	"go/ast"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/upspout/upspout/cmd/upspout/internal/gofile"
)

// Module is a package variable that holds a di module, as far as its source shows it.
type Module struct {
	Package   *types.Package
	Name      string
	Imports   []*Module
	Providers []Provider

	Source *gofile.Source
	Call   *ast.CallExpr // of di.NewModule; nil if options can't be appended to it
	Import *ast.CallExpr // a call of di.Import to which modules can be appended, or nil
}

// Provider is one declaration of a module. Its types are given by [Key].
type Provider struct {
	Provides, Needs []string
	Always          bool // it is built even if nothing needs it
	Conditional     bool // it counts only in some profile or configuration
	PerTask         bool
	NeedsKeys       bool // the container refuses it until some configuration key is set
}

// Provides reports whether the module itself provides a type.
func (m *Module) Provides(key string) bool {
	return slices.ContainsFunc(m.Providers, func(p Provider) bool { return slices.Contains(p.Provides, key) })
}

// Closure returns the modules, and all that they import.
func Closure(modules ...*Module) []*Module {
	var all []*Module
	seen := map[*Module]bool{}
	for queue := slices.Clone(modules); len(queue) > 0; queue = queue[1:] {
		if m := queue[0]; !seen[m] {
			seen[m], all, queue = true, append(all, m), append(queue, m.Imports...)
		}
	}
	return all
}

// Providers returns the modules that provide t. If its own package has some, no other package is searched.
func (g *Program) Providers(t types.Type) []*Module {
	if pointer, ok := t.(*types.Pointer); ok {
		return g.providersOf(Key(t), pointer.Elem())
	}
	return g.providersOf(Key(t), t)
}

func (g *Program) providersOf(key string, declared types.Type) []*Module {
	search := func(paths ...string) (found []*Module) {
		for _, importPath := range paths {
			for _, m := range g.Modules(importPath) {
				if m.Provides(key) {
					found = append(found, m)
				}
			}
		}
		return found
	}
	if named, ok := types.Unalias(declared).(*types.Named); ok && named.Obj().Pkg() != nil {
		if found := search(named.Obj().Pkg().Path()); len(found) > 0 {
			return found
		}
	}
	return search(g.providers...)
}

// Modules returns the modules that a loaded package declares.
func (g *Program) Modules(importPath string) []*Module {
	if modules, ok := g.modules[importPath]; ok {
		return modules
	}
	if pkg := g.project.packages[importPath]; pkg == nil || !pkg.modules {
		return nil
	}
	var modules []*Module
	var calls []*ast.CallExpr
	for _, source := range g.check(importPath).files {
		for _, decl := range source.Syntax.Decls {
			decl, ok := decl.(*ast.GenDecl)
			if !ok {
				continue
			}
			for _, spec := range decl.Specs {
				spec, ok := spec.(*ast.ValueSpec)
				if !ok || len(spec.Names) != len(spec.Values) {
					continue
				}
				for i, value := range spec.Values {
					if call, ok := value.(*ast.CallExpr); ok && Key(source.Info.TypeOf(call)) == moduleKey {
						modules = append(modules, &Module{Package: source.Package, Name: spec.Names[i].Name, Source: source})
						calls = append(calls, call)
					}
				}
			}
		}
	}
	g.modules[importPath] = modules // before their imports, which may be each other
	for i, m := range modules {
		g.readModule(m, calls[i])
	}
	return modules
}

func (g *Program) readModule(m *Module, call *ast.CallExpr) {
	info := m.Source.Info
	switch callee(info, call) {
	case repositoryPath + ".NewModule":
		m.Providers = []Provider{{Provides: []string{typeArgument(info, call)}, NeedsKeys: true}}
		return
	case diPath + ".NewModule":
		if len(call.Args) > 0 && !call.Ellipsis.IsValid() {
			m.Call = call
		}
	}
	for _, arg := range call.Args {
		option, ok := arg.(*ast.CallExpr)
		if !ok || len(option.Args) == 0 {
			continue
		}
		switch callee(info, option) {
		case diPath + ".Import":
			m.Imports = append(m.Imports, g.modulesIn(info, option.Args)...)
			if !option.Ellipsis.IsValid() {
				m.Import = option
			}
		case diPath + ".Provide":
			m.Providers = append(m.Providers, readProvider(info, option.Args))
		case diPath + ".Service":
			provider := readProvider(info, option.Args[1:])
			provider.Always = true
			m.Providers = append(m.Providers, provider)
		case diPath + ".Config":
			defaults := option.Args[len(option.Args)-1]
			m.Providers = append(m.Providers, Provider{Provides: []string{Key(info.TypeOf(defaults))}, NeedsKeys: needsKeys(info, defaults)})
		}
	}
}

// modulesIn returns the modules that some of the expressions name.
func (g *Program) modulesIn(info *types.Info, exprs []ast.Expr) []*Module {
	var modules []*Module
	for _, expr := range exprs {
		if selector, ok := expr.(*ast.SelectorExpr); ok {
			expr = selector.Sel
		}
		id, _ := expr.(*ast.Ident)
		if v, ok := info.Uses[id].(*types.Var); ok && v.Parent() == v.Pkg().Scope() {
			for _, m := range g.Modules(v.Pkg().Path()) {
				if m.Name == v.Name() {
					modules = append(modules, m)
				}
			}
		}
	}
	return modules
}

// readProvider reads a constructor and its options.
func readProvider(info *types.Info, args []ast.Expr) (p Provider) {
	if len(args) == 0 {
		return p
	}
	if constructor, ok := info.TypeOf(args[0]).(*types.Signature); ok {
		for param := range constructor.Params().Variables() {
			p.Needs = append(p.Needs, Key(param.Type()))
		}
		for result := range constructor.Results().Variables() {
			p.Provides = append(p.Provides, Key(result.Type()))
		}
	}
	var as []string
	hidden := false
	for _, arg := range args[1:] {
		if option, ok := arg.(*ast.CallExpr); ok {
			switch strings.TrimPrefix(callee(info, option), diPath) {
			case ".As":
				as = append(as, typeArgument(info, option))
			case ".Member", ".Named":
				hidden = true
			case ".PerTask":
				p.PerTask = true
			case ".When", ".InProfile":
				p.Conditional = true
			}
		}
	}
	if len(as) > 0 && len(p.Provides) > 0 {
		p.Provides = append(as, p.Provides[1:]...)
	}
	if hidden {
		p.Provides = nil
	}
	return p
}

// needsKeys reports whether a configuration struct has a required field that its defaults are not seen to set.
func needsKeys(info *types.Info, defaults ast.Expr) bool {
	t := info.TypeOf(defaults)
	if t == nil {
		return false
	}
	set := map[string]bool{}
	if literal, ok := defaults.(*ast.CompositeLit); ok {
		for _, element := range literal.Elts {
			if pair, ok := element.(*ast.KeyValueExpr); ok {
				set[types.ExprString(pair.Key)] = true
			}
		}
	}
	config, ok := t.Underlying().(*types.Struct)
	for i := 0; ok && i < config.NumFields(); i++ {
		rules := strings.Split(reflect.StructTag(config.Tag(i)).Get("validate"), ",")
		if rules[0] == "required" && !set[config.Field(i).Name()] {
			return true
		}
	}
	return false
}

// callee returns the import path and name of the function that is called, such as "path/filepath.Join", or "".
func callee(info *types.Info, call *ast.CallExpr) string {
	if f, ok := typeutil.Callee(info, call).(*types.Func); ok && f.Pkg() != nil && f.Signature().Recv() == nil {
		return f.Pkg().Path() + "." + f.Name()
	}
	return ""
}

// typeArgument returns the key of T in a call f[T](...).
func typeArgument(info *types.Info, call *ast.CallExpr) string {
	if index, ok := call.Fun.(*ast.IndexExpr); ok {
		return Key(info.TypeOf(index.Index))
	}
	return ""
}
