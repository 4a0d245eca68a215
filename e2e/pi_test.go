package e2e_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
)

// piChat is a conversation with real Pi. Starting Pi is slow, so a test takes several steps in one.
type piChat struct {
	*harness.Session
	a     *harness.Andon
	t     *testing.T
	turns int // that the test has seen end
}

func startPi(t *testing.T, options ...harness.Option) *piChat {
	t.Helper()
	return openPi(t, harness.Start(t, append([]harness.Option{harness.WithPi()}, options...)...), api.Settings{})
}

func openPi(t *testing.T, a *harness.Andon, settings api.Settings) *piChat {
	t.Helper()
	c := &piChat{Session: a.Create(api.NewSession{Agent: "pi", Settings: settings}), a: a, t: t}
	c.AwaitStatus(api.Idle)
	return c
}

func piBash(command string) model.Reply { return model.Call("bash", model.Input{"command": command}) }

func piWrite(path, content string) model.Reply {
	return model.Call("write", model.Input{"path": path, "content": content})
}

// send scripts the model's replies, and sends a message.
func (c *piChat) send(text string, replies ...model.Reply) api.Message {
	c.t.Helper()
	c.a.Model.Script(replies...)
	message, err := c.a.Client.Send(c.a.Context(), c.ID, api.NewMessage{Text: text})
	require.NoError(c.t, err)
	return message
}

func (c *piChat) steer(text string) api.Message {
	c.t.Helper()
	message, err := c.a.Client.Send(c.a.Context(), c.ID, api.NewMessage{Text: text, Steer: true})
	require.NoError(c.t, err)
	return message
}

func (c *piChat) cancel() {
	c.t.Helper()
	_, err := c.a.Client.Cancel(c.a.Context(), c.ID)
	require.NoError(c.t, err)
}

func (c *piChat) configure(settings api.Settings) {
	c.t.Helper()
	_, err := c.a.Client.Configure(c.a.Context(), c.ID, settings)
	require.NoError(c.t, err)
}

// awaitTurn waits for the next turn to end, which it must in this way, and gives its error.
func (c *piChat) awaitTurn(outcome api.Outcome) string {
	c.t.Helper()
	c.turns++
	turn := harness.AwaitPayload[api.TurnFinished](c.Session, c.turns)
	require.Equal(c.t, outcome, turn.Outcome, turn.Error)
	return turn.Error
}

// turn runs one that needs no human, and completes.
func (c *piChat) turn(text string, replies ...model.Reply) {
	c.t.Helper()
	c.send(text, replies...)
	c.awaitTurn(api.OutcomeCompleted)
}

func (c *piChat) awaitSettled(message api.Message) api.Message {
	c.t.Helper()
	c.a.Await("a message to settle", func() bool {
		for _, now := range c.Snapshot().Messages {
			if now.ID == message.ID {
				message = now
			}
		}
		return message.State != api.MessageQueued
	})
	return message
}

func (c *piChat) awaitOpen(kind api.EscalationKind) api.Escalation {
	c.t.Helper()
	return c.awaitOpenWhere("an escalation of the kind "+string(kind), func(e api.Escalation) bool { return e.Kind == kind })
}

// awaitAlert goes by the cause, since an earlier alert may have yet to be withdrawn.
func (c *piChat) awaitAlert(cause api.Cause) api.Escalation {
	c.t.Helper()
	return c.awaitOpenWhere("an alert of the cause "+string(cause), func(e api.Escalation) bool { return e.Kind == api.Alert && e.Cause == cause })
}

func (c *piChat) awaitOpenWhere(what string, fits func(api.Escalation) bool) (open api.Escalation) {
	c.t.Helper()
	c.Await("open "+what, func(api.Session) bool {
		for _, escalation := range c.Snapshot().Escalations {
			if open.ID == "" && fits(escalation) && escalation.State == api.EscalationOpen {
				open = escalation
			}
		}
		return open.ID != "" // One with a timeout may be gone when this is asked again.
	})
	return open
}

func (c *piChat) respond(to api.Escalation, decision api.Decision, text string, always api.RuleScope) {
	c.t.Helper()
	_, err := c.a.Client.Respond(c.a.Context(), to.ID, api.Response{Answer: api.Answer{Decision: decision, Text: text}, Always: always})
	require.NoError(c.t, err)
}

// attempt runs a turn of one tool call, which must ask, and gives what it asked.
func (c *piChat) attempt(call model.Reply, decision api.Decision, always api.RuleScope) api.Escalation {
	c.t.Helper()
	c.send("try it", call, model.Say("tried"))
	approval := c.awaitOpen(api.Approval)
	c.respond(approval, decision, "", always)
	c.awaitTurn(api.OutcomeCompleted)
	return approval
}

func (c *piChat) lastTool() api.ToolFinished {
	c.t.Helper()
	tools := harness.Payloads[api.ToolFinished](c.Session)
	require.NotEmpty(c.t, tools)
	return tools[len(tools)-1]
}

func (c *piChat) texts() (texts []string) {
	for _, message := range c.Snapshot().Messages {
		texts = append(texts, message.Text)
	}
	return texts
}

func (c *piChat) awaitWarning(text string) {
	c.t.Helper()
	c.Await("warn of "+text, func(api.Session) bool {
		return strings.Contains(fmt.Sprint(harness.Payloads[api.AgentWarned](c.Session)), text)
	})
}

// watch joins the deltas as a viewer does, and gives a way to wait until a draft reads so.
func (c *piChat) watch() (await func(api.DeltaKind, string)) {
	var drafts sync.Map
	deltas := c.a.Client.Deltas(c.t.Context(), c.ID)
	go func() {
		texts := map[string]string{}
		for delta := range deltas {
			if delta.Append {
				delta.Text = texts[delta.ID] + delta.Text
			}
			texts[delta.ID] = delta.Text
			drafts.Store(delta.Kind, delta.Text)
		}
	}()
	return func(kind api.DeltaKind, want string) {
		c.t.Helper()
		c.a.Await(fmt.Sprintf("a live %s of %q", kind, want), func() bool {
			text, _ := drafts.Load(kind)
			return text == want
		})
	}
}

// awaitPID reads the file in which a tool wrote a process id.
func (c *piChat) awaitPID(name string) (pid int) {
	c.t.Helper()
	c.a.Await("a pid in "+name, func() bool {
		text, _ := os.ReadFile(c.Path(name))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid > 0
	})
	return pid
}
