package chat

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
)

// Pi is a session with real Pi, on the scripted model. Pi is slow to start,
// so a test often takes several steps in one session.
type Pi struct{ Chat }

// NewPi wraps an existing session.
func NewPi(t *testing.T, a *harness.Andon, s *harness.Session) *Pi {
	t.Helper()
	return &Pi{Chat{Session: s, T: t, Andon: a}}
}

// StartPi starts an installation and a session of Pi, and waits until Pi is idle.
func StartPi(t *testing.T, options ...harness.Option) *Pi {
	t.Helper()
	a := harness.Start(t, append([]harness.Option{harness.WithPi()}, options...)...)
	return OpenPi(t, a, api.Settings{})
}

// OpenPi creates a session of Pi, and waits until Pi is idle.
func OpenPi(t *testing.T, a *harness.Andon, settings api.Settings) *Pi {
	t.Helper()
	c := NewPi(t, a, a.Create(api.NewSession{Agent: "pi", Settings: settings}))
	c.AwaitStatus(api.Idle)
	return c
}

// PiBash returns the model's reply that makes Pi run a shell command.
func PiBash(command string) model.Reply { return model.Call("bash", model.Input{"command": command}) }

// PiWrite returns the model's reply that makes Pi write a file.
func PiWrite(path, content string) model.Reply {
	return model.Call("write", model.Input{"path": path, "content": content})
}

// PiEdit returns the model's reply that makes Pi replace text in a file.
func PiEdit(path, from, to string) model.Reply {
	return model.Call("edit", model.Input{"path": path, "edits": []model.Input{{"oldText": from, "newText": to}}})
}

// Send queues the model's replies, and then sends a message.
func (c *Pi) Send(text string, replies ...model.Reply) api.Message {
	c.T.Helper()
	c.Andon.Model.Script(replies...)
	return c.Post(api.NewMessage{Text: text})
}

// Steer sends a message that joins the current turn, if there is one.
func (c *Pi) Steer(text string) api.Message {
	c.T.Helper()
	return c.Post(api.NewMessage{Text: text, Steer: true})
}

// Configure changes the session's settings. It does not wait for Pi to apply them.
func (c *Pi) Configure(settings api.Settings) {
	c.T.Helper()
	harness.Must(c.Andon.Client.Configure(c.Andon.Context(), c.ID, settings))(c.T)
}

// RunTurn is Send for a turn that needs no approval. It waits for the turn to complete.
func (c *Pi) RunTurn(text string, replies ...model.Reply) {
	c.T.Helper()
	c.Send(text, replies...)
	c.AwaitTurn(api.OutcomeCompleted)
}

// AwaitSettled waits until a message is no longer queued, and returns it.
func (c *Pi) AwaitSettled(message api.Message) api.Message {
	c.T.Helper()
	c.Andon.Await("a message to settle", func() bool {
		message = c.refresh(message)
		return message.State != api.MessageQueued
	})
	return message
}

// AwaitOpen waits for an open escalation of this kind, and returns it.
func (c *Pi) AwaitOpen(kind api.EscalationKind) api.Escalation {
	c.T.Helper()
	return c.awaitOpenWhere("an escalation of the kind "+string(kind), func(e api.Escalation) bool { return e.Kind == kind })
}

// AwaitAlert waits for an open alert with this cause. AwaitOpen could return an earlier alert that is about to be withdrawn.
func (c *Pi) AwaitAlert(cause api.Cause) api.Escalation {
	c.T.Helper()
	return c.awaitOpenWhere("an alert with the cause "+string(cause), func(e api.Escalation) bool {
		return e.Kind == api.Alert && e.Cause == cause
	})
}

func (c *Pi) awaitOpenWhere(what string, matches func(api.Escalation) bool) (open api.Escalation) {
	c.T.Helper()
	// Keep the first match: an escalation with a timeout may be gone when Await checks the condition again.
	c.Await("open "+what, func(api.Session) bool {
		for _, escalation := range c.Snapshot().Escalations {
			if open.ID == "" && matches(escalation) && escalation.State == api.EscalationOpen {
				open = escalation
			}
		}
		return open.ID != ""
	})
	return open
}

// Respond answers an escalation. If always is not empty, the answer also makes a rule with that scope.
func (c *Pi) Respond(to api.Escalation, decision api.Decision, text string, always api.RuleScope) {
	c.T.Helper()
	c.respond(to.ID, api.Response{Answer: api.Answer{Decision: decision, Text: text}, Always: always})
}

// TryTool runs a turn with one tool call that needs approval, answers it, and returns the request for approval.
func (c *Pi) TryTool(call model.Reply, decision api.Decision, always api.RuleScope) api.Escalation {
	c.T.Helper()
	c.Send("try it", call, model.Say("tried"))
	approval := c.AwaitOpen(api.Approval)
	c.Respond(approval, decision, "", always)
	c.AwaitTurn(api.OutcomeCompleted)
	return approval
}

// AwaitWarning waits until the session has logged a warning that contains this text.
func (c *Pi) AwaitWarning(text string) {
	c.T.Helper()
	c.Await("warn of "+text, func(api.Session) bool { return strings.Contains(harness.WarningsOf(c.Session), text) })
}

// WatchDeltas follows the text that the agent is still writing, as a viewer does.
// The function that it returns waits until the latest text of a kind equals want.
func (c *Pi) WatchDeltas() (await func(kind api.DeltaKind, want string)) {
	var latest sync.Map
	deltas := c.Andon.Client.Deltas(c.T.Context(), c.ID)
	go func() {
		texts := map[string]string{}
		for delta := range deltas {
			if delta.Append {
				delta.Text = texts[delta.ID] + delta.Text
			}
			texts[delta.ID] = delta.Text
			latest.Store(delta.Kind, delta.Text)
		}
	}()
	return func(kind api.DeltaKind, want string) {
		c.T.Helper()
		c.Andon.Await(fmt.Sprintf("a live %s of %q", kind, want), func() bool {
			text, _ := latest.Load(kind)
			return text == want
		})
	}
}

// AwaitPID waits until a tool has written a process id to a file in the worktree, and returns the id.
func (c *Pi) AwaitPID(name string) (pid int) {
	c.T.Helper()
	c.Andon.Await("a pid in "+name, func() bool {
		text, _ := os.ReadFile(c.Path(name)) // The file may not exist yet.
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid > 0
	})
	return pid
}
