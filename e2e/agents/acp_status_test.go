package agents

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

func TestACPWorkOutsideAPromptIsATurn(t *testing.T) {
	c := chat.StartACPStandIn(t)
	c.Send("say done", "later "+chat.ACPAskToRun("make"), `later update {"sessionUpdate":"tool_call_update","toolCallId":"t","status":"completed"}`)
	request := c.AwaitApprovalOf(api.SubjectCommand, "make")
	assert.False(t, c.Get().Finished)
	c.Approve(request)

	c.Andon.MustRun("wait", c.ID)
	assert.Contains(t, c.Replies(), "got selected yes")
	assert.Equal(t, api.OutcomeCompleted, c.LastTool().Outcome)
}

func TestACPTextOutsideAPromptIsLogged(t *testing.T) {
	c := chat.StartACPStandIn(t)
	c.Send("say done", "later flood 20000", "later say !")
	c.Await("log all of the late text", func(api.Session) bool {
		said := c.Replies()
		return len(said) > 0 && strings.HasSuffix(said[len(said)-1], "!")
	})
}

func TestACPTurnThatIgnoresACancelIsReportedAsCompleted(t *testing.T) {
	c := chat.StartACPStandIn(t)
	c.Send("deaf", "deaf", "say all done")
	c.AwaitStatus(api.Working)
	c.Cancel()
	c.AwaitTurn(api.OutcomeCompleted)
}

func TestACPUnlistedSlashCommandFailsIfTheAgentDoesNotReply(t *testing.T) {
	c := chat.StartACPStandIn(t)
	c.Send(`update {"sessionUpdate":"available_commands_update","availableCommands":[{"name":"tidy","description":""}]}`, "say listed")
	c.AwaitTurn(api.OutcomeCompleted)

	c.Send("/tidy up")
	c.AwaitTurn(api.OutcomeCompleted)
	c.Send("/checkout is broken")
	assert.Contains(t, c.AwaitTurn(api.OutcomeFailed), "without an answer")
}

func TestACPAgentIsLoggedInWhenItRequiresAuthentication(t *testing.T) {
	c := chat.StartACPStandIn(t, "-logged-out", "-logins=terminal key")
	c.Send("say hello", "expire")
	c.AwaitTurn(api.OutcomeCompleted)

	t.Log("again when the login has expired, and after a resume")
	c.Send("say again")
	c.AwaitTurn(api.OutcomeCompleted)
	c.StopAndResume()
	assert.Equal(t, []string{"hello", "again"}, c.Replies())
	assert.Empty(t, c.Events("escalation", "agent.warned"))
}

func TestACPAgentWithSeveralWaysToLogInAsksUntilOneWorks(t *testing.T) {
	a := harness.Start(t, harness.WithACPStandIn("-logged-out", "-logins=browser key"))
	c := chat.NewACP(t, a, a.Create(api.NewSession{Agent: "standin", Prompt: "say hello"}))
	choose := func(method string) {
		question := c.AwaitStatus(api.Prompting).Waiting[0]
		c.Respond(api.Request{ID: question.ID}, api.Response{Answer: api.Answer{Decision: api.Reply, Text: method}})
	}

	choose("By browser")
	assert.Contains(t, c.AwaitStatus(api.Ended).Error, "By browser failed")
	harness.Must(a.Client.Resume(a.Context(), c.ID))(t)
	choose("By key")
	c.AwaitTurn(api.OutcomeCompleted)
	assert.Equal(t, []string{"hello"}, c.Replies())
	c.StopAndResume()
}
