// Asks go/types where each call leads: go run judge_golang.go FAMILY_FOLDER
package main

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strings"
)

const owner = "github.com/spf13/"

var positions = token.NewFileSet()
var standard = importer.ForCompiler(positions, "source", nil)

type family map[string]*types.Package

func (checked family) Import(path string) (*types.Package, error) {
	if !strings.HasPrefix(path, owner) {
		return standard.Import(path)
	}
	if checked[path] != nil {
		return checked[path], nil
	}
	listed, err := build.ImportDir(filepath.Join(os.Args[1], strings.TrimPrefix(path, owner)), 0)
	if err != nil {
		return nil, err
	}
	var files []*ast.File
	for _, name := range append(listed.GoFiles, listed.TestGoFiles...) {
		file, _ := parser.ParseFile(positions, filepath.Join(listed.Dir, name), nil, 0)
		files = append(files, file)
	}
	info := types.Info{Uses: map[*ast.Ident]types.Object{}}
	config := types.Config{Importer: checked, Error: func(error) {}}
	checked[path], _ = config.Check(path, positions, files, &info)
	for _, file := range files {
		ast.Inspect(file, func(node ast.Node) bool {
			if call, isCall := node.(*ast.CallExpr); isCall {
				name, _ := call.Fun.(*ast.Ident)
				if member, isMember := call.Fun.(*ast.SelectorExpr); isMember {
					name = member.Sel
				}
				if target, isFunction := info.Uses[name].(*types.Func); isFunction {
					from, to := positions.Position(name.Pos()), positions.Position(target.Pos())
					fmt.Printf("%s\t%d\t%s\t%s\t%d\n", from.Filename, from.Line, to.Filename, target.Name(), to.Line)
				}
			}
			return true
		})
	}
	return checked[path], nil
}

func main() {
	build.Default.CgoEnabled = false
	checked := family{}
	checked.Import(owner + "cobra")
	checked.Import(owner + "cobra/doc")
}
