package project

import (
	"go/ast"
	"go/constant"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/upspout/upspout/cmd/upspout/internal/framework"
	"github.com/upspout/upspout/cmd/upspout/internal/gofile"
)

// Topology is a call of topology.New, and the statements after it that add nodes.
type Topology struct {
	Name    string // "" unless it is a constant
	Modules []*Module
	Nodes   []*Node
	Whole   bool // Nodes lists them all

	Source *gofile.Source
	Call   *ast.CallExpr
	Var    string   // holds the topology; "" if the call is not a plain assignment
	Last   ast.Stmt // a new node can follow it
}

// Node is a spout, bolt, sink or job of a topology.
type Node struct {
	Name  string
	Emits types.Type // nil for a sink or a job
	Stmt  ast.Stmt   // adds the node and does nothing else, or is nil; an assignment's variable keeps holding the node
}

// Topologies returns the project's topologies, and whether there can be none that it has missed or can't name.
func (g *Program) Topologies() (found []*Topology, whole bool) {
	whole = true
	for _, importPath := range slices.Sorted(maps.Keys(g.project.packages)) {
		if !g.project.packages[importPath].topologies {
			continue
		}
		c := g.check(importPath)
		whole = whole && c.whole
		for _, source := range c.files {
			ast.PreorderStack(source.Syntax, nil, func(n ast.Node, stack []ast.Node) bool {
				if call, ok := n.(*ast.CallExpr); ok && len(call.Args) > 0 && callee(source.Info, call) == topologyPath+".New" {
					t := &Topology{Name: text(source.Info, call.Args[0]), Modules: g.modulesIn(source.Info, call.Args[1:]), Source: source, Call: call}
					t.readBlock(stack)
					found, whole = append(found, t), whole && t.Name != ""
				}
				return true
			})
		}
	}
	return found, whole && len(found) > 0
}

// readBlock reads the statements from the one that calls topology.New to the end of its block.
func (t *Topology) readBlock(stack []ast.Node) {
	for i, n := range slices.Backward(stack) {
		block, ok := n.(*ast.BlockStmt)
		if !ok {
			continue
		}
		stmt, _ := stack[i+1].(ast.Stmt)
		target, call := plain(stmt)
		if call != t.Call || target == nil || target.Name == "_" {
			return
		}
		t.Var, t.Last, t.Whole = target.Name, stmt, true
		for _, next := range block.List[slices.Index(block.List, stmt)+1:] {
			if !t.readStmt(next, t.Source.Info.ObjectOf(target)) {
				t.Whole = false
				break
			}
		}
		return
	}
}

// readStmt notes the nodes that stmt adds. It reports false if stmt gives the topology's variable another value.
func (t *Topology) readStmt(stmt ast.Stmt, variable types.Object) bool {
	info := t.Source.Info
	isVariable := func(e ast.Expr) bool {
		id, ok := e.(*ast.Ident)
		return ok && info.ObjectOf(id) == variable
	}
	_, root := plain(stmt)
	for n := range ast.Preorder(stmt) {
		switch n := n.(type) {
		case *ast.AssignStmt:
			if slices.ContainsFunc(n.Lhs, isVariable) {
				return false
			}
			t.forget(n.Lhs)
		case *ast.CallExpr:
			if !slices.ContainsFunc(n.Args, isVariable) {
				continue
			}
			node := readNode(info, n)
			if node == nil {
				t.Whole = t.Whole && strings.HasPrefix(callee(info, n), framework.Path+"/")
				continue
			}
			if n == root {
				node.Stmt, t.Last = stmt, stmt
			}
			t.Nodes, t.Whole = append(t.Nodes, node), t.Whole && node.Name != ""
		}
	}
	return true
}

// forget drops the statements of the nodes whose variables get another value.
func (t *Topology) forget(assigned []ast.Expr) {
	for _, node := range t.Nodes {
		target, _ := plain(node.Stmt)
		for _, expr := range assigned {
			if id, ok := expr.(*ast.Ident); ok && target != nil && id.Name != "_" && t.Source.Info.ObjectOf(id) == t.Source.Info.ObjectOf(target) {
				node.Stmt = nil
			}
		}
	}
}

// plain takes apart `f().A().B()` or `target := f().A().B()`, where A and B are methods, and returns the call of f.
func plain(stmt ast.Stmt) (target *ast.Ident, call *ast.CallExpr) {
	switch stmt := stmt.(type) {
	case *ast.ExprStmt:
		call, _ = stmt.X.(*ast.CallExpr)
	case *ast.AssignStmt:
		if target, _ = stmt.Lhs[0].(*ast.Ident); target != nil && len(stmt.Lhs) == 1 {
			call, _ = stmt.Rhs[0].(*ast.CallExpr)
		}
	}
	for call != nil {
		method, _ := call.Fun.(*ast.SelectorExpr)
		if method == nil {
			break
		}
		receiver, ok := method.X.(*ast.CallExpr)
		if !ok {
			break
		}
		call = receiver
	}
	return target, call
}

// readNode returns the node that a call adds, or nil.
func readNode(info *types.Info, call *ast.CallExpr) *Node {
	node := new(Node)
	if len(call.Args) > 1 {
		node.Name = text(info, call.Args[1])
	}
	if strings.HasPrefix(callee(info, call), framework.Path+"/components/jobs.Add") {
		return node
	}
	pointer, ok := info.TypeOf(call).(*types.Pointer)
	if !ok {
		return nil
	}
	named, ok := pointer.Elem().(*types.Named)
	if !ok || named.TypeArgs().Len() == 0 || named.Obj().Pkg().Path() != topologyPath {
		return nil
	}
	if named.Obj().Name() != "SinkNode" {
		node.Emits = named.TypeArgs().At(named.TypeArgs().Len() - 1)
	}
	return node
}

// text returns the value of a constant string, or "".
func text(info *types.Info, expr ast.Expr) string {
	if value := info.Types[expr].Value; value != nil && value.Kind() == constant.String {
		return constant.StringVal(value)
	}
	return ""
}
