package hints

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func TestHintsAboutBeadsWithTheStandIn(t *testing.T) { followBeadHints(t, harness.WithBeads) }

// bdOption is harness.WithBeads or harness.WithRealBeads. Its methods are the tests that run with both.
type bdOption func(initFlags ...string) harness.Option

// followBeadHints runs the tests that hold for both bd and its stand-in.
func followBeadHints(t *testing.T, bd bdOption) {
	t.Helper()
	t.Parallel()
	t.Run("a backlog is listed", bd.backlogIsListedOnceItsHintsAreFollowed)
	t.Run("a prompt that was cut says how to read the rest", bd.longPromptSaysHowToReadTheRest)
	t.Run("a bead is released by hand", bd.beadIsReleasedByTheCommandInItsAlert)
}

func (bd bdOption) backlogIsListedOnceItsHintsAreFollowed(t *testing.T) {
	a := harness.Start(t, bd())
	followHints(t, a, []hintCase{
		{"", `andon beads`, "add one with", `{1}; andon beads`, `ready .*TITLE`},
		{"", `andon beads --repo "file://$PWD"`, "name a checkout on one of the workers", `andon beads --repo "$PWD"`, `ready .*TITLE`},
		{"", `andon beads --repo ../home`, "check the path, or", `andon beads --repo ../repo`, `ready .*TITLE`},
	})
}

func (bd bdOption) longPromptSaysHowToReadTheRest(t *testing.T) {
	a := harness.Start(t, bd(), harness.WithConfig("[agents.reader]\ncommand = ['cat']\n"))
	a.Beads.Add(harness.Bead{ID: "t-long", Description: strings.Repeat("One more requirement.\n", 1000) + "Finally"})
	s := harness.StartSession(a, api.NewSession{Agent: "reader", Bead: "t-long"})
	prompt := harness.AwaitPayload[api.MessageCreated](s, 1).Text
	require.Contains(t, prompt, "has the rest")
	require.NotContains(t, prompt, "Finally")

	assert.Contains(t, a.MustRun("exec", s.ID, harness.WithQuoted("{1}", prompt)), "Finally")
}

func (bd bdOption) beadIsReleasedByTheCommandInItsAlert(t *testing.T) {
	a := harness.Start(t, bd())
	a.Beads.Add(harness.Bead{ID: "t-a"})
	s := harness.ShellOnBead(a, "t-a")
	repair := replaceWithStandIn(t, a, a.Path("bin/bd"), `echo 'Error: input/output error' >&2; exit 1`)
	s.Stop()
	a.Await("an alert", func() bool { return len(harness.Payloads[api.EscalationOpened](s)) > 0 })
	alert := harness.Payloads[api.EscalationOpened](s)[0]
	require.Equal(t, "Could not release t-a", alert.Title)
	repair()
	require.Equal(t, "in_progress", a.Beads.Get("t-a").Status)

	_, command, _ := strings.Cut(alert.Detail, "To release it yourself, run: ")
	harness.MustRunLine(t, a, command)

	next := harness.ShellOnBead(a, "t-a")
	assert.Equal(t, "andon-"+next.ID, a.Beads.Get("t-a").Assignee)
}

func TestABeadStartsOnceWhatBDReportsIsFixed(t *testing.T) {
	a := harness.Start(t, harness.WithBeads())
	a.Beads.Add(harness.Bead{ID: "t-a"})
	database := a.Path("repo/.beads/embeddeddolt/standin/.dolt/noms/beads.json")
	require.NoError(t, os.Rename(database, a.Path("misplaced")))
	s := failedStart(t, a, api.NewSession{Bead: "t-a"})
	hint := s.Get().Error
	require.Contains(t, hint, database+": no such file")
	require.Contains(t, hint, "fix what bd reports")

	require.NoError(t, os.Rename(a.Path("misplaced"), database))

	assert.Contains(t, harness.RunQuotedCommand(t, a, hint), "t-a")
	resumeUntilRunning(t, a, s)
}
