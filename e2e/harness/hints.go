package harness

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// QuotedCommand matches a command that a message quotes in backticks.
var QuotedCommand = regexp.MustCompile("`([^`]+)`")

// WithQuoted replaces {1}, {2} and so on in line with the commands that message quotes.
func WithQuoted(line, message string) string {
	for i, command := range QuotedCommand.FindAllStringSubmatch(message, -1) {
		line = strings.ReplaceAll(line, fmt.Sprintf("{%d}", i+1), command[1])
	}
	return line
}

// RunQuotedCommand runs the first command that a hint quotes, in a.Repo, and returns its output.
func RunQuotedCommand(t *testing.T, a *Andon, hint string) string {
	t.Helper()
	parts := strings.Split(hint, "`")
	require.GreaterOrEqual(t, len(parts), 3, "no command in: %s", hint)
	out, err := a.Program("sh", "-c", parts[1]).CombinedOutput()
	require.NoError(t, err, "%s\n%s", parts[1], out)
	return string(out)
}

// AwaitLoggedHint waits until andon logs shows a hint for the session with this id.
func AwaitLoggedHint(a *Andon, id, hint string) {
	a.Await("the hint "+hint, func() bool { return strings.Contains(a.MustRun("logs", id, "--json"), hint) })
}
