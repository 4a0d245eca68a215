package docs

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
)

// step is a page's block of commands, and the output that the page shows for it.
type step struct{ script, shown string }

// stepsOf returns the steps on a page of the manual. It leaves out the blocks that build Andon,
// which scripts/check-dist and CI run.
func stepsOf(t *testing.T, page string) (steps []step) {
	t.Helper()
	text, err := os.ReadFile(harness.SourcePath(t, page))
	require.NoError(t, err)
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?").FindAllStringSubmatch(string(text), -1) {
		if !strings.Contains(block[1], "go install ") && !strings.HasPrefix(block[1], "make ") {
			steps = append(steps, step{block[1], block[2]})
		}
	}
	require.NotEmpty(t, steps)
	return steps
}

// pattern returns a pattern for the output that the page shows. Ids, commits, ports and ages
// may differ, and … matches the rest of a line.
func (s step) pattern() *regexp.Regexp {
	pattern := regexp.QuoteMeta(strings.TrimSpace(s.shown))
	for _, varying := range [][2]string{
		{`\b[a-z]\d[a-z0-9]{6,10}\b`, `[a-z0-9]{8,12}`}, {`:7420`, `:\d+`}, {`\d+s ago`, `\d+[sm] ago`}, {`…`, `.*`},
	} {
		pattern = regexp.MustCompile(varying[0]).ReplaceAllLiteralString(pattern, varying[1])
	}
	return regexp.MustCompile(`^` + pattern + `\s*$`)
}

// newShell returns a function that runs a script. Each script keeps the folder and variables
// that the one before it left, as if all were typed into one shell.
func newShell(t *testing.T, a *harness.Andon) func(script string) harness.Result {
	t.Helper()
	require.NoError(t, os.Mkdir(a.Path("installed"), 0o700))
	require.NoError(t, os.Symlink(a.Command().Path, a.Path("installed/andon")))
	a.WriteFile(a.Path("shell"), `PATH=`+a.Path("installed")+`:$PATH; unset ANDON_CONFIG`)
	return func(script string) harness.Result {
		const resume = `. "$0"; cd "$PWD"; trap 'export -p > "$0"; echo unset ANDON_CONFIG >> "$0"' EXIT; set -ae` + "\n"
		return a.Spawn(a.Program("bash", "-c", resume+script, a.Path("shell"))).Wait()
	}
}

func TestTheTutorialDoesWhatItShows(t *testing.T) {
	a := harness.Install(t, harness.WithPi())
	a.Model.Script(model.Call("bash", model.Input{"command": "date >> greeting.txt"}), model.Say("Added."))
	require.NoError(t, os.Remove(a.Path("home/.gitconfig")))
	run := newShell(t, a)

	for _, step := range stepsOf(t, "docs/tutorial.md") {
		result := run(step.script)
		if step.script == "andon inbox\n" { // The test is faster than a reader, so the question may not be there yet.
			a.Await("the inbox to show "+step.shown, func() bool {
				result = run(step.script)
				return step.pattern().MatchString(result.Stdout)
			})
		}
		require.Equal(t, strings.Contains(step.shown, "andon: "), result.Code != 0, step.script+result.Stderr)
		// From stderr, the page shows only the error. Progress messages depend on the machine's speed.
		if result.Code != 0 {
			result.Stdout += result.Stderr[strings.LastIndex(result.Stderr, "andon: "):]
		}
		require.Regexp(t, step.pattern(), result.Stdout, step.script)
	}

	assert.Regexp(t, `^Hello, world\n.*\d\d:\d\d.*\n$`, a.ReadFile(a.Path("home/andon-tour/greeting.txt")))
}

func TestTheREADMEsCommandsLandAnAgentsWork(t *testing.T) {
	a := harness.Install(t, harness.WithPi())
	a.Model.Script(model.Call("write", model.Input{"path": "cart_test.go", "content": "package cart\n"}), model.Say("Fixed."))
	run := newShell(t, a)

	var printed strings.Builder
	for _, step := range stepsOf(t, "README.md") {
		result := run(step.script)
		require.Zero(t, result.Code, result.Stderr)
		printed.WriteString(result.Stdout)
	}

	assert.Regexp(t, `(?s)#code=.*  finished\n.*\n\+package cart\n.*  landed on main as `, printed.String())
	assert.Equal(t, "package cart", a.Git(a.Repo, "show", "main:cart_test.go"))
}
