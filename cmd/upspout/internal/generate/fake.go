package generate

import (
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/upspout/upspout/cmd/upspout/internal/gofile"
	"github.com/upspout/upspout/cmd/upspout/internal/names"
	"github.com/upspout/upspout/cmd/upspout/internal/project"
)

// fake stands in for an injected interface. It has a file of its own, and all tests of a package share it.
type fake struct {
	Name      string
	Var       string
	Interface types.Type
	Replaces  bool       // a module of the test provides the interface
	Saves     types.Type // the T of a method SaveAll whose values it keeps, or nil

	injection *injection
	exists    bool
}

// newFake finds the package's fake of an interface, or names a new one that is none of others.
func (p *part) newFake(i *injection, replaces bool, others []*fake) *fake {
	named := namedIn(i.Type)
	f := &fake{Var: i.Name, Interface: i.Type, Replaces: replaces, Saves: saves(i.Type), injection: i}
	declared := p.testDeclarations()
	base := names.Split(named.Name()).Exported()
	for n := 0; ; n++ {
		switch f.Name = "fake" + names.Split(named.Pkg().Name()).Exported() + base; {
		case n == 0:
			f.Name = "fake" + base
		case n > 1:
			f.Name += strconv.Itoa(n)
		}
		if slices.ContainsFunc(others, func(other *fake) bool { return other.Name == f.Name }) {
			continue
		}
		file, taken := declared[f.Name]
		if f.exists = taken && p.fakes(file, f.Name, named); f.exists && !hasField(project.Declarations(file)[f.Name], "saved") {
			f.Saves = nil
		}
		if !taken || f.exists {
			return f
		}
	}
}

// testDeclarations returns the files of the package's tests, by the names that they declare.
func (p *part) testDeclarations() map[string]*ast.File {
	declared := map[string]*ast.File{}
	for _, file := range p.target.Files(true) {
		for name := range project.Declarations(file) {
			if file.Name.Name == p.testPackage() {
				declared[name] = file
			}
		}
	}
	return declared
}

// fakes reports whether a file asserts that the type called name implements the interface, as a generated file does.
func (p *part) fakes(file *ast.File, name string, named *types.TypeName) bool {
	spelled := named.Name()
	for _, spec := range file.Imports {
		if spec.Path.Value == strconv.Quote(named.Pkg().Path()) {
			spelled = named.Pkg().Name() + "." + named.Name()
			if spec.Name != nil {
				spelled = spec.Name.Name + "." + named.Name()
			}
		}
	}
	for node := range ast.Preorder(file) {
		if spec, ok := node.(*ast.ValueSpec); ok && spec.Type != nil && len(spec.Values) == 1 {
			if types.ExprString(spec.Type) == spelled && types.ExprString(spec.Values[0]) == "(*"+name+")(nil)" {
				return true
			}
		}
	}
	return false
}

func hasField(declaration ast.Node, name string) bool {
	for node := range ast.Preorder(declaration) {
		if field, ok := node.(*ast.Field); ok && len(field.Names) == 1 && field.Names[0].Name == name {
			return true
		}
	}
	return false
}

// saves returns T if t has the method SaveAll(context.Context, []T) error, or else nil.
func saves(t types.Type) types.Type {
	object, _, _ := types.LookupFieldOrMethod(t, true, nil, "SaveAll")
	method, ok := object.(*types.Func)
	if !ok {
		return nil
	}
	params, results := method.Signature().Params(), method.Signature().Results()
	if params.Len() != 2 || results.Len() != 1 || method.Signature().Variadic() ||
		project.Key(params.At(0).Type()) != "context.Context" || project.Key(results.At(0).Type()) != "error" {
		return nil
	}
	if batch, ok := params.At(1).Type().(*types.Slice); ok {
		return batch.Elem()
	}
	return nil
}

// createFakes adds the fakes that the package lacks.
func (p *part) createFakes() (err error) {
	for _, f := range p.Fixture.Fakes {
		if f.exists {
			continue
		}
		scope := p.testScope()
		data := struct {
			*fake
			Methods []string
			Partial bool // it embeds the interface, for the methods that it can't declare
		}{fake: f}
		for method := range f.Interface.Underlying().(*types.Interface).Methods() {
			switch {
			case f.Saves != nil && method.Name() == "SaveAll":
			case method.Exported() && p.canName(method.Signature(), true) == nil:
				data.Methods = append(data.Methods, zeroMethod(scope, f.Name, method))
			default:
				data.Partial = true
			}
		}
		// The name ends in "fake", since a word such as "windows" at the end would be a build constraint.
		file := names.Split(strings.TrimPrefix(f.Name, "fake")).Lower("_") + "_fake_test.go"
		err = errors.Join(err, p.createGo(filepath.Join(p.target.Dir, file), p.testPackage(), "fake", scope, data))
	}
	return err
}

// zeroMethod declares a method that returns zero values.
func zeroMethod(scope *gofile.Scope, receiver string, method *types.Func) string {
	unnamed := func(list *types.Tuple) *types.Tuple {
		var vars []*types.Var
		for v := range list.Variables() {
			vars = append(vars, types.NewParam(0, nil, "", v.Type()))
		}
		return types.NewTuple(vars...)
	}
	s := method.Signature()
	signature := scope.Type(types.NewSignatureType(nil, nil, nil, unnamed(s.Params()), unnamed(s.Results()), s.Variadic()))
	var zeros []string
	for result := range s.Results().Variables() {
		zeros = append(zeros, zero(scope, result.Type()))
	}
	body := ""
	if len(zeros) > 0 {
		body = "\nreturn " + strings.Join(zeros, ", ") + "\n"
	}
	return fmt.Sprintf("func (*%s) %s%s {%s}", receiver, method.Name(), strings.TrimPrefix(signature, "func"), body)
}
