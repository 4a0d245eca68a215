package store

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

func TestTheTablesProjectExactlyTheEventsWhoseTraitsSaySo(t *testing.T) {
	projected := casesOfProjectFunctions(t)
	for _, payload := range api.Payloads() {
		name := reflect.TypeOf(payload).Name()
		declared := api.TraitsOf(payload).Effect&api.ChangesTables != 0
		assert.Equal(t, declared, projected[name], "%s needs both ChangesTables in its traits and a case in a project function, or neither", name)
	}
}

// casesOfProjectFunctions returns each X for which a function named project... has a "case api.X".
// It reads the source, because many of those cases write a row only in a particular state.
func casesOfProjectFunctions(t *testing.T) map[string]bool {
	t.Helper()
	paths, err := filepath.Glob("*.go")
	require.NoError(t, err)
	names := map[string]bool{}
	visit := func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			return strings.HasPrefix(node.Name.Name, "project")
		case *ast.CaseClause:
			for _, expr := range node.List {
				if selector, ok := expr.(*ast.SelectorExpr); ok {
					names[selector.Sel.Name] = true
				}
			}
		}
		return true
	}
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		require.NoError(t, err)
		ast.Inspect(file, visit)
	}
	return names
}
