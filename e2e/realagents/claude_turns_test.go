//go:build heavy

package realagents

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
	h.T.Helper()
	h.Andon.Model.Script(model.Call("Bash", model.Input{"command": command, "run_in_background": true}), model.Say("it runs"))
	h.Deliver("run it")
	h.Respond(h.AwaitEscalation(command), api.Approve, "")
	h.awaitReply("it runs")
}

func TestRealClaudesWorkLastsUntilItsBackgroundTestsEnd(t *testing.T) {
	h := startHooked(t, "claude", nil)
	h.Andon.WriteFile(h.Path("test.sh"), "until [ -e go ]; do sleep 0.1; done\n")
	h.runInBackground("sh test.sh")
	assert.Equal(t, exitTimedOut, h.Andon.Run("wait", "--timeout", "2s", h.ID).Code)
	h.Andon.Model.Reply("they pass")
	h.Andon.WriteFile(h.Path("go"), "")
	h.assertFinishedOnce()
	assert.Equal(t, []string{"run it", "it runs", "they pass"}, h.MessageTexts())
}

func TestRealClaudesWorkIsFinishedWhileItsDevServerRuns(t *testing.T) {
	h := startHooked(t, "claude", nil)
	h.Andon.WriteFile(h.Path("server.sh"), "while sleep 1; do :; done\n")
	h.runInBackground("sh server.sh")
	h.assertFinishedOnce()
}

func TestRealClaudesWorkLastsUntilItsScheduledWakeUp(t *testing.T) {
	h := startHooked(t, "claude", nil)
	everyMinute := model.Input{"cron": "* * * * *", "prompt": "look again", "recurring": false}
	h.Andon.Model.Script(model.Call("CronCreate", everyMinute), model.Say("until later"), model.Say("awake"))
	h.Deliver("check back")
	h.awaitReply("until later")
	h.Andon.Run("wait", "--timeout", "30s", h.ID) // The wake-up can take longer than harness.Timeout, so wait for part of that time here.
	h.assertFinishedOnce()
	assert.Equal(t, []string{"check back", "until later", "awake"}, h.MessageTexts())
}

func TestRealClaudeIsIdleBeforeAWakeUpWhichACancelDrops(t *testing.T) {
	h := startHooked(t, "claude", nil)
	wakeUp := model.Input{"delaySeconds": 3000, "reason": "CI", "prompt": "look again", "noop": false}
	h.Andon.Model.Script(model.Call("ScheduleWakeup", wakeUp), model.Say("until later"))
	h.Deliver("check back")
	h.awaitReply("until later")
	assert.False(t, h.AwaitStatus(api.Idle).Finished)
	h.Andon.MustRun("cancel", h.ID)
	h.AwaitTurn(api.OutcomeCancelled)
	h.RunTurn("never mind")
}

func TestRealClaudesTurnFailsWhenTheUsersHookHaltsIt(t *testing.T) {
	h := startHooked(t, "claude", userHooks{"PostToolUse": `echo '{"continue":false,"stopReason":"over quota"}'`})
	h.Andon.Model.Script(h.shell("ls"))
	h.Deliver("list")
	assert.Contains(t, h.AwaitTurn(api.OutcomeFailed), "over quota")
}

func TestRealClaudesSubagentKeepsItsApprovalWhenTheReplyFails(t *testing.T) {
	h := startHooked(t, "claude", nil)
	h.Andon.Model.Script(h.spawn)
	h.Andon.Model.Otherwise(func(request model.Request) model.Reply {
		switch {
		case isSubagent(request) && len(request.Texts(model.ToolResult)) == 0:
			return h.shell("touch other-half")
		case isSubagent(request):
			return model.Say("done")
		}
		return model.Fail(400, "scripted failure")
	})
	h.Deliver("split the work")
	approval := h.AwaitEscalation("touch other-half")
	h.AwaitScreen("scripted failure")
	h.Andon.Model.Otherwise(func(model.Request) model.Reply { return model.Say("recovered") })
	h.Respond(approval, api.Approve, "")
	h.assertFinishedOnce()
	assert.FileExists(t, h.Path("other-half"))
}

func TestRealClaudeIsFollowedIntoAResumedConversation(t *testing.T) {
	h := startHooked(t, "claude", nil)
	h.RunTurn("the first conversation")
	transcripts, err := filepath.Glob(h.Andon.Path("home/.claude/projects/*/*.jsonl"))
	require.NoError(t, err)
	require.Len(t, transcripts, 1)
	h.Deliver("/clear")
	assert.False(t, h.RunTurn("the second").Has("the first conversation"))

	h.Deliver("/resume " + strings.TrimSuffix(filepath.Base(transcripts[0]), ".jsonl"))
	h.Andon.MustRun("wait", h.ID)
	assert.True(t, h.RunTurn("back again").Has("the first conversation"))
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

func (h hookedAgent) answers() map[string]string {
	titles := map[string]string{}
	answers := map[string]string{}
	for _, opened := range harness.Payloads[api.EscalationOpened](h.Session) {
		titles[opened.ID] = opened.Title
	}
	for _, closed := range harness.Payloads[api.EscalationClosed](h.Session) {
		if closed.Answer != nil {
			answers[titles[closed.ID]] = closed.Answer.Text
		}
	}
	return answers
}

func TestRealClaudesQuestionsAreEachAnsweredFromTheInbox(t *testing.T) {
	h := startHooked(t, "claude", nil)
	h.Andon.Model.Script(twoQuestions(), model.Say("thanks"))
	h.Deliver("ask me")
	systems := h.AwaitEscalation("Which systems?")
	assert.Contains(t, h.Andon.MustRun("inbox"), "andon answer "+systems.ID+" --choose OPTION --choose OPTION")
	h.Andon.MustRun("answer", systems.ID, "--choose", "Linux", "--choose", "macOS")
	colour := h.AwaitEscalation("Which colour?")
	assert.Contains(t, h.Andon.Run("answer", colour.ID, "--choose", "Red", "--choose", "Blue").Stderr, "only one")
	h.Andon.MustRun("answer", colour.ID, "--choose", "Blue")
	h.AwaitTurn(api.OutcomeCompleted)
	assert.Contains(t, h.Andon.Model.LastRequest().Last(model.ToolResult), `"Which systems?"="Linux, macOS", "Which colour?"="Blue"`)
}

func TestRealClaudesQuestionsAreEachLoggedWhenAnsweredInTheTerminal(t *testing.T) {
	h := startHooked(t, "claude", nil)
	h.Andon.Model.Script(twoQuestions(), model.Say("thanks"))
	h.Deliver("ask me")
	h.AwaitEscalation("Which systems?")
	h.AwaitScreen("2. [ ] macOS")
	h.pressWhileShown("2", "2. [ ] macOS")
	h.AwaitScreen("2. [✔] macOS")
	for _, step := range [][2]string{{"1", "1. [✔]"}, {"Tab", "Which colour?"}, {"2", "Submit answers"}} {
		h.Input(api.InputKeys, step[0])
		h.AwaitScreen(step[1])
	}
	h.Input(api.InputKeys, "Enter")
	h.assertFinishedOnce()
	answers := h.answers()
	assert.ElementsMatch(t, []string{"Linux", "macOS"}, strings.Split(answers["Which systems?"], ", "))
	assert.Equal(t, "Blue", answers["Which colour?"])
}

func TestRealClaudeRunsAndonsHooksWhateverSettingsItIsGiven(t *testing.T) {
	for name, flags := range map[string]string{
		"a ban on plugin folders": `"--managed-settings", '{"disableSideloadFlags":true}'`,
		"settings of the user's":  `"--settings", '{"env":{"A":"1"}}'`,
	} {
		t.Run(name, func(t *testing.T) {
			a := installHooked(t, "claude", nil)
			a.WriteFile(a.Config, "[agents.claude]\ncommand = [\"claude\", "+flags+"]\n")
			h := answerStartupDialogs(startReal(t, a, "claude", ""), "claude")
			assert.Equal(t, api.Approval, h.requestApproval("touch asked").Kind)
		})
	}
}
