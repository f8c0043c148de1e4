package generate

import (
	"go/types"
	"slices"
	"strings"

	"github.com/upspout/upspout/cmd/upspout/internal/gofile"
	"github.com/upspout/upspout/cmd/upspout/internal/project"
)

// sampleFields is how many fields of a struct a sample sets.
const sampleFields = 4

// zero spells the zero value of t.
func zero(scope *gofile.Scope, t types.Type) string {
	switch under := t.Underlying().(type) {
	case *types.Struct, *types.Array:
		return scope.Type(t) + "{}"
	case *types.Basic:
		return constant(under, `""`, "0", "false")
	}
	return "nil"
}

// blank spells an empty value whose type is t wherever it stands.
func blank(scope *gofile.Scope, t types.Type) string {
	if pointer, ok := t.(*types.Pointer); ok {
		return "new(" + scope.Type(pointer.Elem()) + ")"
	}
	if structOf(t) != nil {
		return zero(scope, t)
	}
	return "*new(" + scope.Type(t) + ")"
}

func constant(t *types.Basic, text, number, truth string) string {
	switch {
	case t.Info()&types.IsString != 0:
		return text
	case t.Info()&types.IsNumeric != 0:
		return number
	case t.Info()&types.IsBoolean != 0:
		return truth
	}
	return "nil"
}

// sample spells a value of t for a test.
func sample(scope *gofile.Scope, t types.Type) string {
	if basic, ok := t.Underlying().(*types.Basic); ok {
		return constant(basic, `"example"`, "1", "true")
	}
	return literal(scope, t, func(field *types.Var) string {
		if slices.Contains(sampled(t), field) {
			return sample(scope, field.Type())
		}
		return ""
	})
}

// sampled returns the fields that a sample of t sets.
func sampled(t types.Type) []*types.Var {
	fields := slices.DeleteFunc(fieldsOf(t), func(field *types.Var) bool {
		_, basic := field.Type().Underlying().(*types.Basic)
		return !basic
	})
	return fields[:min(len(fields), sampleFields)]
}

// structOf returns t if it is a struct, or what it points to if that is one, or nil.
func structOf(t types.Type) types.Type {
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if _, ok := t.Underlying().(*types.Struct); ok {
		return t
	}
	return nil
}

// fieldsOf returns the exported fields of a struct, or of a pointer to one.
func fieldsOf(t types.Type) []*types.Var {
	if t = structOf(t); t == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Collect(t.Underlying().(*types.Struct).Fields()), func(field *types.Var) bool { return !field.Exported() })
}

// literal spells a struct, or a pointer to one, with the fields for which value has a text. For other types it spells zero.
func literal(scope *gofile.Scope, t types.Type, value func(*types.Var) string) string {
	target := structOf(t)
	if target == nil {
		return zero(scope, t)
	}
	var fields []string
	for _, field := range fieldsOf(t) {
		if text := value(field); text != "" {
			fields = append(fields, field.Name()+": "+text)
		}
	}
	body := strings.Join(fields, ", ")
	if len(fields) > sampleFields {
		body = "\n" + strings.Join(fields, ",\n") + ",\n"
	}
	if target != t {
		return "&" + scope.Type(target) + "{" + body + "}"
	}
	return scope.Type(target) + "{" + body + "}"
}

// sliceOf spells a slice of one element, whose type it leaves out where Go allows.
func sliceOf(scope *gofile.Scope, t types.Type, element string) string {
	name := scope.Type(t)
	if fields, ok := strings.CutPrefix(strings.TrimPrefix(element, "&"), strings.TrimPrefix(name, "*")+"{"); ok {
		element = "{" + fields
	}
	return "[]" + name + "{" + element + "}"
}

// convert spells what a new bolt makes of the variable "in": itself, its text, or a struct of the fields that both have.
func convert(scope *gofile.Scope, in, out types.Type) string {
	switch project.Key(out) {
	case project.Key(in):
		return "in"
	case "string":
		return scope.Use("fmt.Sprint") + "(in)"
	}
	return literal(scope, out, func(field *types.Var) string {
		if hasLike(fieldsOf(in), field) {
			return "in." + field.Name()
		}
		return ""
	})
}

// convertedSample spells the result of [convert] for the sample of in, which the test holds as in[0].
func convertedSample(scope *gofile.Scope, in, out types.Type) string {
	switch project.Key(out) {
	case project.Key(in):
		return sample(scope, in)
	case "string":
		return scope.Use("fmt.Sprint") + "(in[0])"
	}
	return literal(scope, out, func(field *types.Var) string {
		if hasLike(sampled(in), field) {
			return sample(scope, field.Type())
		}
		return ""
	})
}

func hasLike(fields []*types.Var, like *types.Var) bool {
	return slices.ContainsFunc(fields, func(field *types.Var) bool {
		return field.Name() == like.Name() && project.Key(field.Type()) == project.Key(like.Type())
	})
}

// unexportedIn returns the first unexported type that spelling t would name, or nil.
func unexportedIn(t types.Type) *types.TypeName {
	var parts []types.Type
	switch t := t.(type) {
	case interface {
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	}:
		if t.Obj().Pkg() != nil && !t.Obj().Exported() {
			return t.Obj()
		}
		parts = slices.Collect(t.TypeArgs().Types())
	case *types.Map:
		parts = []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		parts = []types.Type{t.Elem()}
	case *types.Signature:
		parts = []types.Type{t.Params(), t.Results()}
	case *types.Tuple:
		for v := range t.Variables() {
			parts = append(parts, v.Type())
		}
	}
	for _, part := range parts {
		if hidden := unexportedIn(part); hidden != nil {
			return hidden
		}
	}
	return nil
}
