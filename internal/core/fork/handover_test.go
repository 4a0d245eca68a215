package session

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
)

func handoverAfter(events ...api.Payload) string {
	origin := after(Session{}, api.SessionCreated{Agent: "claude"}, api.WorktreeCreated{Worktree: api.Worktree{Path: "/data/worktrees/app/k3f9"}})
	h := origin.HandOverAt(api.Checkpoint{Seq: int64(len(events))})
	for i, payload := range events {
		for _, wanted := range HandoverTypes {
			if payload.EventType() == wanted {
				h.Tell(api.Event{Seq: int64(i + 1), Payload: payload})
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
