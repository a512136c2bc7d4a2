package frazil_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/frazil-dev/frazil/"

// layers lists the packages from the bottom up, each with those under its folder.
var layers = []string{
	"types vec internal/diag internal/option internal/storage internal/memory internal/value internal/javatls",
	"internal/sql internal/fn internal/javatime internal/javaregex internal/jsonpath internal/key internal/state internal/parquet internal/format",
	"internal/expr internal/aggregate internal/lake",
	"connector internal/op",
	"internal/plan internal/checkpoint internal/result",
	"internal/engine",
	"internal/compile internal/session",
	"cli internal/shell internal/demo",
	"cmd bench conformance interop",
}

func layerOf(t *testing.T, path string) int {
	layer := slices.IndexFunc(layers, func(packages string) bool {
		return slices.ContainsFunc(strings.Fields(packages), func(name string) bool { return strings.HasPrefix(path+"/", name+"/") })
	})
	if layer < 0 {
		t.Errorf("%s is in no layer", path)
	}
	return layer
}

func TestImportsFlowOneWay(t *testing.T) {
	checked := 0
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			name, _ := strconv.Unquote(spec.Path.Value)
			if imported, ours := strings.CutPrefix(name, module); ours {
				if checked++; layerOf(t, imported) > layerOf(t, filepath.ToSlash(filepath.Dir(path))) {
					t.Errorf("%s imports %s, from a layer above it", path, imported)
				}
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports: %v", checked, err)
	}
}
