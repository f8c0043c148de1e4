package generate

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"path/filepath"
	"slices"
	"strings"

	"github.com/upspout/upspout/cmd/upspout/internal/change"
	"github.com/upspout/upspout/cmd/upspout/internal/gofile"
	"github.com/upspout/upspout/cmd/upspout/internal/names"
	"github.com/upspout/upspout/cmd/upspout/internal/project"
)

// place is where in a topology a part goes. What the source doesn't show is nil.
type place struct {
	topology *project.Topology
	from     *project.Node
}

// findPlace reads --topology and --from, and settles the part's input type. A name that is certainly wrong is an error.
func (p *part) findPlace() (place, error) {
	r := p.request
	var at place
	if r.Topology == "" && r.From == "" {
		return at, nil
	}
	all, whole := p.program.Topologies()
	var known []string
	var matches []*project.Topology
	for _, t := range all {
		known = append(known, t.Name)
		if t.Name == r.Topology || r.Topology == "" {
			matches = append(matches, t)
		}
	}
	switch {
	case len(matches) == 1:
		at.topology = matches[0]
	case r.Topology == "" && whole:
		return at, project.Candidates("--from needs --topology, one of:", known)
	case len(matches) == 0 && whole:
		return at, project.Candidates(fmt.Sprintf("--topology: no topology is called %q; the candidates are:", r.Topology), known)
	}

	if t := at.topology; t != nil {
		var streams []string
		for _, node := range t.Nodes {
			if node.Name == p.Name.Lower("-") && (p.home == componentsDir || p.home == jobsDir) {
				return at, fmt.Errorf("the topology %q has %q already: choose another name", t.Name, node.Name)
			}
			if node.Emits != nil {
				streams = append(streams, node.Name)
			}
			if node.Name == r.From && r.From != "" {
				at.from = node
			}
		}
		switch {
		case at.from != nil && at.from.Emits == nil:
			return at, project.Candidates(fmt.Sprintf("--from: %q emits nothing; the candidates are:", r.From), streams)
		case at.from == nil && r.From != "" && t.Whole:
			return at, project.Candidates(fmt.Sprintf("--from: the topology %q has no node %q; the candidates are:", t.Name, r.From), streams)
		}
	}
	return at, p.takeInput(at.from)
}

func (p *part) takeInput(from *project.Node) error {
	switch {
	case p.request.From == "" || from == nil && p.In != nil:
		return nil
	case from == nil:
		return fmt.Errorf("can't tell from the source what %q emits: name the type with --in", p.request.From)
	case p.In == nil:
		p.In = from.Emits
		if named := namedIn(p.In); named != nil && named.Pkg().Name() == "main" && p.request.Package == "" {
			if err := p.moveTo(p.project.Package(named.Pkg().Path()).Dir); err != nil {
				return err
			}
		}
		return errors.Join(p.canName(p.In, false), p.declares(p.Type, p.Constructor))
	case project.Key(p.In) != project.Key(from.Emits):
		return fmt.Errorf("--in is %s, but %q emits %s", project.Show(p.In), from.Name, project.Show(from.Emits))
	}
	return nil
}

// addNode adds a spout, bolt or sink to its topology, with the modules that it needs.
func (p *part) addNode(at place) error {
	return p.addTo(at, nil, func(scope *gofile.Scope, topology, from string) string {
		line := fmt.Sprintf("%s[*%s](%s, %q, %s)", scope.Use("~/topology.Add"+names.Split(p.Kind).Exported()),
			scope.Ref(p.Package, p.Type), topology, p.Name.Lower("-"), scope.Ref(p.Package, p.Constructor))
		if p.Kind == "spout" {
			return line
		}
		return fmt.Sprintf("%s.From(%s(%s))", line, scope.Use("~/topology.Shuffle"), from)
	})
}

// statement spells what adds a node, given the variables that hold the topology and the node that it follows.
type statement func(scope *gofile.Scope, topology, from string) string

// addTo edits a topology, or else notes the lines to add. It adds own, or if that is nil the modules of the injections.
func (p *part) addTo(at place, own *project.Module, node statement) error {
	t := at.topology
	var present []*project.Module
	from := p.project.Path
	if t != nil {
		present, from = t.Modules, t.Source.Package.Path()
	}
	var modules []*project.Module
	if own == nil {
		modules = p.missingModules(present, from)
	} else if !slices.Contains(project.Closure(present...), own) {
		modules = []*project.Module{own}
	}
	if node == nil && len(modules) == 0 {
		return nil
	}

	obstacle := p.obstacle(at, node != nil, len(modules) > 0)
	if obstacle == "" {
		edit := gofile.Edit(p.project.Path, t.Source)
		edit.AppendArgs(t.Call, false, refs(edit.Scope, modules)...)
		if node != nil {
			edit.InsertLine(t.Last, node(edit.Scope, t.Var, variableOf(edit, at.from)))
		}
		return p.apply(edit, t.Source)
	}

	scope := gofile.NewScope(p.project.Path, from)
	var lines []string
	if len(modules) > 0 {
		lines = append(lines, fmt.Sprintf("t := %s(%q, ..., %s)", scope.Use("~/topology.New"), cmp.Or(p.request.Topology, "NAME"), strings.Join(refs(scope, modules), ", ")))
	}
	if node != nil {
		lines = append(lines, node(scope, "t", cmp.Or(names.Split(p.request.From).Unexported(), "NODE")))
	}
	p.noteLines(obstacle, scope, lines)
	return nil
}

// obstacle says why the topology is not edited, or returns "".
func (p *part) obstacle(at place, node, modules bool) string {
	t := at.topology
	switch {
	case p.request.Topology == "" && p.request.From == "":
		return fmt.Sprintf("To use the %s, add this to a topology, as --topology would have", p.Kind)
	case t == nil:
		return "The source doesn't show where that topology is built, so nothing there was changed. Add to it"
	case node && t.Var == "", modules && t.Call.Ellipsis.IsValid(), p.request.From != "" && (at.from == nil || at.from.Stmt == nil):
		return fmt.Sprintf("%s builds the topology in a way that upspout doesn't recognize, so it was not changed. Add to it", p.relative(t.Source))
	}
	if err := p.project.CanImport(t.Source.Package.Path(), p.target.Path, false); err != nil {
		return fmt.Sprintf("%s was not changed, since %s. Once that is mended, add to it", p.relative(t.Source), err)
	}
	return ""
}

// variableOf returns the variable that holds a node, and makes one if there is none.
func variableOf(edit *gofile.Editor, node *project.Node) string {
	if node == nil {
		return ""
	}
	var value ast.Node = node.Stmt
	if assign, ok := node.Stmt.(*ast.AssignStmt); ok {
		if name := assign.Lhs[0].(*ast.Ident).Name; name != "_" {
			return name
		}
		value = assign.Rhs[0]
	}
	words := names.Split(node.Name)
	if !token.IsIdentifier(words.With("node").Unexported()) {
		words = names.Name{"Upstream"}
	}
	name := edit.Claim(words.Unexported(), words.With("node").Unexported())
	edit.Replace(node.Stmt.Pos(), value.Pos(), name+" := ")
	return name
}

func refs(scope *gofile.Scope, modules []*project.Module) []string {
	var spelled []string
	for _, m := range modules {
		spelled = append(spelled, scope.Ref(m.Package, m.Name))
	}
	return spelled
}

// apply adds an edit to the plan.
func (p *part) apply(edit *gofile.Editor, source *gofile.Source) error {
	path := source.Tokens.Name()
	if slices.ContainsFunc(p.Files, func(f change.File) bool { return f.Path == path && f.Old != nil }) {
		return fmt.Errorf("%s holds both the module and the topology: leave out --topology, and add the module to it by hand", p.relative(source))
	}
	text, err := edit.Result()
	if err != nil {
		return fmt.Errorf("editing %s: %w", p.relative(source), err)
	}
	p.Files.Edit(path, source.Text, text)
	return nil
}

func (p *part) noteLines(why string, scope *gofile.Scope, lines []string) {
	var imports []string
	for _, spec := range scope.Added() {
		imports = append(imports, "import "+spec)
	}
	p.notef("%s:\n\n    %s", why, strings.Join(append(imports, lines...), "\n    "))
}

func (p *part) relative(source *gofile.Source) string {
	return strings.TrimPrefix(source.Tokens.Name(), p.request.WorkDir+string(filepath.Separator))
}
