// Type-checks the module in the current folder once for each line of standard input, and prints the errors as JSON.
// It runs go/types, as `go vet` does, but goes on into the packages that import a broken one.
package main

import (
	"bufio"
	"encoding/json"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var positions = token.NewFileSet()
var library = importer.ForCompiler(positions, "source", nil)

type module struct {
	name    string
	checked map[string]*types.Package
	errors  map[[3]any]bool
}

func (m *module) Import(path string) (*types.Package, error) {
	if path != m.name && !strings.HasPrefix(path, m.name+"/") {
		if strings.Contains(strings.Split(path, "/")[0], ".") {
			return nil, fs.ErrNotExist
		}
		return library.Import(path)
	}
	if m.checked[path] == nil {
		listed, err := build.ImportDir("."+path[len(m.name):], 0)
		if err != nil {
			return nil, err
		}
		m.checked[path] = m.check(path, listed.Dir, listed.GoFiles)
	}
	return m.checked[path], nil
}

func (m *module) check(path, folder string, names []string) *types.Package {
	var files []*ast.File
	for _, name := range names {
		file, _ := parser.ParseFile(positions, filepath.Join(folder, name), nil, parser.SkipObjectResolution)
		files = append(files, file)
	}
	config := types.Config{Importer: m, Error: func(err error) {
		// An unused import or variable is no consumer of anything.
		if e := err.(types.Error); !strings.Contains(e.Msg, "and not used") {
			at := positions.Position(e.Pos)
			m.errors[[3]any{at.Filename, at.Line, e.Msg}] = true
		}
	}}
	checked, _ := config.Check(path, positions, files, nil)
	return checked
}

func main() {
	build.Default.CgoEnabled = false
	manifest, _ := os.ReadFile("go.mod")
	name := string(regexp.MustCompile(`module (\S+)`).FindSubmatch(manifest)[1])
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		m := module{name, map[string]*types.Package{}, map[[3]any]bool{}}
		filepath.WalkDir(".", func(folder string, entry fs.DirEntry, _ error) error {
			if entry.Name() == ".git" {
				return fs.SkipDir
			}
			if listed, err := build.ImportDir(folder, 0); entry.IsDir() && err == nil {
				path := filepath.Join(name, folder)
				m.Import(path)
				if len(listed.TestGoFiles) > 0 {
					m.check(path, folder, append(listed.GoFiles, listed.TestGoFiles...))
				}
				m.check(path+"_test", folder, listed.XTestGoFiles)
			}
			return nil
		})
		found := [][3]any{}
		for each := range m.errors {
			found = append(found, each)
		}
		json.NewEncoder(os.Stdout).Encode(found)
	}
}
