package e2e_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/e2e/harness"
)

// hintCase is a mistake, the hint that it prints, and what happens to a user who follows that hint.
type hintCase struct {
	// setup is a shell line that must succeed. What it prints is $S in the other lines.
	setup string
	// provoke is a shell line that prints the hint.
	provoke string
	hint    string
	// follow is a shell line that must succeed. In it, {1} is the first `quoted` command that provoke printed.
	follow string
	// want is a regular expression for the output of follow. It may use $S.
	want string
}

var quotedCommand = regexp.MustCompile("`([^`]+)`")

// withoutDocker points the docker runtime at a socket of the test's own, where nothing listens.
func withoutDocker(a *harness.Andon) {
	a.Env = append(a.Env, "DOCKER_HOST=unix://"+a.Path("docker.sock"))
}

// spawnLine starts a line as a user's shell would, with andon as the binary under test.
// Both of its outputs go to Stdout, and descriptor 3 goes to Stderr.
func spawnLine(a *harness.Andon, line string, env ...string) *harness.Process {
	cmd := a.Program("bash", "-ec", `andon() { "$ANDON" "$@"; }; exec 3>&2 2>&1; `+line)
	cmd.Env = append(append(cmd.Env, "ANDON="+a.Command().Path), env...)
	return a.Spawn(cmd)
}

func mustRunLine(t *testing.T, a *harness.Andon, line string, env ...string) string {
	t.Helper()
	result := spawnLine(a, line, env...).Wait()
	require.Zero(t, result.Code, "%s\n%s%s", line, result.Stdout, result.Stderr)
	return strings.TrimSpace(result.Stdout)
}

// withQuoted replaces {1}, {2} and so on with the commands that a message quotes.
func withQuoted(line, message string) string {
	for i, command := range quotedCommand.FindAllStringSubmatch(message, -1) {
		line = strings.ReplaceAll(line, fmt.Sprintf("{%d}", i+1), command[1])
	}
	return line
}

// followHints runs the cases in order, on one installation.
func followHints(t *testing.T, a *harness.Andon, cases []hintCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.hint, func(t *testing.T) {
			var subject string
			if c.setup != "" {
				subject = mustRunLine(t, a, "{ "+c.setup+"; } 2>&3")
			}
			message := spawnLine(a, c.provoke, "S="+subject).Wait().Stdout
			require.Contains(t, message, strings.ReplaceAll(c.hint, "$S", subject))

			outcome := mustRunLine(t, a, withQuoted(c.follow, message), "S="+subject, "MESSAGE="+message)

			assert.Regexp(t, strings.ReplaceAll(c.want, "$S", regexp.QuoteMeta(subject)), outcome)
		})
	}
}
