package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func TestAPersonsPromptIsNotRunByAShellUnlessTheyAsk(t *testing.T) {
	a := harness.Start(t)

	assert.Contains(t, harness.InTerminal(a, "new 'rm the old README.md'").AwaitScreen("exit=2"), "--agent shell")

	assert.Empty(t, a.MustRun("ls", "-q"))
}

func TestAFailedStartStaysInTheInboxOnlyIfNobodyWasWatching(t *testing.T) {
	a := harness.Start(t)

	assert.Contains(t, harness.InTerminal(a, "new --base seen").AwaitScreen("exit=1"), `"seen" is not a branch`)
	a.Run("new", "--base", "unseen")

	open := harness.Decode[[]api.Escalation](t, a.MustRun("inbox", "--json"))
	if assert.Len(t, open, 1) {
		assert.Contains(t, open[0].Detail, "unseen")
	}
	assert.Equal(t, 2, strings.Count(a.MustRun("ls"), "is not a branch"))
}

func TestARefusedTokenNamesItsVariable(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))

	harness.AssertFails(t, a.As("mistyped").Run("ls"), 1, "refused the token in ANDON_TOKEN")
}

func TestAMistypedFolderLeavesNoSessionAndNoAlert(t *testing.T) {
	a := harness.Start(t)

	harness.AssertFails(t, a.Run("new", "--repo", a.Path("nowhere")), 1, "there is no folder")
	harness.AssertFails(t, a.Run("new", "--no-worktree", "--repo", a.Path("nowhere")), 1, "there is no folder")

	assert.Empty(t, a.MustRun("ls", "-q"))
	assert.Empty(t, harness.Decode[[]api.Escalation](t, a.MustRun("inbox", "--json")))
}
