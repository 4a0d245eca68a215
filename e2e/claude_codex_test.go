//go:build heavy

package e2e_test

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
)

// realAgent is real Claude Code or Codex, on the scripted model.
type realAgent struct {
	*ttyAgent
	shell func(command string) model.Reply // a tool call that needs leave
	// Its own dialog for an approval: the key that brings it up, if one must, its text, and the keys that answer it.
	summon, dialog, yes, no string
}

var oneRealAgent sync.Mutex // They are large, and slow each other down.

func installReal(t *testing.T, name string) *harness.Andon {
	t.Helper()
	a := harness.Install(t, harness.WithAgents(name))
	oneRealAgent.Lock()
	t.Cleanup(oneRealAgent.Unlock)
	// Whatever it would still fetch from elsewhere ends at the model, which refuses it.
	a.Env = append(a.Env, "HTTPS_PROXY="+a.Model.URL, "NO_PROXY=127.0.0.1")
	return a
}

func startReal(t *testing.T, a *harness.Andon, agent, prompt string) *ttyAgent {
	t.Helper()
	a.Restart()
	s := &ttyAgent{Session: a.Create(api.NewSession{Agent: agent, Prompt: prompt}), a: a, t: t}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(s.Tmux().Screen())
		}
	})
	return s
}

func (s *ttyAgent) awaitScreen(text string) {
	s.t.Helper()
	s.Tmux().AwaitScreen(text)
}

// choose answers a start-up dialog in the terminal, which must have been raised.
func (s *ttyAgent) choose(dialog string, keys ...string) {
	s.t.Helper()
	raised := s.awaitAsked(dialog)
	require.Empty(s.t, s.a.Model.Requests())
	for _, key := range keys {
		s.Input(api.InputKeys, key)
	}
	s.awaitClosed(raised)
}

// turn runs one that needs no human, and gives what the model was asked.
func (s *ttyAgent) turn(text string) model.Request {
	s.t.Helper()
	s.a.Model.Reply("done")
	s.deliver(text)
	s.awaitTurn(api.OutcomeCompleted)
	return s.a.Model.LastRequest()
}

func (r realAgent) attempt(command string) api.Escalation {
	r.t.Helper()
	r.a.Model.Script(r.shell(command))
	r.deliver("run a command")
	approval := r.awaitAsked(command)
	require.Equal(r.t, api.Approval, approval.Kind)
	return approval
}

func (r realAgent) showDialog() {
	r.t.Helper()
	if r.summon != "" {
		r.awaitScreen("Needs approval")
		r.Input(api.InputKeys, r.summon)
	}
	r.awaitScreen(r.dialog)
}

func (r realAgent) answerAtTheKeys(key string) {
	r.t.Helper()
	r.showDialog()
	r.pressWhileShown(key, r.dialog)
}

// pressWhileShown presses again if it must, as a human would: Claude ignores a key that comes too soon after a dialog.
func (r realAgent) pressWhileShown(key, text string) {
	r.t.Helper()
	var pressed time.Time
	r.a.Await("the screen to lose "+text, func() bool {
		shows := strings.Contains(r.Tmux().Screen(), text)
		if shows && time.Since(pressed) > 4*time.Second {
			pressed = time.Now()
			r.Type(key)
		}
		return !shows
	})
}

func (r realAgent) checkFirstTurnOutlivesTheCore(prompt string) {
	r.a.Model.AwaitHeld()
	assert.False(r.t, r.AwaitStatus(api.Working).StatusGuessed)
	r.a.Kill()
	r.a.Model.Release()
	r.a.Restart()
	r.awaitTurn(api.OutcomeCompleted)

	require.Len(r.t, r.a.Model.Requests(), 1)
	assert.Equal(r.t, prompt, r.a.Model.LastRequest().Last(model.User))
	messages := r.Snapshot().Messages
	require.Len(r.t, messages, 2)
	assert.Equal(r.t, api.MessageDelivered, messages[0].State)
	assert.Equal(r.t, "one two", messages[1].Text)
	usage := r.Await("count tokens", func(now api.Session) bool { return now.Usage.OutputTokens > 0 }).Usage
	assert.Equal(r.t, api.Usage{InputTokens: 1000, OutputTokens: 100}, usage)
}

func (r realAgent) checkApprovals() {
	approval := r.attempt("echo approved >> README.md")
	r.a.Kill()
	r.a.Restart()
	r.a.Model.Reply("edited")
	r.respond(approval, api.Approve, "")
	r.awaitTurn(api.OutcomeCompleted)
	assert.Contains(r.t, r.a.MustRun("diff", r.ID), "+approved")

	approval = r.attempt("touch denied")
	r.a.Model.Reply("as you wish")
	r.respond(approval, api.Deny, "not that one")
	r.awaitTurn(api.OutcomeCompleted)
	assert.Contains(r.t, r.a.Model.LastRequest().Last(model.ToolResult), "not that one")

	// The Yes must show while the tool still runs.
	approval = r.attempt("timeout 50 sh -c 'until rm go; do sleep 0.1; done'")
	r.answerAtTheKeys(r.yes)
	assert.Equal(r.t, api.Approve, r.awaitClosed(approval))
	r.a.Model.Reply("ran it")
	r.a.WriteFile(r.Path("go"), "")
	r.awaitTurn(api.OutcomeCompleted)

	approval = r.attempt("touch refused")
	r.answerAtTheKeys(r.no)
	assert.Equal(r.t, api.Deny, r.awaitClosed(approval))
	r.awaitTurn(api.OutcomeCancelled)

	approval = r.attempt("echo both >> README.md")
	r.showDialog()
	r.a.Model.Reply("edited")
	r.respond(approval, api.Approve, "")
	r.awaitTurn(api.OutcomeCompleted)

	assert.Equal(r.t, "hello\napproved\nboth\n", r.a.ReadFile(r.Path("README.md")))
	assert.Equal(r.t, []api.Outcome{api.OutcomeCompleted, api.OutcomeDenied, api.OutcomeCompleted, api.OutcomeDenied, api.OutcomeCompleted}, r.toolOutcomes())
}

func (r realAgent) checkCancelAndSteer() {
	approval := r.attempt("touch cancelled")
	r.cancel()
	r.awaitTurn(api.OutcomeCancelled)
	assert.Empty(r.t, r.awaitClosed(approval))

	r.a.Model.Script(model.Reply{Hang: true})
	r.deliver("never answered")
	r.a.Model.AwaitHeld()
	r.cancel()
	r.awaitTurn(api.OutcomeCancelled)

	r.a.Model.Otherwise(func(model.Request) model.Reply { return model.Say("steered") })
	r.a.Model.Script(model.Held("going", " on"))
	r.deliver("go on")
	r.awaitScreen("to interrupt")
	r.a.Await("the request", func() bool { return r.a.Model.LastRequest().Has("go on") })
	assert.Equal(r.t, "go on", r.a.Model.LastRequest().Last(model.User), "nothing is left of the cancelled prompt")
	r.awaitFate(r.post(api.NewMessage{Text: "turn left", Steer: true}), api.MessageDelivered)
	r.a.Await("the steer to reach the model", func() bool {
		if r.a.Model.Held() > 0 {
			r.a.Model.Release()
		}
		return r.a.Model.LastRequest().Has("turn left")
	})
	r.Await("finish", func(now api.Session) bool {
		messages := r.Snapshot().Messages
		return now.Status == api.Idle && messages[len(messages)-1].Text == "steered"
	})
	r.a.Model.Otherwise(nil)
	r.turns = len(r.Events("turn.finished"))
}

func (r realAgent) checkMessages() {
	assert.Contains(r.t, r.turn(`!touch shell \`).Last(model.User), `!touch shell \`)
	assert.Contains(r.t, r.turn("see @READ").Last(model.User), "see @READ")
	assert.Contains(r.t, r.turn("choose:\n1. Yes\n2. No\n\n(y/n)").Last(model.User), "choose:\n1. Yes\n2. No\n\n(y/n)")

	long := strings.Repeat("a long line é世\n", 10_000) + "its end"
	assert.True(r.t, r.turn(long).Has(long))

	r.Type("half")
	assert.Contains(r.t, r.awaitFate(r.send("refused"), api.MessageFailed), "unsent text")
	r.Input(api.InputKeys, "C-w")

	r.a.Model.Otherwise(func(model.Request) model.Reply { return model.Fail(500, "scripted outage") })
	r.deliver("fail now")
	assert.NotEmpty(r.t, harness.AwaitPayload[api.TurnRetrying](r.Session, 1).Error)
	r.a.Model.Otherwise(func(model.Request) model.Reply { return model.Fail(400, "scripted failure") })
	assert.Contains(r.t, r.awaitTurn(api.OutcomeFailed), "scripted failure")
	assert.Equal(r.t, "fail now", r.a.Model.LastRequest().Last(model.User))
	r.a.Model.Otherwise(nil)
}

func (r realAgent) checkResume(prompt string) {
	before := r.Now().Usage
	r.stopAndResume()
	assert.True(r.t, r.turn("remember?").Has(prompt))
	r.Await("count only the new tokens", func(now api.Session) bool { return now.Usage.OutputTokens == before.OutputTokens+100 })

	r.a.Model.Script(r.shell("touch resumed"), model.Say("as you wish"))
	r.deliver("it still asks")
	r.respond(r.awaitAsked("touch resumed"), api.Deny, "")
	r.awaitTurn(api.OutcomeCompleted)

	r.deliver("/clear")
	assert.False(r.t, r.turn("a new start").Has(prompt))
	r.stopAndResume()
	request := r.turn("and now?")
	assert.True(r.t, request.Has("a new start"))
	assert.False(r.t, request.Has(prompt))
}

func (r realAgent) checkTraces() {
	assert.Equal(r.t, " M README.md", r.a.Git(r.Path(""), "status", "--porcelain", "--ignored"))
	assert.Empty(r.t, r.a.Git(r.a.Repo, "status", "--porcelain", "--ignored"))
	_, err := os.Stat(r.a.Path("home/own-hook-ran"))
	assert.NoError(r.t, err, "the user's own hook runs too")
}
