package e2e_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

// acpChat is an operator's side of a session with an ACP agent.
type acpChat struct {
	*harness.Session
	t *testing.T
	a *harness.Andon

	turns, approvals int // how many have been awaited
}

func openACP(t *testing.T, a *harness.Andon, request api.NewSession) *acpChat {
	t.Helper()
	c := &acpChat{Session: a.Create(request), t: t, a: a}
	c.AwaitStatus(api.Idle)
	return c
}

func (c *acpChat) send(lines ...string) {
	c.t.Helper()
	c.post(api.NewMessage{Text: strings.Join(lines, "\n")})
}

func (c *acpChat) post(message api.NewMessage) {
	c.t.Helper()
	_, err := c.a.Client.Send(c.a.Context(), c.ID, message)
	require.NoError(c.t, err)
}

// ends waits for the next turn to end so, and gives its error.
func (c *acpChat) ends(outcome api.Outcome) string {
	c.t.Helper()
	c.turns++
	turn := harness.AwaitPayload[api.TurnFinished](c.Session, c.turns)
	require.Equal(c.t, outcome, turn.Outcome, turn.Error)
	return turn.Error
}

// asks waits for the next approval.
func (c *acpChat) asks() api.Request {
	c.t.Helper()
	var approvals []api.Request
	c.Await("ask for approval", func(api.Session) bool {
		approvals = nil
		for _, opened := range harness.Payloads[api.EscalationOpened](c.Session) {
			if opened.Kind == api.Approval {
				approvals = append(approvals, opened.Request)
			}
		}
		return len(approvals) > c.approvals
	})
	c.approvals++
	return approvals[c.approvals-1]
}

func (c *acpChat) asksFor(tool, target string) api.Request {
	c.t.Helper()
	request := c.asks()
	require.Equal(c.t, &api.Subject{Tool: tool, Target: target}, request.Subject)
	assert.Contains(c.t, request.Detail, target)
	return request
}

func (c *acpChat) approve(request api.Request) {
	c.t.Helper()
	c.respond(request, api.Response{Answer: api.Answer{Decision: api.Approve}})
}

func (c *acpChat) deny(request api.Request, reason string) {
	c.t.Helper()
	c.respond(request, api.Response{Answer: api.Answer{Decision: api.Deny, Text: reason}})
}

func (c *acpChat) respond(request api.Request, response api.Response) {
	c.t.Helper()
	_, err := c.a.Client.Respond(c.a.Context(), request.ID, response)
	require.NoError(c.t, err)
}

func (c *acpChat) cancel() {
	c.t.Helper()
	_, err := c.a.Client.Cancel(c.a.Context(), c.ID)
	require.NoError(c.t, err)
}

func (c *acpChat) configure(settings api.Settings) {
	c.t.Helper()
	_, err := c.a.Client.Configure(c.a.Context(), c.ID, settings)
	require.NoError(c.t, err)
	c.Await("take its model", func(now api.Session) bool { return settings.Model == "" || now.Model == settings.Model })
}

func (c *acpChat) stopAndResume() {
	c.t.Helper()
	c.Stop()
	c.resume()
}

func (c *acpChat) resume() {
	c.t.Helper()
	_, err := c.a.Client.Resume(c.a.Context(), c.ID)
	require.NoError(c.t, err)
	c.AwaitStatus(api.Idle)
}

// said gives the agent's messages.
func (c *acpChat) said() (texts []string) {
	c.t.Helper()
	for _, message := range harness.Payloads[api.MessageCreated](c.Session) {
		if message.Role == api.RoleAssistant {
			texts = append(texts, message.Text)
		}
	}
	return texts
}

func (c *acpChat) lastSaid() string {
	c.t.Helper()
	said := c.said()
	require.NotEmpty(c.t, said)
	return said[len(said)-1]
}

func (c *acpChat) lastTool() api.ToolFinished {
	c.t.Helper()
	tools := harness.Payloads[api.ToolFinished](c.Session)
	require.NotEmpty(c.t, tools)
	return tools[len(tools)-1]
}

func (c *acpChat) warnings() (text string) {
	c.t.Helper()
	for _, warning := range harness.Payloads[api.AgentWarned](c.Session) {
		text += warning.Text + "\n"
	}
	return text
}
