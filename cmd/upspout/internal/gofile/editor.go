package gofile

import (
	"bytes"
	"cmp"
	"errors"
	"go/ast"
	"go/format"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Source is a file that has been parsed and type-checked.
type Source struct {
	Text    []byte
	Tokens  *token.File
	Syntax  *ast.File
	Package *types.Package
	Info    *types.Info
}

// Editor adds text to a file. It works on bytes and not on the tree, so that comments stay where they are.
type Editor struct {
	*Scope
	source  *Source
	splices []splice
}

type splice struct {
	from, to int
	text     string
}

// Edit returns an editor for a file of the module. New imports and variables avoid each name that the file declares.
func Edit(module string, source *Source) *Editor {
	e := &Editor{Scope: NewScope(module, source.Package.Path(), source.Package.Scope().Names()...), source: source}
	declared := map[string]bool{}
	ast.Inspect(source.Syntax, func(n ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok {
			if v, ok := source.Info.Defs[id].(*types.Var); ok && !v.IsField() {
				declared[id.Name], e.taken[id.Name] = true, true
			}
		}
		return true
	})
	for _, spec := range source.Syntax.Imports {
		if name := source.Info.PkgNameOf(spec); name != nil && name.Name() != "_" && name.Name() != "." {
			e.taken[name.Name()] = true
			if !declared[name.Name()] { // one that a variable may shadow is imported again, under another name
				e.imports[name.Imported().Path()] = name.Name()
			}
		}
	}
	return e
}

// Replace puts text in the place of the source between two positions.
func (e *Editor) Replace(from, to token.Pos, text string) {
	e.splices = append(e.splices, splice{e.source.Tokens.Offset(from), e.source.Tokens.Offset(to), text})
}

// Insert puts text at a position.
func (e *Editor) Insert(at token.Pos, text string) { e.Replace(at, at, text) }

// InsertLine puts a line after a node, and after the comment that ends the node's last line.
func (e *Editor) InsertLine(after ast.Node, line string) {
	at := after.End()
	rest, _, _ := bytes.Cut(e.source.Text[e.source.Tokens.Offset(at):], []byte("\n"))
	if bytes.HasPrefix(bytes.TrimSpace(rest), []byte("//")) {
		at += token.Pos(len(rest))
	}
	e.Insert(at, "\n"+line)
}

// AppendArgs adds arguments to a call that has some. They get a line each if ownLines is set, or the call is so laid out.
func (e *Editor) AppendArgs(call *ast.CallExpr, ownLines bool, args ...string) {
	last := call.Args[len(call.Args)-1].End()
	switch {
	case len(args) == 0:
	case e.source.Tokens.Line(last) < e.source.Tokens.Line(call.Rparen):
		e.Insert(call.Rparen, strings.Join(args, ",\n")+",\n")
	case ownLines:
		e.Insert(last, ",\n"+strings.Join(args, ",\n")+",\n")
	default:
		e.Insert(last, ", "+strings.Join(args, ", "))
	}
}

// Result returns the edited file, formatted, with the imports that the edits need.
func (e *Editor) Result() ([]byte, error) {
	if len(e.splices) == 0 {
		return e.source.Text, nil
	}
	if err := e.insertImports(); err != nil {
		return nil, err
	}
	slices.SortStableFunc(e.splices, func(a, b splice) int { return cmp.Compare(a.from, b.from) })
	var text []byte
	done := 0
	for _, s := range e.splices {
		text = append(append(text, e.source.Text[done:s.from]...), s.text...)
		done = s.to
	}
	return format.Source(append(text, e.source.Text[done:]...))
}

// insertImports puts each new import with those of its group, or in a new block where its group belongs.
func (e *Editor) insertImports() error {
	if len(e.added) == 0 {
		return nil
	}
	var decl *ast.GenDecl
	for _, d := range e.source.Syntax.Decls {
		if d, ok := d.(*ast.GenDecl); ok && d.Tok == token.IMPORT && len(d.Specs) > 0 {
			decl = d
		}
	}
	if decl == nil {
		return errors.New("the file has no imports")
	}
	first := decl.Specs[0]
	start := decl.Lparen + 1
	if !decl.Lparen.IsValid() {
		start = first.Pos()
		e.Insert(start, "(")
	}
	blocks := e.blocks()
	for _, group := range slices.Sorted(maps.Keys(blocks)) {
		var after ast.Spec
		gap := "\n"
		for _, spec := range decl.Specs {
			pkg, _ := strconv.Unquote(spec.(*ast.ImportSpec).Path.Value) // the parser has checked it
			if e.group(pkg) == group {
				after, gap = spec, ""
			} else if e.group(pkg) < group && gap != "" {
				after = spec
			}
		}
		if after == nil {
			e.Insert(start, "\n"+blocks[group]+"\n")
		} else {
			e.InsertLine(after, gap+strings.TrimSuffix(blocks[group], "\n"))
		}
	}
	if !decl.Lparen.IsValid() {
		e.Insert(start, "\n")
		e.InsertLine(first, ")")
	}
	return nil
}
