package docs

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/e2e/harness"
)

func TestThePluginInTheDocsSendsAnAgentBackUntilItsCheckPasses(t *testing.T) {
	a := harness.Start(t)
	_, rest, _ := strings.Cut(a.ReadFile(harness.SourcePath(t, "docs/guides/plugins.md")), "```go\n")
	source, _, found := strings.Cut(rest, "```")
	require.True(t, found, "a Go program in docs/guides/plugins.md")
	a.WriteFile(a.Path("recheck.go"), source)
	build := exec.Command("go", "build", "-o", a.Path("recheck"), a.Path("recheck.go"))
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	output, err := build.CombinedOutput()
	require.NoError(t, err, string(output))
	plugin := a.Spawn(a.Program(a.Path("recheck"), a.Data, "cat", "fixed"))
	plugin.AwaitOutput("watching")

	s := harness.CreateScript(a, `andon report done; read -r complaint; andon report working; echo "$complaint" > fixed; andon report done; cat`)

	plugin.AwaitOutput(s.ID + " passes")
	assert.Regexp(t, "^The check failed: .*fixed", a.ReadFile(s.Path("fixed")))
	assert.Len(t, s.Events("job.started"), 2)
}
