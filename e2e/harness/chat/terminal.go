package chat

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
)

// Terminal is a session with an agent that Andon drives by typing in its terminal, such as Claude Code.
type Terminal struct{ Chat }

// NewTerminal wraps an existing session.
func NewTerminal(t *testing.T, a *harness.Andon, s *harness.Session) *Terminal {
	t.Helper()
	return &Terminal{Chat{Session: s, T: t, Andon: a}}
}

// StartCommand configures a command as the agent that the request names, and creates the session.
// It replaces the config file.
func StartCommand(t *testing.T, a *harness.Andon, request api.NewSession, command ...string) *Terminal {
	t.Helper()
	argv, err := json.Marshal(command)
	require.NoError(t, err)
	a.WriteFile(a.Config, fmt.Sprintf("[agents.%s]\ncommand = %s\n", request.Agent, argv))
	return NewTerminal(t, a, a.Create(request))
}

// StartMimic starts an installation, and a session of the stand-in terminal agent: see package mimic.
// If the request names the agent "claude", the stand-in also calls Claude Code's hooks.
func StartMimic(t *testing.T, request api.NewSession, flags ...string) *Terminal {
	t.Helper()
	a := harness.Start(t)
	return StartCommand(t, a, request, append([]string{harness.MimicPath(t), "-log", a.Path("log")}, flags...)...)
}

// MimicLog returns the messages and dialog answers that the stand-in has received.
func (s *Terminal) MimicLog() (entries []string) {
	s.T.Helper()
	data, _ := os.ReadFile(s.Andon.Path("log")) // The file does not exist before the first entry.
	for line := range strings.Lines(string(data)) {
		if entry, err := strconv.Unquote(strings.TrimSpace(line)); err == nil {
			entries = append(entries, entry)
		}
	}
	return entries
}

// AwaitMimicLog waits until MimicLog has as many entries as want, and requires that they are equal.
func (s *Terminal) AwaitMimicLog(want ...string) {
	s.T.Helper()
	s.Andon.Await(fmt.Sprintf("the agent to log %.200q", want), func() bool { return len(s.MimicLog()) >= len(want) })
	require.Equal(s.T, want, s.MimicLog())
}

// Send sends a message. It does not wait for the message to be delivered.
func (s *Terminal) Send(text string) api.Message {
	s.T.Helper()
	return s.Post(api.NewMessage{Text: text})
}

// AwaitMessage waits until a message is no longer queued, requires this state, and returns the message's error text.
func (s *Terminal) AwaitMessage(message api.Message, state api.MessageState) string {
	s.T.Helper()
	s.Await("settle a message", func(api.Session) bool {
		message = s.refresh(message)
		return message.State != api.MessageQueued
	})
	require.Equal(s.T, state, message.State, message.Error)
	return message.Error
}

// Deliver sends a message, and waits until it is delivered.
func (s *Terminal) Deliver(text string) {
	s.T.Helper()
	s.AwaitMessage(s.Send(text), api.MessageDelivered)
}

// RunTurn runs a turn in which the model only says "done", and returns the request that the model got.
func (s *Terminal) RunTurn(text string) model.Request {
	s.T.Helper()
	s.Andon.Model.Reply("done")
	s.Deliver(text)
	s.AwaitTurn(api.OutcomeCompleted)
	return s.Andon.Model.LastRequest()
}

// AwaitEscalation waits for an open escalation that has this text in its title or detail, and returns it.
func (s *Terminal) AwaitEscalation(text string) (open api.Escalation) {
	s.T.Helper()
	s.Await("ask "+text, func(api.Session) bool {
		for _, escalation := range s.Snapshot().Escalations {
			if escalation.State == api.EscalationOpen && strings.Contains(escalation.Title+escalation.Detail, text) {
				open = escalation
				return true
			}
		}
		return false
	})
	return open
}

// Respond answers an escalation through the API.
func (s *Terminal) Respond(to api.Escalation, decision api.Decision, text string) {
	s.T.Helper()
	s.respond(to.ID, api.Response{Answer: api.Answer{Decision: decision, Text: text}})
}

// AwaitClosed waits for an escalation to close, and returns the decision. That is empty if it was withdrawn.
func (s *Terminal) AwaitClosed(escalation api.Escalation) (decision api.Decision) {
	s.T.Helper()
	s.Await("close an escalation", func(api.Session) bool {
		for _, closed := range harness.Payloads[api.EscalationClosed](s.Session) {
			if closed.ID != escalation.ID {
				continue
			}
			if closed.Answer != nil {
				decision = closed.Answer.Decision
			}
			return true
		}
		return false
	})
	return decision
}

// AwaitScreen waits until the agent's terminal shows this text.
func (s *Terminal) AwaitScreen(text string) {
	s.T.Helper()
	s.Tmux().AwaitScreen(text)
}

// AnswerDialog waits until Andon reports a dialog that the agent shows as it starts, and answers
// the dialog with these keys. It requires that the model has had no request yet.
func (s *Terminal) AnswerDialog(text string, keys ...string) {
	s.T.Helper()
	escalation := s.AwaitEscalation(text)
	require.Empty(s.T, s.Andon.Model.Requests())
	for _, key := range keys {
		s.Input(api.InputKeys, key)
	}
	s.AwaitClosed(escalation)
}

// AnswerClaudeFirstRun answers the dialogs that real Claude Code shows when it has never run before.
func AnswerClaudeFirstRun(s *Terminal) {
	s.T.Helper()
	s.AnswerDialog("Light mode", "Enter")
	s.AnswerDialog("Security notes", "Enter")
	s.AnswerDialog("Trust this", "Down", "Enter")
}
