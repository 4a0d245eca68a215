package chat

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

// ACP is a session with an agent that speaks the Agent Client Protocol.
type ACP struct {
	Chat
	approvals int // how many approval requests the test has waited for
}

// NewACP wraps an existing session.
func NewACP(t *testing.T, a *harness.Andon, s *harness.Session) *ACP {
	t.Helper()
	return &ACP{Chat: Chat{Session: s, T: t, Andon: a}}
}

// OpenACP creates a session, and waits until its agent is idle.
func OpenACP(t *testing.T, a *harness.Andon, request api.NewSession) *ACP {
	t.Helper()
	c := NewACP(t, a, a.Create(request))
	c.AwaitStatus(api.Idle)
	return c
}

// StartACPStandIn starts an installation, and a session of the stand-in ACP agent.
// That agent treats each line of a message as a command: see package acpstandin.
func StartACPStandIn(t *testing.T, flags ...string) *ACP {
	t.Helper()
	return OpenACP(t, harness.Start(t, harness.WithACPStandIn(flags...)), api.NewSession{Agent: "standin"})
}

// ACPOptions is JSON for the four kinds of answer to a permission request, for ACPAsk.
const ACPOptions = `{"optionId":"forever","name":"","kind":"allow_always"},{"optionId":"never","name":"","kind":"reject_always"},` +
	`{"optionId":"no","name":"","kind":"reject_once"},{"optionId":"yes","name":"","kind":"allow_once"}`

// ACPAsk returns the line that makes the stand-in ask for permission. The call is the JSON fields of a tool call.
func ACPAsk(call, options string) string {
	return fmt.Sprintf(`ask {"sessionId":"only","toolCall":{"toolCallId":"t",%s},"options":[%s]}`, call, options)
}

// ACPAskToRun returns the line that makes the stand-in ask for permission to run a shell command.
func ACPAskToRun(command string) string {
	return ACPAsk(fmt.Sprintf(`"title":"Run a thing","kind":"execute","rawInput":{"command":%q}`, command), ACPOptions)
}

// Send sends these lines as one message.
func (c *ACP) Send(lines ...string) {
	c.T.Helper()
	c.Post(api.NewMessage{Text: strings.Join(lines, "\n")})
}

// AwaitApproval waits for the agent's next request for approval, and returns it.
func (c *ACP) AwaitApproval() api.Request {
	c.T.Helper()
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

// AwaitApprovalOf is AwaitApproval for a request that must be about this tool and target.
func (c *ACP) AwaitApprovalOf(tool, target string) api.Request {
	c.T.Helper()
	request := c.AwaitApproval()
	require.Equal(c.T, &api.Subject{Tool: tool, Target: target}, request.Subject)
	assert.Contains(c.T, request.Detail, target)
	return request
}

func (c *ACP) Approve(request api.Request) {
	c.T.Helper()
	c.Respond(request, api.Response{Answer: api.Answer{Decision: api.Approve}})
}

func (c *ACP) Deny(request api.Request, reason string) {
	c.T.Helper()
	c.Respond(request, api.Response{Answer: api.Answer{Decision: api.Deny, Text: reason}})
}

func (c *ACP) Respond(request api.Request, response api.Response) {
	c.T.Helper()
	c.respond(request.ID, response)
}

// Configure changes the session's settings. If they name a model, it waits until the agent has switched to it.
func (c *ACP) Configure(settings api.Settings) {
	c.T.Helper()
	harness.Must(c.Andon.Client.Configure(c.Andon.Context(), c.ID, settings))(c.T)
	c.Await("switch its model", func(now api.Session) bool { return settings.Model == "" || now.Model == settings.Model })
}

// Replies returns the text of the agent's messages, oldest first.
func (c *ACP) Replies() (texts []string) {
	c.T.Helper()
	for _, message := range harness.Payloads[api.MessageCreated](c.Session) {
		if message.Role == api.RoleAssistant {
			texts = append(texts, message.Text)
		}
	}
	return texts
}

func (c *ACP) LastReply() string {
	c.T.Helper()
	replies := c.Replies()
	require.NotEmpty(c.T, replies)
	return replies[len(replies)-1]
}

// Warnings returns the session's warnings, one on each line.
func (c *ACP) Warnings() string {
	c.T.Helper()
	var text strings.Builder
	for _, warning := range harness.Payloads[api.AgentWarned](c.Session) {
		text.WriteString(warning.Text + "\n")
	}
	return text.String()
}
