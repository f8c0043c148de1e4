package generate

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/upspout/upspout/cmd/upspout/internal/gofile"
	"github.com/upspout/upspout/cmd/upspout/internal/project"
)

// ownModule returns the module of the part's package: the one called Module, or the only one, or else one to be made.
func (p *part) ownModule() *project.Module {
	modules := p.program.Modules(p.target.Path)
	if at := slices.IndexFunc(modules, func(m *project.Module) bool { return m.Name == "Module" }); at >= 0 {
		return modules[at]
	}
	if len(modules) == 1 {
		return modules[0]
	}
	return &project.Module{Package: p.Package, Name: "Module"}
}

// register adds imports and options to a module, making the module if need be. Where it can't, it notes the lines to
// add, and reports false.
func (p *part) register(m *project.Module, imports, options func(*gofile.Scope) []string) (bool, error) {
	withImports := func(scope *gofile.Scope) []string {
		if modules := imports(scope); len(modules) > 0 {
			return append([]string{fmt.Sprintf("%s(%s)", scope.Use("~/di.Import"), strings.Join(modules, ", "))}, options(scope)...)
		}
		return options(scope)
	}
	scope := p.scope()
	switch {
	case m.Source == nil && !slices.Contains(p.target.Declared, m.Name):
		data := map[string]any{"Name": p.Package.Name(), "Options": withImports(scope)}
		return true, p.createGo(filepath.Join(p.target.Dir, "module.go"), p.Package.Name(), "module", scope, data)
	case m.Call == nil:
		var lines []string
		for _, option := range withImports(scope) {
			lines = append(lines, option+",")
		}
		p.noteLines(fmt.Sprintf("%s.%s is declared in a way that upspout doesn't recognize, so it was not changed. Add to its options", p.Package.Name(), m.Name), scope, lines)
		return false, nil
	}

	edit := gofile.Edit(p.project.Path, m.Source)
	if m.Import != nil {
		edit.AppendArgs(m.Import, false, imports(edit.Scope)...)
		edit.AppendArgs(m.Call, true, options(edit.Scope)...)
		return true, p.apply(edit, m.Source)
	}
	added := withImports(edit.Scope)
	if len(imports(edit.Scope)) > 0 && len(m.Call.Args) > 1 { // imports come first
		edit.Insert(m.Call.Args[0].End(), ",\n"+added[0])
		added = added[1:]
	}
	edit.AppendArgs(m.Call, true, added...)
	return true, p.apply(edit, m.Source)
}
