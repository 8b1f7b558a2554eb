package emit_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract/gen/internal/golang"
)

// An import for x-go-type is named in lower case, so nothing else in lower case may have its name.
func TestGeneratedCodeDeclaresOnlyReservedNames(t *testing.T) {
	_, files := generate(t, parse(t, `{"type":"object","required":["id"],"x-key":["id"],"properties":{
		"id":{"type":"string","format":"uuid","x-go-type":"time.Month"},"owner":{"type":"array","items":{"type":"string","x-tenant":true}},
		"any":{"properties":{"at":{"type":"string","format":"date-time"}}},"name":{"type":"string","pattern":"(?=a)"},
		"table":{"type":"object","additionalProperties":{"type":"array","items":{"type":"object","additionalProperties":{"enum":["a"]}}}}}}`))
	common, err := filepath.Glob("../../../examples/catalog/events/common/*.go")
	require.NoError(t, err)
	require.NotEmpty(t, common)

	fileSet := token.NewFileSet()
	check := func(f *ast.File, err error) {
		require.NoError(t, err)
		for _, name := range declaredNames(f) {
			if name = strings.TrimRight(name, "0123456789"); name == strings.ToLower(name) && name != "_" && name != "pkgtime" {
				assert.Contains(t, golang.ReservedNames, name)
			}
		}
	}
	for name, source := range files {
		check(parser.ParseFile(fileSet, name, source, parser.SkipObjectResolution))
	}
	for _, name := range common {
		check(parser.ParseFile(fileSet, name, nil, parser.SkipObjectResolution))
	}
}

// declaredNames returns the names that could hide an import in a file of the same package.
func declaredNames(f *ast.File) (names []string) {
	add := func(expressions ...ast.Expr) {
		for _, e := range expressions {
			if identifier, ok := e.(*ast.Ident); ok {
				names = append(names, identifier.Name)
			}
		}
	}
	ast.Inspect(f, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.ImportSpec:
			if importPath, _ := strconv.Unquote(n.Path.Value); n.Name == nil {
				names = append(names, path.Base(importPath))
			}
		case *ast.FuncDecl:
			if n.Recv == nil {
				add(n.Name)
			}
			return !strings.HasPrefix(n.Name.Name, "Test") && n.Name.Name != "examples" && n.Name.Name != "rewrite" // These use no such import.
		case *ast.StructType:
			return false
		case *ast.TypeSpec:
			add(n.Name)
		case *ast.Field:
			for _, name := range n.Names {
				add(name)
			}
		case *ast.ValueSpec:
			for _, name := range n.Names {
				add(name)
			}
		case *ast.AssignStmt:
			add(n.Lhs...)
		case *ast.RangeStmt:
			add(n.Key, n.Value)
		}
		return true
	})
	return names
}
