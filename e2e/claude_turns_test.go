//go:build heavy

package e2e_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
)

func (h hookedAgent) runInBackground(command string) {
	h.t.Helper()
	h.a.Model.Script(model.Call("Bash", model.Input{"command": command, "run_in_background": true}), model.Say("it runs"))
	h.deliver("run it")
	h.respond(h.awaitAsked(command), api.Approve, "")
	h.awaitSaid("it runs")
}

func TestRealClaudesWorkLastsUntilItsBackgroundTestsEnd(t *testing.T) {
	h := startHooked(t, "claude", nil)
	h.a.WriteFile(h.Path("test.sh"), "until [ -e go ]; do sleep 0.1; done\n")
	h.runInBackground("sh test.sh")
	assert.Equal(t, exitTimedOut, h.a.Run("wait", "--timeout", "2s", h.ID).Code)
	h.a.Model.Reply("they pass")
	h.a.WriteFile(h.Path("go"), "")
	h.assertFinishedOnce()
	assert.Equal(t, []string{"run it", "it runs", "they pass"}, h.said())
}

func TestRealClaudesWorkIsFinishedWhileItsDevServerRuns(t *testing.T) {
	h := startHooked(t, "claude", nil)
	h.a.WriteFile(h.Path("server.sh"), "while sleep 1; do :; done\n")
	h.runInBackground("sh server.sh")
	h.assertFinishedOnce()
}

func TestRealClaudesWorkLastsUntilItsScheduledWakeUp(t *testing.T) {
	h := startHooked(t, "claude", nil)
	everyMinute := model.Input{"cron": "* * * * *", "prompt": "look again", "recurring": false}
	h.a.Model.Script(model.Call("CronCreate", everyMinute), model.Say("until later"), model.Say("awake"))
	h.deliver("check back")
	h.awaitSaid("until later")
	h.a.Run("wait", "--timeout", "30s", h.ID) // The wake-up can be further off than any one wait of a test.
	h.assertFinishedOnce()
	assert.Equal(t, []string{"check back", "until later", "awake"}, h.said())
}

func TestRealClaudeIsIdleBeforeAWakeUpWhichACancelDrops(t *testing.T) {
	h := startHooked(t, "claude", nil)
	wakeUp := model.Input{"delaySeconds": 3000, "reason": "CI", "prompt": "look again", "noop": false}
	h.a.Model.Script(model.Call("ScheduleWakeup", wakeUp), model.Say("until later"))
	h.deliver("check back")
	h.awaitSaid("until later")
	assert.False(t, h.AwaitStatus(api.Idle).Finished)
	h.a.MustRun("cancel", h.ID)
	h.awaitTurn(api.OutcomeCancelled)
	h.turn("never mind")
}

func TestRealClaudesTurnFailsWhenTheUsersHookHaltsIt(t *testing.T) {
	h := startHooked(t, "claude", userHooks{"PostToolUse": `echo '{"continue":false,"stopReason":"over quota"}'`})
	h.a.Model.Script(h.shell("ls"))
	h.deliver("list")
	assert.Contains(t, h.awaitTurn(api.OutcomeFailed), "over quota")
}

func TestRealClaudesSubagentKeepsItsApprovalWhenTheReplyFails(t *testing.T) {
	h := startHooked(t, "claude", nil)
	h.a.Model.Script(h.spawn)
	h.a.Model.Otherwise(func(request model.Request) model.Reply {
		switch {
		case isSubagent(request) && len(request.Texts(model.ToolResult)) == 0:
			return h.shell("touch other-half")
		case isSubagent(request):
			return model.Say("done")
		}
		return model.Fail(400, "scripted failure")
	})
	h.deliver("split the work")
	approval := h.awaitAsked("touch other-half")
	h.awaitScreen("scripted failure")
	h.a.Model.Otherwise(func(model.Request) model.Reply { return model.Say("recovered") })
	h.respond(approval, api.Approve, "")
	h.assertFinishedOnce()
	assert.FileExists(t, h.Path("other-half"))
}

func TestRealClaudeIsFollowedIntoAResumedConversation(t *testing.T) {
	h := startHooked(t, "claude", nil)
	h.turn("the first conversation")
	transcripts, err := filepath.Glob(h.a.Path("home/.claude/projects/*/*.jsonl"))
	require.NoError(t, err)
	require.Len(t, transcripts, 1)
	h.deliver("/clear")
	assert.False(t, h.turn("the second").Has("the first conversation"))

	h.deliver("/resume " + strings.TrimSuffix(filepath.Base(transcripts[0]), ".jsonl"))
	h.a.MustRun("wait", h.ID)
	assert.True(t, h.turn("back again").Has("the first conversation"))
}

func twoQuestions() model.Reply {
	question := func(text string, multiple bool, a, b string) model.Input {
		options := []model.Input{{"label": a, "description": "one"}, {"label": b, "description": "the other"}}
		return model.Input{"question": text, "header": "Choice", "multiSelect": multiple, "options": options}
	}
	return model.Call("AskUserQuestion", model.Input{"questions": []model.Input{
		question("Which systems?", true, "Linux", "macOS"), question("Which colour?", false, "Red", "Blue"),
	}})
}

func (s *ttyAgent) answers() map[string]string {
	titles, answers := map[string]string{}, map[string]string{}
	for _, opened := range harness.Payloads[api.EscalationOpened](s.Session) {
		titles[opened.ID] = opened.Title
	}
	for _, closed := range harness.Payloads[api.EscalationClosed](s.Session) {
		if closed.Answer != nil {
			answers[titles[closed.ID]] = closed.Answer.Text
		}
	}
	return answers
}

func TestRealClaudesQuestionsAreEachAnsweredFromTheInbox(t *testing.T) {
	h := startHooked(t, "claude", nil)
	h.a.Model.Script(twoQuestions(), model.Say("thanks"))
	h.deliver("ask me")
	systems := h.awaitAsked("Which systems?")
	assert.Contains(t, h.a.MustRun("inbox"), "andon answer "+systems.ID+" --choose OPTION --choose OPTION")
	h.a.MustRun("answer", systems.ID, "--choose", "Linux", "--choose", "macOS")
	colour := h.awaitAsked("Which colour?")
	assert.Contains(t, h.a.Run("answer", colour.ID, "--choose", "Red", "--choose", "Blue").Stderr, "only one")
	h.a.MustRun("answer", colour.ID, "--choose", "Blue")
	h.awaitTurn(api.OutcomeCompleted)
	assert.Contains(t, h.a.Model.LastRequest().Last(model.ToolResult), `"Which systems?"="Linux, macOS", "Which colour?"="Blue"`)
}

func TestRealClaudesQuestionsAreEachLoggedWhenAnsweredInTheTerminal(t *testing.T) {
	h := startHooked(t, "claude", nil)
	h.a.Model.Script(twoQuestions(), model.Say("thanks"))
	h.deliver("ask me")
	h.awaitAsked("Which systems?")
	h.awaitScreen("2. [ ] macOS")
	h.pressWhileShown("2", "2. [ ] macOS")
	h.awaitScreen("2. [✔] macOS")
	for _, step := range [][2]string{{"1", "1. [✔]"}, {"Tab", "Which colour?"}, {"2", "Submit answers"}} {
		h.Input(api.InputKeys, step[0])
		h.awaitScreen(step[1])
	}
	h.Input(api.InputKeys, "Enter")
	h.assertFinishedOnce()
	answers := h.answers()
	assert.ElementsMatch(t, []string{"Linux", "macOS"}, strings.Split(answers["Which systems?"], ", "))
	assert.Equal(t, "Blue", answers["Which colour?"])
}

func TestRealClaudeRunsOurHooksWhateverSettingsItIsGiven(t *testing.T) {
	for name, flags := range map[string]string{
		"a ban on plugin folders": `"--managed-settings", '{"disableSideloadFlags":true}'`,
		"settings of the user's":  `"--settings", '{"env":{"A":"1"}}'`,
	} {
		t.Run(name, func(t *testing.T) {
			a := installHooked(t, "claude", nil)
			a.WriteFile(a.Config, "[agents.claude]\ncommand = [\"claude\", "+flags+"]\n")
			h := passStartUp(startReal(t, a, "claude", ""), "claude")
			assert.Equal(t, api.Approval, h.attempt("touch asked").Kind)
		})
	}
}
