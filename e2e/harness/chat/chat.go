// Package chat plays the operator's side of a conversation with an agent, for the end-to-end tests.
//
// There is one type for each way in which Andon drives an agent: Terminal, ACP and Pi.
// Each embeds Chat, which has what they share. Start reading there.
package chat

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
)

// Chat is a session with an agent of any kind.
type Chat struct {
	*harness.Session
	T     *testing.T
	Andon *harness.Andon

	// Turns counts the finished turns that the test has waited for. AwaitTurn waits for the next one.
	Turns int
}

// Post sends a message. It does not wait for the message to be delivered.
func (c *Chat) Post(message api.NewMessage) api.Message {
	c.T.Helper()
	return harness.Must(c.Andon.Client.Send(c.Andon.Context(), c.ID, message))(c.T)
}

// Cancel asks the agent to stop its turn. It does not wait for that.
func (c *Chat) Cancel() {
	c.T.Helper()
	harness.Must(c.Andon.Client.Cancel(c.Andon.Context(), c.ID))(c.T)
}

// Resume resumes an ended session, and waits until the agent is idle.
func (c *Chat) Resume() {
	c.T.Helper()
	harness.Resume(c.T, c.Andon, c.Session)
	c.AwaitStatus(api.Idle)
}

// StopAndResume restarts the agent, and waits until it is idle.
func (c *Chat) StopAndResume() {
	c.T.Helper()
	c.Stop()
	c.Resume()
}

// AwaitTurn waits for the next turn to finish, requires this outcome, and returns the turn's error text.
func (c *Chat) AwaitTurn(outcome api.Outcome) string {
	c.T.Helper()
	c.Turns++
	turn := harness.AwaitPayload[api.TurnFinished](c.Session, c.Turns)
	require.Equal(c.T, outcome, turn.Outcome, turn.Error)
	return turn.Error
}

// LastTool returns the tool call that finished last.
func (c *Chat) LastTool() api.ToolFinished {
	c.T.Helper()
	tools := harness.Payloads[api.ToolFinished](c.Session)
	require.NotEmpty(c.T, tools)
	return tools[len(tools)-1]
}

// ToolOutcomes returns the outcome of every finished tool call, oldest first.
func (c *Chat) ToolOutcomes() (outcomes []api.Outcome) {
	c.T.Helper()
	for _, tool := range harness.Payloads[api.ToolFinished](c.Session) {
		outcomes = append(outcomes, tool.Outcome)
	}
	return outcomes
}

// refresh returns a message's present state.
func (c *Chat) refresh(message api.Message) api.Message {
	c.T.Helper()
	for _, current := range c.Snapshot().Messages {
		if current.ID == message.ID {
			return current
		}
	}
	return message
}

func (c *Chat) respond(escalationID string, response api.Response) {
	c.T.Helper()
	harness.Must(c.Andon.Client.Respond(c.Andon.Context(), escalationID, response))(c.T)
}

// CheckApprovalNoteArrives makes a real agent run a command, approves it with a note, and checks
// that the model gets the note. The function shell returns the agent's tool call for a command.
func CheckApprovalNoteArrives(t *testing.T, a *harness.Andon, agent string, shell func(command string) model.Reply) {
	t.Helper()
	a.Model.Script(shell("until rm go; do sleep 0.1; done; touch ran"))
	a.Model.Otherwise(func(model.Request) model.Reply { return model.Say("noted") })
	s := NewTerminal(t, a, a.NewSession(agent, "run it"))

	s.Respond(s.AwaitEscalation("touch ran"), api.Approve, "and use tabs")
	s.AwaitStatus(api.Working)
	a.WriteFile(s.Path("go"), "")
	a.MustRun("wait", s.ID)

	assert.True(t, a.Model.LastRequest().Has("and use tabs"))
	assert.FileExists(t, s.Path("ran"), "the note does not interrupt the tool")
}
