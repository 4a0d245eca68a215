// Package conventions_test checks the rules in CONTRIBUTING.md that no linter knows.
package conventions_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	modulePath = "github.com/andon/andon"
	moduleRoot = "../.."
)

var (
	productFolders = []string{"api", "client", "cmd", "internal"}
	allFolders     = append([]string{"bench", "e2e"}, productFolders...)
)

func TestAnIfOrSwitchHeaderOnlyDeclares(t *testing.T) {
	found := find(t, allFolders, func(node ast.Node) bool {
		var header ast.Stmt
		switch statement := node.(type) {
		case *ast.IfStmt:
			header = statement.Init
		case *ast.SwitchStmt:
			header = statement.Init
		}
		assignment, isAssignment := header.(*ast.AssignStmt)
		return header != nil && (!isAssignment || assignment.Tok != token.DEFINE)
	})
	assert.Empty(t, found, "put the assignment or call on a line of its own")
}

func TestAProblemsCodeIsAConstant(t *testing.T) {
	codeArgument := map[string]int{
		"Conflict": 0, "Failure": 0, "Invalid": 0, "NotFound": 0, "Unavailable": 0, "HasCode": 1, "NewProblem": 1,
	}
	found := find(t, productFolders, func(node ast.Node) bool {
		function, arguments := asCall(node)
		index, takesCode := codeArgument[strings.TrimPrefix(function, "api.")]
		return takesCode && index < len(arguments) && literal(arguments[index]) != ""
	})
	assert.Empty(t, withoutTests(found), "declare the code as a constant")
}

func TestAnErrorWithAHintIsAProblem(t *testing.T) {
	hint := regexp.MustCompile(`\\n[^%]`) // A second line that starts with %s quotes another program's output.
	found := find(t, productFolders, func(node ast.Node) bool {
		function, arguments := asCall(node)
		return (function == "errors.New" || function == "fmt.Errorf") && hint.MatchString(literal(arguments[0]))
	})
	assert.Empty(t, withoutTests(found), "use an api.Problem and WithHint, not a second line")
}

// This catches an agent, a sandbox engine or a worker feature that internal/serve does not list.
func TestEveryInternalPackageIsImported(t *testing.T) {
	imported := map[string]bool{}
	find(t, allFolders, func(node ast.Node) bool {
		if spec, ok := node.(*ast.ImportSpec); ok {
			imported[strings.TrimPrefix(strings.Trim(spec.Path.Value, `"`), modulePath)] = true
		}
		return false
	})
	libraries := find(t, []string{"internal"}, func(node ast.Node) bool {
		file, ok := node.(*ast.File)
		return ok && file.Name.Name != "main"
	})
	for _, file := range withoutTests(libraries) {
		folder := strings.TrimPrefix(filepath.Dir(file.Filename), moduleRoot)
		assert.True(t, imported[folder], "nothing imports %s: list it in internal/serve, or delete it", folder)
	}
}

// find returns the position of each syntax node in the folders that matches.
func find(t *testing.T, folders []string, matches func(ast.Node) bool) []token.Position {
	t.Helper()
	var found []token.Position
	files := token.NewFileSet()
	visit := func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if matches(node) {
				found = append(found, files.Position(node.Pos()))
			}
		}
		return nil
	}
	for _, folder := range folders {
		require.NoError(t, filepath.WalkDir(filepath.Join(moduleRoot, folder), visit))
	}
	return found
}

func withoutTests(positions []token.Position) []token.Position {
	return slices.DeleteFunc(positions, func(p token.Position) bool { return strings.HasSuffix(p.Filename, "_test.go") })
}

// asCall returns the name and the arguments of the function that node calls, if it is a call.
func asCall(node ast.Node) (function string, arguments []ast.Expr) {
	call, ok := node.(*ast.CallExpr)
	if !ok {
		return "", nil
	}
	return types.ExprString(call.Fun), call.Args
}

// literal returns the source text of a literal, or "" for any other expression.
func literal(expression ast.Expr) string {
	if value, ok := expression.(*ast.BasicLit); ok {
		return value.Value
	}
	return ""
}
