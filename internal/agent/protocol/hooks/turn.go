package hooks

import (
	"slices"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
)

const (
	// A turn ends turnEndDelay after its last reply, which is enough time to see another reply begin.
	// If there is a sign that another reply will follow, the turn waits up to resumeTimeout.
	turnEndDelay  = 250 * time.Millisecond
	resumeTimeout = 5 * time.Second
	// maxKnownIDs is how many prompt ids are remembered, since a transcript may mention a prompt late.
	maxKnownIDs = 32
)

// Turn decides when an agent's turn begins and ends. A reply is the agent's work on one prompt. One turn can
// have any number of replies, and lasts until nothing is left that would start another reply.
type Turn struct {
	controller *agent.Controller
	Tasks      Tasks

	// PromptID is the agent's id for the prompt of its latest reply.
	PromptID string
	knownIDs []string

	Open     bool
	Replying bool
	// Stopping is true once the Stop hook has run. One of the user's hooks may still make the reply continue.
	Stopping bool
	// Occupied is true while the agent does something that is not a reply, such as compacting.
	Occupied bool
	// MayResume is true if another reply may be about to begin.
	MayResume bool
	// CutShort is true if background work was stopped, so that the turn does not count as completed.
	CutShort bool
	// Cancelled is true from a cancel, or from a turn that ends as cancelled, until a person gives the agent a
	// prompt. Meanwhile a finished task may wake the agent, but its tool calls are refused and no turn completes.
	Cancelled bool

	outcome    api.Outcome // how the latest reply ended
	failure    string
	lastActive time.Time
}

// HasRepliedTo reports whether the agent has recently replied to the prompt with this id.
func (t *Turn) HasRepliedTo(promptID string) bool { return slices.Contains(t.knownIDs, promptID) }

// BeginReply notes that the agent is working on the prompt with this id.
func (t *Turn) BeginReply(promptID string) {
	if !t.HasRepliedTo(promptID) {
		t.knownIDs = append(t.knownIDs[max(0, len(t.knownIDs)-maxKnownIDs):], promptID)
	}
	t.PromptID = promptID
	t.Open = true
	t.Replying = true
	t.Stopping = false
	t.Occupied = false
	t.controller.Turn.StartWithoutSettling()
}

// AddSubagent notes a running sub-agent, and opens a turn if there is none.
func (t *Turn) AddSubagent(id string) {
	t.Tasks[id] = Task{Kind: SubagentTask}
	if !t.Open {
		t.BeginReply(t.PromptID)
		t.endReply(api.OutcomeCompleted, "")
	}
}

func (t *Turn) endReply(outcome api.Outcome, failure string) {
	if !t.Replying {
		return
	}
	t.Replying = false
	t.Stopping = false
	t.outcome = outcome
	t.failure = failure
	t.lastActive = time.Now()
}

// update reports to the controller what the agent is doing, and ends the turn if nothing will continue it.
// submitting is true while the agent's hooks examine a prompt, and subagentAsks while a sub-agent waits for an approval.
func (t *Turn) update(submitting, subagentAsks bool) {
	t.controller.Turn.SetOccupied(!t.Replying && (t.Occupied || submitting))
	if !t.Open || t.Replying {
		return
	}
	if (t.CutShort || t.Cancelled) && t.outcome == api.OutcomeCompleted {
		t.outcome = api.OutcomeCancelled
	}
	// After a failure or an interruption, the turn waits only for sub-agents, which may still edit files.
	// The user should hear about the failure or interruption as soon as possible.
	completed := t.outcome == api.OutcomeCompleted
	switch {
	case subagentAsks, t.Tasks.Has(SubagentTask), completed && t.Tasks.Has(CommandTask):
		t.lastActive = time.Now()
		t.controller.Turn.Pause(agent.AwaitingTasks)
	case completed && t.Tasks.Has(TimerTask):
		t.lastActive = time.Now()
		t.controller.Turn.Pause(agent.AwaitingWakeUp)
	case t.outcome == api.OutcomeCancelled, !completed && !t.MayResume && !submitting:
		t.end()
	case t.Occupied, submitting:
		t.lastActive = time.Now()
	case time.Since(t.lastActive) >= resumeTimeout, time.Since(t.lastActive) >= turnEndDelay && !t.MayResume:
		t.end()
	}
}

func (t *Turn) end() {
	t.Open = false
	t.MayResume = false
	t.CutShort = false
	t.Cancelled = t.Cancelled || t.outcome == api.OutcomeCancelled
	t.controller.Turn.End(t.outcome, t.failure)
}

// leaveConversation ends the turn when the agent switches to another conversation, unless sub-agents
// or commands are still running. Those report their results to the next conversation.
func (t *Turn) leaveConversation() {
	t.Tasks.Drop(TimerTask)
	t.Occupied = false
	t.endReply(api.OutcomeCancelled, "")
	if t.Open && !t.Tasks.Has(SubagentTask) && !t.Tasks.Has(CommandTask) {
		t.outcome = api.OutcomeCancelled
		t.failure = ""
		t.end()
	}
}
