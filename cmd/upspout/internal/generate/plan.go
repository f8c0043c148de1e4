package generate

import (
	"embed"
	"fmt"
	"go/types"
	"strconv"
	"strings"
	"text/template"

	"github.com/upspout/upspout/cmd/upspout/internal/change"
	"github.com/upspout/upspout/cmd/upspout/internal/gofile"
)

//go:embed templates
var templates embed.FS

// Plan is what a command would do.
type Plan struct {
	Files change.Set
	Notes []string // what is left for the user to do
}

func (p *Plan) notef(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// render fills in a template. Go code is spelled through scope, which thereby learns what the file imports.
func render(name string, scope *gofile.Scope, data any) (string, error) {
	functions := template.FuncMap{
		"use":     scope.Use,
		"ref":     scope.Ref,
		"type":    scope.Type,
		"sample":  func(t types.Type) string { return sample(scope, t) },
		"samples": func(t types.Type) string { return sliceOf(scope, t, sample(scope, t)) },
		"convert": func(in, out types.Type) string { return convert(scope, in, out) },
		"converted": func(in, out types.Type) string {
			return sliceOf(scope, out, convertedSample(scope, in, out))
		},
		"blank": func(t types.Type) string { return blank(scope, t) },
		"quote": strconv.Quote,
	}
	parsed, err := template.New(name+".tmpl").Funcs(functions).ParseFS(templates, "templates/shared.tmpl", "templates/"+name+".tmpl")
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = parsed.Execute(&text, data)
	return text.String(), err
}

// createText adds a file that is its template's text and no more.
func (p *Plan) createText(path, name string, data any) error {
	text, err := render(name, nil, data)
	p.Files.Create(path, []byte(text))
	return err
}

// createGo adds a Go file whose template holds its declarations.
func (p *Plan) createGo(path, pkg, name string, scope *gofile.Scope, data any) error {
	declarations, err := render(name, scope, data)
	if err != nil {
		return err
	}
	content, err := scope.File(pkg, declarations)
	if err != nil {
		return fmt.Errorf("generating %s: %w", path, err)
	}
	p.Files.Create(path, content)
	return nil
}
