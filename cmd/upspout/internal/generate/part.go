package generate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/upspout/upspout/cmd/upspout/internal/framework"
	"github.com/upspout/upspout/cmd/upspout/internal/gofile"
	"github.com/upspout/upspout/cmd/upspout/internal/names"
	"github.com/upspout/upspout/cmd/upspout/internal/project"
)

// Where parts go by default. No package of the framework has one of these names, so that nothing needs an alias.
const (
	componentsDir   = "components"
	servicesDir     = "domain"
	repositoriesDir = "store"
	jobsDir         = "batch"
)

// Request describes a part as the user did. Each kind reads the fields that have a meaning for it.
type Request struct {
	WorkDir string // absolute
	Name    string
	Package string // a directory

	In, Out string   // of a job, its items and their results
	Inject  []string // each a list with commas

	Topology, From string

	Fields []string // each a list with commas
	Table  string

	Kind, Cron string
}

// part is what all kinds of parts have in common. Its exported members are for templates.
type part struct {
	Plan
	Name        names.Name // without the kind
	Kind        string
	Type        string
	Package     *types.Package
	In, Out     types.Type // or nil
	Injections  []*injection
	Fixture     fixture
	Registered  bool // a module of the fixture provides the part
	Constructor string

	request Request
	home    string // its default directory
	project *project.Project
	program *project.Program
	target  *project.Package
}

// newPart resolves a request. The new code imports the framework's packages in uses, given as their directories.
func newPart(ctx context.Context, r Request, kind, home string, uses ...string) (*part, error) {
	name, err := names.ParsePart(r.Name, kind)
	if err != nil {
		return nil, err
	}
	p := &part{Name: name, Type: name.With(kind).Exported(), request: r, Kind: kind, home: home}
	p.Constructor = "New" + p.Type
	if p.project, err = project.Open(ctx, r.WorkDir); err != nil {
		return nil, err
	}

	inFlag, outFlag := "--in", "--out"
	if home == jobsDir {
		inFlag, outFlag = "--item", "--result"
	}
	in, badIn := p.project.Find(r.In)
	out, badOut := p.project.Find(r.Out)
	faults := []error{flagged(inFlag, badIn), flagged(outFlag, badOut)}
	var injected []project.Expr
	query := project.Query{Topologies: r.Topology != "" || r.From != ""}
	for _, typed := range splitLists(r.Inject) {
		expr, err := p.project.Find(typed, "Service", "Repository")
		injected, faults = append(injected, expr), append(faults, flagged("--inject", err))
		query.Provided = append(query.Provided, expr.Packages()...)
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	query.Packages = slices.Concat(in.Packages(), out.Packages(), query.Provided)
	if err := p.chooseTarget(query.Packages); err != nil {
		return nil, err
	}
	if p.target.Name != "" && (home == servicesDir || home == repositoriesDir) { // its module is to be edited
		query.Packages = append(query.Packages, p.target.Path)
	}
	for _, dir := range uses {
		query.Imported = append(query.Imported, framework.Path+"/"+dir)
	}
	if p.program, err = p.project.Load(ctx, query); err != nil {
		return nil, err
	}
	p.Files = p.program.Requirements
	if slices.ContainsFunc(query.Imported, func(path string) bool { return p.project.Package(path) == nil }) {
		p.notef("The %s needs packages that are not vendored: run `go mod vendor` again.", kind)
	}

	if r.In != "" {
		p.In, badIn = p.tuple(in)
	}
	if r.Out != "" {
		p.Out, badOut = p.tuple(out)
	}
	faults = []error{flagged(inFlag, badIn), flagged(outFlag, badOut), p.declares(p.Type, p.Constructor)}
	for _, expr := range injected {
		faults = append(faults, flagged("--inject", p.inject(expr)))
	}
	return p, errors.Join(faults...)
}

func flagged(flag string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", flag, err)
}

// chooseTarget settles the part's package. No other package could use a type of a program, so a part joins that.
func (p *part) chooseTarget(mentioned []string) (err error) {
	dir := filepath.Join(p.project.Dir, p.home)
	for _, path := range mentioned {
		if pkg := p.project.Package(path); pkg != nil && pkg.Name == "main" {
			dir = pkg.Dir
		}
	}
	if p.request.Package != "" {
		if dir = filepath.Clean(p.request.Package); !filepath.IsAbs(dir) {
			dir = filepath.Join(p.request.WorkDir, dir)
		}
	}
	return flagged("--package", p.moveTo(dir))
}

func (p *part) moveTo(dir string) (err error) {
	if p.target, err = p.project.PackageIn(dir); err != nil {
		return err
	}
	name := cmp.Or(p.target.Name, names.Split(filepath.Base(dir)).Lower(""))
	if p.target.Name == "" && (!token.IsIdentifier(name) || name == "main" || module.CheckImportPath(p.target.Path) != nil) {
		return fmt.Errorf("%q can't name a Go package", filepath.Base(dir))
	}
	p.Package = types.NewPackage(p.target.Path, name)
	return nil
}

// tuple returns a type that can flow through a stream.
func (p *part) tuple(expr project.Expr) (types.Type, error) {
	t, err := p.program.Eval(expr)
	if err != nil {
		return nil, err
	}
	switch t.Underlying().(type) {
	case *types.Chan, *types.Signature:
		return nil, fmt.Errorf("%s is not data, so it can't be a tuple", project.Show(t))
	}
	return t, p.canName(t, false)
}

// canName says why the part's code, or its test, can't spell t.
func (p *part) canName(t types.Type, inTest bool) (err error) {
	inTest = inTest && p.externalTests()
	types.TypeString(t, func(pkg *types.Package) string {
		err = cmp.Or(err, p.project.CanImport(p.target.Path, pkg.Path(), inTest))
		return ""
	})
	if err != nil {
		return fmt.Errorf("%w: choose another place for the %s with --package DIR", err, p.Kind)
	}
	if hidden := unexportedIn(t); hidden != nil && (hidden.Pkg().Path() != p.target.Path || p.externalTests()) {
		return fmt.Errorf("%s.%s is not exported", hidden.Pkg().Name(), hidden.Name())
	}
	return nil
}

// declares refuses names that the part's package has already.
func (p *part) declares(identifiers ...string) error {
	for _, name := range identifiers {
		if slices.Contains(p.target.Declared, name) {
			return fmt.Errorf("%s.%s exists, and upspout never overwrites anything: choose another name", p.Package.Name(), name)
		}
	}
	return nil
}

// locals are the names that templates give to variables.
var locals = []string{"b", "s", "j", "r", "t", "ctx", "in", "out", "got", "want", "err", "run", "spec", "job", "item", "results"}

func (p *part) scope() *gofile.Scope {
	return gofile.NewScope(p.project.Path, p.target.Path, slices.Concat(locals, p.target.Declared)...)
}

// externalTests reports whether tests go in a package of their own, which may import modules that import the part's.
func (p *part) externalTests() bool { return p.Package.Name() != "main" }

func (p *part) testPackage() string {
	if p.externalTests() {
		return p.Package.Name() + "_test"
	}
	return p.Package.Name()
}

func (p *part) testScope() *gofile.Scope {
	reserved := slices.Clone(locals)
	for _, f := range p.Fixture.Fakes {
		reserved = append(reserved, f.Var)
	}
	for name := range p.testDeclarations() {
		reserved = append(reserved, name)
	}
	if p.externalTests() {
		return gofile.NewScope(p.project.Path, "", reserved...)
	}
	return gofile.NewScope(p.project.Path, p.target.Path, append(reserved, p.target.Declared...)...)
}

// create adds the part's file and its test, from the template of that name.
func (p *part) create(template string, data any) error {
	if _, taken := p.testDeclarations()["Test"+p.Type]; taken {
		return fmt.Errorf("the test Test%s exists, and upspout never overwrites anything: choose another name", p.Type)
	}
	if p.target.Name == "" {
		p.createDoc(p.target.Dir, p.Package.Name(), p.home)
	}
	base := filepath.Join(p.target.Dir, p.Name.With(p.Kind).Lower("_"))
	err := errors.Join(
		p.createGo(base+".go", p.Package.Name(), template, p.scope(), data),
		p.createGo(base+"_test.go", p.testPackage(), template+"-test", p.testScope(), data),
	)
	return errors.Join(err, p.createFakes())
}

// splitLists splits at the commas that are outside brackets, and drops empty items.
func splitLists(lists []string) []string {
	var items []string
	for _, list := range lists {
		depth, start := 0, 0
		for i, r := range list + "," {
			switch {
			case r == '[':
				depth++
			case r == ']':
				depth--
			case r == ',' && (depth == 0 || i == len(list)):
				if item := strings.TrimSpace(list[start:i]); item != "" {
					items = append(items, item)
				}
				start = i + 1
			}
		}
	}
	return items
}
