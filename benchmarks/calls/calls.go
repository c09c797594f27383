// Prints a row (see rows.py) for each call in the module in the current folder, from go/types.
package main

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

var positions = token.NewFileSet()
var imports = importer.ForCompiler(positions, "source", nil)
var root, _ = os.Getwd()

func place(at token.Pos) string {
	position := positions.PositionFor(at, false)
	if path, inside := strings.CutPrefix(position.Filename, root+"/"); inside {
		return fmt.Sprint(path, "\t", position.Line)
	}
	return "-\t0"
}

func calledName(callee ast.Expr, info *types.Info) *ast.Ident {
	switch callee := ast.Unparen(callee).(type) {
	case *ast.Ident:
		return callee
	case *ast.SelectorExpr:
		return callee.Sel
	case *ast.IndexListExpr:
		return calledName(callee.X, info)
	case *ast.IndexExpr:
		if info.Types[callee.Index].IsType() {
			return calledName(callee.X, info)
		}
	}
	return nil
}

func target(called types.Object) string {
	if called == nil {
		return "?\t0"
	}
	if _, isFunction := called.(*types.Func); isFunction || called.Pkg() != nil && called.Parent() == called.Pkg().Scope() {
		return place(called.Pos())
	}
	return "-\t0"
}

func printCalls(folder string, names []string) {
	var files []*ast.File
	for _, name := range names {
		file, _ := parser.ParseFile(positions, filepath.Join(folder, name), nil, parser.SkipObjectResolution)
		files = append(files, file)
	}
	info := &types.Info{Uses: map[*ast.Ident]types.Object{}, Types: map[ast.Expr]types.TypeAndValue{}}
	config := types.Config{Importer: imports, Error: func(err error) { fmt.Fprintln(os.Stderr, err) }}
	config.Check(folder, positions, files, info)
	for _, file := range files {
		for node := range ast.Preorder(file) {
			if call, isCall := node.(*ast.CallExpr); isCall && !info.Types[call.Fun].IsType() {
				if name := calledName(call.Fun, info); name != nil {
					fmt.Printf("%s\t%s\t%s\n", place(name.Pos()), name.Name, target(info.Uses[name]))
				}
			}
		}
	}
}

func main() {
	build.Default.CgoEnabled = false
	filepath.WalkDir(root, func(folder string, entry fs.DirEntry, _ error) error {
		if listed, err := build.ImportDir(folder, 0); entry.IsDir() && err == nil {
			printCalls(folder, append(listed.GoFiles, listed.TestGoFiles...))
			printCalls(folder, listed.XTestGoFiles)
		}
		return nil
	})
}
