package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func TestTheInboxShowsAQuestionWholeAndAnAnswerArrivesExactly(t *testing.T) {
	a := harness.Start(t)
	following := a.Spawn(a.Command("inbox", "--follow"))
	following.AwaitOutput("nothing waits")
	s := harness.CreateScript(a, `andon ask "$1" --option a,b --option c > answer; cat`, "Which one?\nSee \x1b[2Jabove")
	id := harness.AwaitWaiting(s, 1)[0].ID

	inbox := a.MustRun("inbox")
	assert.Regexp(t, "^"+id+"  question .* in "+s.ID, inbox)
	assert.Contains(t, inbox, "\n    Which one?\n    See \\x1b[2Jabove\n    - a,b\n    - c\n")
	assert.Equal(t, []string{"a,b", "c"}, harness.Decode[[]api.Escalation](t, a.MustRun("inbox", "--json"))[0].Options)
	assert.Contains(t, a.MustRun("ls"), "question: Which one?")
	assert.Contains(t, a.MustRun("show", s.ID), id+"  question: Which one?")

	const answer = "the \"first\"\t$(one)\nü"
	assert.Zero(t, harness.RunWithInput(a, answer+"\n", "answer", s.ID[:4]).Code)

	assert.Equal(t, answer+"\n", harness.AwaitLine(a, s.Path("answer")))
	following.AwaitOutput(id + "  answered")
	assert.Equal(t, 1, strings.Count(following.Stdout(), id+"  question"))
	assert.Equal(t, "[]", a.MustRun("inbox", "--json"))
	assert.Contains(t, a.MustRun("logs", s.ID), id+" answered by operator")
	harness.AssertFails(t, a.Run("answer", id, "again"), 1, "answered this already")
}

func TestAnIDMustMeanExactlyOneEscalation(t *testing.T) {
	a := harness.Start(t)
	s := harness.CreateScript(a, `for q in one two; do { andon ask $q; echo "[$q $?]"; } & done; cat`)
	waiting := harness.AwaitWaiting(s, 2)

	harness.AssertFails(t, a.Run("deny", s.ID), 1, "2 escalations")
	harness.AssertFails(t, a.Run("deny", "no-such"), 1, "nothing that waits")
	a.MustRun("deny", waiting[0].ID[:6], "not", "now")
	harness.AssertFails(t, a.Run("deny", ""), 2, "name an escalation")
	harness.AssertFails(t, a.Run("approve", s.ID), 1, "answered or denied")

	assert.Contains(t, s.AwaitOutput("["+waiting[0].Title+" 1]"), "the question was denied: not now")
	assert.Equal(t, waiting[1:], s.Get().Waiting)
}

func TestOutsideASessionAskAndReportFailAndHookSucceedsSilently(t *testing.T) {
	a := harness.Install(t)

	harness.AssertFails(t, a.Run("report", "done"), 1, "not inside a session")
	harness.AssertFails(t, a.Run("ask", "Anyone?"), 1, "not inside a session")
	for _, env := range []string{"", a.Path("ended.sock")} {
		a.Env = append(a.Env, api.DeskVariable+"="+env)
		for _, payload := range []string{"", "not JSON", `{"text": "` + strings.Repeat("x", 1<<20) + `"}`} {
			result := harness.RunWithInput(a, payload, "hook", "--unknown")
			assert.Zero(t, result.Code)
			assert.Empty(t, result.Stdout)
		}
	}
}

func TestAHookPayloadOverTheControllersLimitIsStillAccepted(t *testing.T) {
	a := harness.Start(t)
	a.WriteFile(a.Path("payload"), `{"hook_event_name": "PostToolUse", "tool_response": "`+strings.Repeat("<", api.MaxDeskCall)+`"}`)

	// The controller closes the connection of a call that is over its limit. andon hook would report that only on stderr.
	s := harness.CreateScript(a, `andon hook < "$1" 2>&1; echo "[$?]"; cat`, a.Path("payload"))

	assert.Equal(t, "[0]", strings.TrimSpace(s.AwaitOutput("]")))
}

func TestWaitEndsWhenWorkFinishesAndIgnoresAGuessedStatusAndEarlierWork(t *testing.T) {
	a := harness.Start(t)
	s := a.Shell()
	first := a.Spawn(a.Command("wait", s.ID))
	s.Await("seem idle", func(now api.Session) bool { return now.Status == api.Idle && now.StatusGuessed })
	assert.False(t, first.Exited(), "the wait ended at a guess")
	a.MustRun("send", s.ID, "andon report done")
	assert.Equal(t, harness.Result{Stdout: s.ID + "  finished\n"}, harness.Result{Stdout: first.Wait().Stdout, Code: first.Wait().Code})

	a.MustRun("send", "--no-wait", s.ID, "andon report working; until [ -e go ]; do sleep 0.02; done; andon report idle")
	second := a.Spawn(a.Command("wait", s.ID))
	assert.Equal(t, 124, a.Run("wait", s.ID, "--timeout", "300ms").Code)
	s.AwaitEvents("turn.started", 1)
	a.Kill()
	a.Restart()
	assert.False(t, second.Exited(), "the wait ended before the turn did")
	a.WriteFile(s.Path("go"), "")

	assert.Zero(t, second.Wait().Code)
}

func TestWaitFailsWithTheCauseWhenAMessageWasNotDelivered(t *testing.T) {
	a := harness.Start(t)
	s := harness.CreateScript(a, "andon report done; cat")
	a.MustRun("wait", s.ID)

	a.MustRun("send", "--no-wait", s.ID, strings.Repeat("a line too long for a terminal in line mode ", 500))

	harness.AssertFails(t, a.Run("wait", s.ID), 1, "a message was not delivered: ")
}

func TestNewReportsASessionThatNeedsAHumanBeforeItCanStart(t *testing.T) {
	a := harness.Start(t)
	a.WriteFile(a.Config, "[[repos]]\npath = '"+a.Repo+"'\nsetup = 'andon ask \"Trust this folder?\"'\n")

	result := a.Run("new")

	assert.Zero(t, result.Code)
	assert.Contains(t, result.Stderr, "waits for you: Trust this folder?")
	a.MustRun("answer", strings.TrimSpace(result.Stdout), "yes")
	a.Session(strings.TrimSpace(result.Stdout)).AwaitOutput(harness.ShellPrompt)
}

func TestASettingThatCannotBeHonouredIsRefused(t *testing.T) {
	a := harness.Start(t)

	harness.AssertFails(t, a.Run("new", "--budget", "5"), 1, "can't be enforced")
	for _, budget := range []string{"0", "-1", "NaN", "Inf"} {
		harness.AssertFails(t, a.Run("new", "--budget", budget), 2, "above 0")
	}
	harness.AssertFails(t, a.Run("new", "--approvals", "never"), 2, "ask or auto")
	require.Empty(t, a.MustRun("ls", "-q"))

	s := a.Session(a.MustRun("new", "--approvals", "auto", "--may-spawn"))
	assert.Equal(t, api.AutoApprove, s.Get().Approvals)
	assert.True(t, s.Get().MaySpawn)
	harness.AssertFails(t, a.Run("set", s.ID, "--model", "large"), 1, "can't choose the model")
	assert.Equal(t, s.ID+"  approvals ask", a.MustRun("set", s.ID, "--approvals", "ask"))
}
