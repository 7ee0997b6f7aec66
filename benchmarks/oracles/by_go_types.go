// Prints what Go's type checker takes each call under a folder of the standard library to be:
// see benchmarks/calls.py.
package main

import (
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
	"strings"
)

func main() {
	build.Default.CgoEnabled = false
	root := filepath.Join(build.Default.GOROOT, "src", os.Args[1]) + "/"
	positions := token.NewFileSet()
	config := types.Config{Importer: importer.ForCompiler(positions, "source", nil)}
	out := json.NewEncoder(os.Stdout)
	filepath.WalkDir(root, func(folder string, entry fs.DirEntry, _ error) error {
		if entry.Name() == "testdata" {
			return fs.SkipDir
		}
		listed, err := build.ImportDir(folder, 0)
		if err != nil {
			return nil
		}
		var files []*ast.File
		for _, name := range listed.GoFiles {
			file, _ := parser.ParseFile(positions, filepath.Join(folder, name), nil, 0)
			files = append(files, file)
		}
		info := types.Info{Uses: map[*ast.Ident]types.Object{}}
		if _, err := config.Check(listed.ImportPath, positions, files, &info); err != nil {
			panic(err)
		}
		for _, file := range files {
			ast.Inspect(file, func(node ast.Node) bool {
				if name := called(node); name != nil {
					inside := [][]any{}
					if used := info.Uses[name]; used != nil {
						to := positions.PositionFor(used.Pos(), false)
						if path, ok := strings.CutPrefix(to.Filename, root); ok {
							inside = append(inside, []any{path, to.Line, used.Name()})
						}
					}
					at := positions.PositionFor(name.Pos(), false)
					out.Encode([]any{strings.TrimPrefix(at.Filename, root), at.Line, at.Column, inside})
				}
				return true
			})
		}
		return nil
	})
}

func called(node ast.Node) *ast.Ident {
	if call, ok := node.(*ast.CallExpr); ok {
		switch function := call.Fun.(type) {
		case *ast.Ident:
			return function
		case *ast.SelectorExpr:
			return function.Sel
		}
	}
	return nil
}
