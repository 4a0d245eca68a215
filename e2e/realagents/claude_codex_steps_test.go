//go:build heavy

package realagents

import (
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

// realAgent is real Claude Code or Codex, on the scripted model. Its check methods are the steps
// that the main test of each agent takes, in one session.
type realAgent struct {
	*chat.Terminal
	shell func(command string) model.Reply // returns a tool call that needs approval
	// These describe the agent's own dialog for an approval.
	showKey string // the key that shows the dialog, if it does not appear by itself
	dialog  string // text in the dialog
	yes, no string // the keys that answer it
}

// hookedAgentLock lets one Claude Code or Codex run at a time, because they are large and slow each other down.
var hookedAgentLock sync.Mutex

func installReal(t *testing.T, name string) *harness.Andon {
	t.Helper()
	a := harness.Install(t, harness.WithAgents(name))
	hookedAgentLock.Lock()
	t.Cleanup(hookedAgentLock.Unlock)
	// Any other HTTPS request from the agent goes to the scripted model, which refuses it.
	a.Env = append(a.Env, "HTTPS_PROXY="+a.Model.URL, "NO_PROXY=127.0.0.1")
	return a
}

func startReal(t *testing.T, a *harness.Andon, agent, prompt string) *chat.Terminal {
	t.Helper()
	a.Restart()
	s := chat.NewTerminal(t, a, a.Create(api.NewSession{Agent: agent, Prompt: prompt}))
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(s.Tmux().Screen())
		}
	})
	return s
}

func (r realAgent) requestApproval(command string) api.Escalation {
	r.T.Helper()
	r.Andon.Model.Script(r.shell(command))
	r.Deliver("run a command")
	approval := r.AwaitEscalation(command)
	require.Equal(r.T, api.Approval, approval.Kind)
	return approval
}

func (r realAgent) showDialog() {
	r.T.Helper()
	if r.showKey != "" {
		r.AwaitScreen("Needs approval")
		r.Input(api.InputKeys, r.showKey)
	}
	r.AwaitScreen(r.dialog)
}

func (r realAgent) answerInTerminal(key string) {
	r.T.Helper()
	r.showDialog()
	r.pressWhileShown(key, r.dialog)
}

// pressWhileShown presses a key every few seconds until the screen no longer shows a text.
// One press may not be enough: Claude ignores a key that comes too soon after a dialog appears.
func (r realAgent) pressWhileShown(key, text string) {
	r.T.Helper()
	var pressed time.Time
	r.Andon.Await("the screen to stop showing "+text, func() bool {
		shows := strings.Contains(r.Tmux().Screen(), text)
		if shows && time.Since(pressed) > 4*time.Second {
			pressed = time.Now()
			r.Type(key)
		}
		return !shows
	})
}

func (r realAgent) checkFirstTurnOutlivesTheCore(prompt string) {
	r.Andon.Model.AwaitHeld()
	assert.False(r.T, r.AwaitStatus(api.Working).StatusGuessed)
	r.Andon.Kill()
	r.Andon.Model.Release()
	r.Andon.Restart()
	r.AwaitTurn(api.OutcomeCompleted)

	require.Len(r.T, r.Andon.Model.Requests(), 1)
	assert.Equal(r.T, prompt, r.Andon.Model.LastRequest().Last(model.User))
	messages := r.Snapshot().Messages
	require.Len(r.T, messages, 2)
	assert.Equal(r.T, api.MessageDelivered, messages[0].State)
	assert.Equal(r.T, "one two", messages[1].Text)
	usage := r.Await("count tokens", func(now api.Session) bool { return now.Usage.OutputTokens > 0 }).Usage
	assert.Equal(r.T, api.Usage{InputTokens: 1000, OutputTokens: 100}, usage)
}

func (r realAgent) checkApprovals() {
	approval := r.requestApproval("echo approved >> README.md")
	r.Andon.Kill()
	r.Andon.Restart()
	r.Andon.Model.Reply("edited")
	r.Respond(approval, api.Approve, "")
	r.AwaitTurn(api.OutcomeCompleted)
	assert.Contains(r.T, r.Andon.MustRun("diff", r.ID), "+approved")

	approval = r.requestApproval("touch denied")
	r.Andon.Model.Reply("as you wish")
	r.Respond(approval, api.Deny, "not that one")
	r.AwaitTurn(api.OutcomeCompleted)
	assert.Contains(r.T, r.Andon.Model.LastRequest().Last(model.ToolResult), "not that one")

	// Andon must report the approval while the tool is still running.
	approval = r.requestApproval("timeout 50 sh -c 'until rm go; do sleep 0.1; done'")
	r.answerInTerminal(r.yes)
	assert.Equal(r.T, api.Approve, r.AwaitClosed(approval))
	r.Andon.Model.Reply("ran it")
	r.Andon.WriteFile(r.Path("go"), "")
	r.AwaitTurn(api.OutcomeCompleted)

	approval = r.requestApproval("touch refused")
	r.answerInTerminal(r.no)
	assert.Equal(r.T, api.Deny, r.AwaitClosed(approval))
	r.AwaitTurn(api.OutcomeCancelled)

	approval = r.requestApproval("echo both >> README.md")
	r.showDialog()
	r.Andon.Model.Reply("edited")
	r.Respond(approval, api.Approve, "")
	r.AwaitTurn(api.OutcomeCompleted)

	assert.Equal(r.T, "hello\napproved\nboth\n", r.Andon.ReadFile(r.Path("README.md")))
	assert.Equal(r.T, []api.Outcome{api.OutcomeCompleted, api.OutcomeDenied, api.OutcomeCompleted, api.OutcomeDenied, api.OutcomeCompleted}, r.ToolOutcomes())
}

func (r realAgent) checkCancelAndSteer() {
	approval := r.requestApproval("touch cancelled")
	r.Cancel()
	r.AwaitTurn(api.OutcomeCancelled)
	assert.Empty(r.T, r.AwaitClosed(approval))

	r.Andon.Model.Script(model.Reply{Hang: true})
	r.Deliver("never answered")
	r.Andon.Model.AwaitHeld()
	r.Cancel()
	r.AwaitTurn(api.OutcomeCancelled)

	r.Andon.Model.Otherwise(func(model.Request) model.Reply { return model.Say("steered") })
	r.Andon.Model.Script(model.Held("going", " on"))
	r.Deliver("go on")
	r.AwaitScreen("to interrupt")
	r.Andon.Await("the request", func() bool { return r.Andon.Model.LastRequest().Has("go on") })
	assert.Equal(r.T, "go on", r.Andon.Model.LastRequest().Last(model.User), "nothing is left of the cancelled prompt")
	r.AwaitMessage(r.Post(api.NewMessage{Text: "turn left", Steer: true}), api.MessageDelivered)
	r.Andon.Await("the steer to reach the model", func() bool {
		if r.Andon.Model.Held() > 0 {
			r.Andon.Model.Release()
		}
		return r.Andon.Model.LastRequest().Has("turn left")
	})
	r.Await("finish", func(now api.Session) bool {
		messages := r.Snapshot().Messages
		return now.Status == api.Idle && messages[len(messages)-1].Text == "steered"
	})
	r.Andon.Model.Otherwise(nil)
	r.Turns = len(r.Events("turn.finished"))
}

func (r realAgent) checkMessages() {
	assert.Contains(r.T, r.RunTurn(`!touch shell \`).Last(model.User), `!touch shell \`)
	assert.Contains(r.T, r.RunTurn("see @READ").Last(model.User), "see @READ")
	assert.Contains(r.T, r.RunTurn("choose:\n1. Yes\n2. No\n\n(y/n)").Last(model.User), "choose:\n1. Yes\n2. No\n\n(y/n)")

	long := strings.Repeat("a long line é世\n", 10_000) + "its end"
	assert.True(r.T, r.RunTurn(long).Has(long))

	r.Type("half")
	assert.Contains(r.T, r.AwaitMessage(r.Send("refused"), api.MessageFailed), "unsent text")
	r.Input(api.InputKeys, "C-w")

	r.Andon.Model.Otherwise(func(model.Request) model.Reply { return model.Fail(500, "scripted outage") })
	r.Deliver("fail now")
	assert.NotEmpty(r.T, harness.AwaitPayload[api.TurnRetrying](r.Session, 1).Error)
	r.Andon.Model.Otherwise(func(model.Request) model.Reply { return model.Fail(400, "scripted failure") })
	assert.Contains(r.T, r.AwaitTurn(api.OutcomeFailed), "scripted failure")
	assert.Equal(r.T, "fail now", r.Andon.Model.LastRequest().Last(model.User))
	r.Andon.Model.Otherwise(nil)
}

func (r realAgent) checkResume(prompt string) {
	before := r.Get().Usage
	r.StopAndResume()
	assert.True(r.T, r.RunTurn("remember?").Has(prompt))
	r.Await("count only the new tokens", func(now api.Session) bool { return now.Usage.OutputTokens == before.OutputTokens+100 })

	r.Andon.Model.Script(r.shell("touch resumed"), model.Say("as you wish"))
	r.Deliver("it still asks")
	r.Respond(r.AwaitEscalation("touch resumed"), api.Deny, "")
	r.AwaitTurn(api.OutcomeCompleted)

	r.Deliver("/clear")
	assert.False(r.T, r.RunTurn("a new start").Has(prompt))
	r.StopAndResume()
	request := r.RunTurn("and now?")
	assert.True(r.T, request.Has("a new start"))
	assert.False(r.T, request.Has(prompt))
}

func (r realAgent) checkNoStrayFiles() {
	assert.Equal(r.T, " M README.md", r.Andon.Git(r.Path(""), "status", "--porcelain", "--ignored"))
	assert.Empty(r.T, r.Andon.Git(r.Andon.Repo, "status", "--porcelain", "--ignored"))
	_, err := os.Stat(r.Andon.Path("home/own-hook-ran"))
	assert.NoError(r.T, err, "the user's own hook runs too")
}
