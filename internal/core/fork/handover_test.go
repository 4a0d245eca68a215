package fork

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
)

func handoverAfter(events ...api.Payload) string {
	origin := sessionAfter(api.SessionCreated{Agent: "claude"}, api.WorktreeCreated{Worktree: api.Worktree{Path: "/data/worktrees/app/k3f9"}})
	h := NewHandover(origin, api.Checkpoint{Seq: int64(len(events))})
	for i, payload := range events {
		for _, wanted := range HandoverEvents {
			if payload.EventType() == wanted {
				h.Add(api.Event{Seq: int64(i + 1), Payload: payload})
			}
		}
	}
	return h.Text("")
}

// questionEvents are the events of a tool call that asks the operator one question.
func questionEvents(tool, title, detail string, answer api.Answer) []api.Payload {
	return []api.Payload{
		api.ToolStarted{ID: tool, Name: tool, Title: tool},
		api.EscalationOpened{Request: api.Request{ID: title, Kind: api.Question, ToolID: tool, Title: title, Detail: detail}},
		api.EscalationClosed{ID: title, State: api.EscalationAnswered, Answer: &answer},
		api.ToolFinished{ID: tool, Outcome: api.OutcomeCompleted},
	}
}

func TestAHandoverHasTheAnswersAndThePlanHoweverLongAgo(t *testing.T) {
	events := questionEvents("AskUserQuestion", "Which store?", "Which store?\n\nRedis: fast", api.Answer{Decision: api.Reply, Text: "Redis"})
	events = append(events, questionEvents("ExitPlanMode", "Has a plan for you to review", "1. Add a cache",
		api.Answer{Decision: api.Reply, Text: "Go ahead with the plan"})...)
	events = append(events, api.PlanUpdated{Steps: []api.PlanStep{{Text: "Write the tests", Status: "in_progress"}}})
	assert.NotContains(t, handoverAfter(events...), "used")

	for range 2000 {
		events = append(events, api.MessageCreated{Role: api.RoleAssistant, Text: "still working"})
	}
	text := handoverAfter(events...)
	for _, part := range []string{"Which store?", "answered: Redis", "1. Add a cache", "answered: Go ahead with the plan", "(in progress) Write the tests"} {
		assert.Contains(t, text, part)
	}
}

func TestAHandoverSaysWhyACallWasDenied(t *testing.T) {
	text := handoverAfter(
		api.EscalationOpened{Request: api.Request{ID: "e", Kind: api.Approval, Title: "Wants to run a command", Detail: "make deploy"}},
		api.EscalationClosed{ID: "e", State: api.EscalationAnswered, Answer: &api.Answer{Decision: api.Deny, Text: "never deploy from here"}},
	)
	assert.Regexp(t, `(?s)make deploy.*declined: never deploy from here`, text)
}

func TestAHandoverHasNoPathIntoTheOldWorktree(t *testing.T) {
	text := handoverAfter(
		api.MessageCreated{ID: "1", Role: api.RoleUser, Text: "Fix /data/worktrees/app/k3f9/a.go, not /data/worktrees/app/k3f9x/a.go"},
		api.MessageSettled{ID: "1", State: api.MessageDelivered},
		api.ToolStarted{ID: "t", Name: "Bash", Title: "cd /data/worktrees/app/k3f9 && /data/worktrees/app/k3f9/run"},
		api.ToolFinished{ID: "t", Outcome: api.OutcomeCompleted},
		api.ToolStarted{ID: "u", Name: "TodoWrite", Title: "TodoWrite"},
		api.ToolFinished{ID: "u", Outcome: api.OutcomeCompleted},
	)
	assert.Contains(t, text, "Fix ./a.go, not /data/worktrees/app/k3f9x/a.go")
	assert.Contains(t, text, "used Bash on cd . && ./run (completed)")
	assert.Contains(t, text, "used TodoWrite (completed)")
}

func TestAHandoverIsBoundedAndHasOnlyWhatLedToItsCheckpoint(t *testing.T) {
	var seq int64
	origin := sessionAfter(api.SessionCreated{Agent: "pi"})
	h := NewHandover(origin, api.Checkpoint{Seq: 3000, Conversation: api.Conversation{TakenBack: []api.Stretch{{After: 2990, Through: 2992}}}})
	for i := range 2000 {
		id := strconv.Itoa(i)
		text := "step " + id + " \x1b[201~" + strings.Repeat("é", 20_000)
		for _, payload := range []api.Payload{api.MessageCreated{ID: id, Role: api.RoleUser, Text: text}, api.MessageSettled{ID: id, State: api.MessageDelivered}} {
			seq++
			h.Add(api.Event{Seq: seq, Payload: payload})
		}
	}

	text := h.Text("now this")
	_, err := origin.Send("handover", api.NewMessage{Text: text})
	require.NoError(t, err, "the text is a valid message")
	assert.Less(t, len(text), 42<<10)
	for part, wanted := range map[string]bool{
		"# The task\n\nstep 0 ": true, "earlier steps are left out": true, "step 1494 ": true, "step 1499 ": true, "\n\nnow this": true,
		"step 1495 ": false, "step 1500 ": false,
	} {
		assert.Equal(t, wanted, strings.Contains(text, part), part)
	}
}

// sessionAfter returns the state that these events lead to.
func sessionAfter(events ...api.Payload) (s session.Session) {
	for _, payload := range events {
		s, _ = s.Apply(api.Event{SessionID: "s", Payload: payload})
	}
	return s
}
