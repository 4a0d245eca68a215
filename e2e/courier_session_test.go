package e2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

// ttyAgent is a session of a terminal agent.
type ttyAgent struct {
	*harness.Session
	a     *harness.Andon
	t     *testing.T
	turns int // that the test has seen end
}

// startAs makes a command the agent of this name, and starts it.
func startAs(t *testing.T, a *harness.Andon, request api.NewSession, command ...string) *ttyAgent {
	t.Helper()
	argv, err := json.Marshal(command)
	require.NoError(t, err)
	a.WriteFile(a.Config, fmt.Sprintf("[agents.%s]\ncommand = %s\n", request.Agent, argv))
	return &ttyAgent{Session: a.Create(request), a: a, t: t}
}

// startMimic starts the stand-in agent. Under the name claude, it calls hooks.
func startMimic(t *testing.T, request api.NewSession, flags ...string) *ttyAgent {
	t.Helper()
	a := harness.Start(t)
	return startAs(t, a, request, append([]string{harness.MimicPath(t), "-log", a.Path("log")}, flags...)...)
}

// logged gives what the stand-in has taken as submissions and answers.
func (s *ttyAgent) logged() (entries []string) {
	s.t.Helper()
	data, _ := os.ReadFile(s.a.Path("log")) // There is none before the first entry.
	for line := range strings.Lines(string(data)) {
		if entry, err := strconv.Unquote(strings.TrimSpace(line)); err == nil {
			entries = append(entries, entry)
		}
	}
	return entries
}

func (s *ttyAgent) awaitLogged(want ...string) {
	s.t.Helper()
	s.a.Await(fmt.Sprintf("the agent to log %.200q", want), func() bool { return len(s.logged()) >= len(want) })
	require.Equal(s.t, want, s.logged())
}

func (s *ttyAgent) post(message api.NewMessage) api.Message {
	s.t.Helper()
	sent, err := s.a.Client.Send(s.a.Context(), s.ID, message)
	require.NoError(s.t, err)
	return sent
}

func (s *ttyAgent) send(text string) api.Message {
	s.t.Helper()
	return s.post(api.NewMessage{Text: text})
}

// awaitFate waits for a message to settle, which it must in this way, and gives its error.
func (s *ttyAgent) awaitFate(message api.Message, state api.MessageState) string {
	s.t.Helper()
	s.Await("settle a message", func(api.Session) bool {
		for _, now := range s.Snapshot().Messages {
			if now.ID == message.ID {
				message = now
			}
		}
		return message.State != api.MessageQueued
	})
	require.Equal(s.t, state, message.State, message.Error)
	return message.Error
}

func (s *ttyAgent) deliver(text string) {
	s.t.Helper()
	s.awaitFate(s.send(text), api.MessageDelivered)
}

// awaitTurn waits for the next turn to end, which it must in this way, and gives its error.
func (s *ttyAgent) awaitTurn(outcome api.Outcome) string {
	s.t.Helper()
	s.turns++
	turn := harness.AwaitPayload[api.TurnFinished](s.Session, s.turns)
	require.Equal(s.t, outcome, turn.Outcome, turn.Error)
	return turn.Error
}

// awaitAsked waits for an open escalation with this text in its detail or title.
func (s *ttyAgent) awaitAsked(text string) (open api.Escalation) {
	s.t.Helper()
	s.Await("ask "+text, func(api.Session) bool {
		for _, open = range s.Snapshot().Escalations {
			if open.State == api.EscalationOpen && strings.Contains(open.Title+open.Detail, text) {
				return true
			}
		}
		return false
	})
	return open
}

func (s *ttyAgent) respond(to api.Escalation, decision api.Decision, text string) {
	s.t.Helper()
	_, err := s.a.Client.Respond(s.a.Context(), to.ID, api.Response{Answer: api.Answer{Decision: decision, Text: text}})
	require.NoError(s.t, err)
}

// awaitClosed waits for an escalation to close, and gives its decision: none if it was withdrawn.
func (s *ttyAgent) awaitClosed(escalation api.Escalation) (decision api.Decision) {
	s.t.Helper()
	s.Await("close an escalation", func(api.Session) bool {
		for _, closed := range harness.Payloads[api.EscalationClosed](s.Session) {
			if closed.ID == escalation.ID {
				if closed.Answer != nil {
					decision = closed.Answer.Decision
				}
				return true
			}
		}
		return false
	})
	return decision
}

func (s *ttyAgent) cancel() {
	s.t.Helper()
	_, err := s.a.Client.Cancel(s.a.Context(), s.ID)
	require.NoError(s.t, err)
}

func (s *ttyAgent) stopAndResume() {
	s.t.Helper()
	s.Stop()
	_, err := s.a.Client.Resume(s.a.Context(), s.ID)
	require.NoError(s.t, err)
	s.AwaitStatus(api.Idle)
}

func (s *ttyAgent) toolOutcomes() (outcomes []api.Outcome) {
	s.t.Helper()
	for _, tool := range harness.Payloads[api.ToolFinished](s.Session) {
		outcomes = append(outcomes, tool.Outcome)
	}
	return outcomes
}
