package e2e_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func TestACPWorkOutsideAPromptIsATurn(t *testing.T) {
	c := startACPStandIn(t)
	c.send("say done", "later "+acpAskToRun("make"), `later update {"sessionUpdate":"tool_call_update","toolCallId":"t","status":"completed"}`)
	request := c.asksFor(api.SubjectCommand, "make")
	assert.False(t, c.Now().Finished)
	c.approve(request)

	c.a.MustRun("wait", c.ID)
	assert.Contains(t, c.said(), "got selected yes")
	assert.Equal(t, api.OutcomeCompleted, c.lastTool().Outcome)
}

func TestACPTextOutsideAPromptIsLogged(t *testing.T) {
	c := startACPStandIn(t)
	c.send("say done", "later flood 20000", "later say !")
	c.Await("log all of the late text", func(api.Session) bool {
		said := c.said()
		return len(said) > 0 && strings.HasSuffix(said[len(said)-1], "!")
	})
}

func TestACPTurnThatRunsOnAfterACancelIsNotCalledCancelled(t *testing.T) {
	c := startACPStandIn(t)
	c.send("deaf", "deaf", "say all done")
	c.AwaitStatus(api.Working)
	c.cancel()
	c.ends(api.OutcomeCompleted)
}

func TestACPCommandThatTheAgentDoesNotListNeedsAnAnswer(t *testing.T) {
	c := startACPStandIn(t)
	c.send(`update {"sessionUpdate":"available_commands_update","availableCommands":[{"name":"tidy","description":""}]}`, "say listed")
	c.ends(api.OutcomeCompleted)

	c.send("/tidy up")
	c.ends(api.OutcomeCompleted)
	c.send("/checkout is broken")
	assert.Contains(t, c.ends(api.OutcomeFailed), "without an answer")
}

func TestACPAgentThatRequiresAuthenticateGetsIt(t *testing.T) {
	c := startACPStandIn(t, "-logged-out", "-logins=terminal key")
	c.send("say hello", "expire")
	c.ends(api.OutcomeCompleted)

	t.Log("again when the login has expired, and after a resume")
	c.send("say again")
	c.ends(api.OutcomeCompleted)
	c.stopAndResume()
	assert.Equal(t, []string{"hello", "again"}, c.said())
	assert.Empty(t, c.Events("escalation", "agent.warned"))
}

func TestACPAgentWithSeveralWaysToLogInAsksUntilOneWorks(t *testing.T) {
	a := harness.Start(t, harness.WithACPStandIn("-logged-out", "-logins=browser key"))
	c := &acpChat{Session: a.Create(api.NewSession{Agent: "standin", Prompt: "say hello"}), a: a, t: t}
	choose := func(method string) {
		question := c.AwaitStatus(api.Prompting).Waiting[0]
		c.respond(api.Request{ID: question.ID}, api.Response{Answer: api.Answer{Decision: api.Reply, Text: method}})
	}

	choose("By browser")
	assert.Contains(t, c.AwaitStatus(api.Ended).Error, "By browser failed")
	got(a.Client.Resume(a.Context(), c.ID))(t)
	choose("By key")
	c.ends(api.OutcomeCompleted)
	assert.Equal(t, []string{"hello"}, c.said())
	c.stopAndResume()
}
