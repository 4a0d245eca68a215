package hooks

import (
	"slices"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
)

const (
	// A turn ends endsAfter its last reply, which is time enough to see the next one
	// begin. With a sign that one is on its way, it gets resumesWithin.
	endsAfter     = 250 * time.Millisecond
	resumesWithin = 5 * time.Second
	// rememberedIDs covers the prompts of which a transcript may tell late.
	rememberedIDs = 32
)

// turn decides when an agent's turn begins and ends. One turn holds any number
// of replies: it lasts until nothing is left that would start another. The
// driver's lock guards it.
type turn struct {
	desk  *agent.Controller
	tasks tasks

	id       string   // the agent's id for the prompt of its latest reply
	knownIDs []string // of recent prompts

	open     bool
	replying bool
	// stopping says that the Stop hook has run. One of the user's hooks may still overrule it.
	stopping bool
	// aside says that the agent does something that is not a reply, such as compacting.
	aside bool
	// mayResume says that another reply may be about to begin.
	mayResume bool
	// cutShort says that background work was stopped, so the turn did not complete.
	cutShort bool
	// cancelled lasts from a cancel, or a turn that ends as cancelled, until a person gives the agent
	// a prompt. Meanwhile it may be woken by a task that ends, but gets no tools and completes no turn.
	cancelled bool

	outcome    api.Outcome // of the latest reply
	failure    string
	lastActive time.Time
}

func (t *turn) knows(id string) bool { return slices.Contains(t.knownIDs, id) }

// beginReply notes that the agent is at work on the prompt with this id.
func (t *turn) beginReply(id string) {
	if !t.knows(id) {
		t.knownIDs = append(t.knownIDs[max(0, len(t.knownIDs)-rememberedIDs):], id)
	}
	t.id, t.open, t.replying, t.stopping, t.aside = id, true, true, false, false
	t.desk.StartOwnTurn()
}

func (t *turn) endReply(outcome api.Outcome, failure string) {
	if t.replying {
		t.replying, t.stopping = false, false
		t.outcome, t.failure, t.lastActive = outcome, failure, time.Now()
	}
}

// addAgent notes a running sub-agent, which opens a turn if there is none.
func (t *turn) addAgent(id string) {
	t.tasks[id] = task{kind: agentTask}
	if !t.open {
		t.beginReply(t.id)
		t.endReply(api.OutcomeCompleted, "")
	}
}

// update tells the desk what the agent is doing now, and ends the turn if that is
// nothing. submitting says that the agent is deciding whether to take a prompt,
// and asking that a sub-agent waits for an answer.
func (t *turn) update(submitting, asking bool) {
	t.desk.SetOccupied(!t.replying && (t.aside || submitting))
	if !t.open || t.replying {
		return
	}
	if (t.cutShort || t.cancelled) && t.outcome == api.OutcomeCompleted {
		t.outcome = api.OutcomeCancelled
	}
	// After a failure or an interruption, a human must hear of it as soon as nothing edits the files.
	completed := t.outcome == api.OutcomeCompleted
	switch {
	case asking, t.tasks.has(agentTask), completed && t.tasks.has(commandTask):
		t.lastActive = time.Now()
		t.desk.Pause(agent.AwaitingTasks)
	case completed && t.tasks.has(timerTask):
		t.lastActive = time.Now()
		t.desk.Pause(agent.AwaitingWakeUp)
	case t.outcome == api.OutcomeCancelled, !completed && !t.mayResume && !submitting:
		t.end()
	case t.aside, submitting:
		t.lastActive = time.Now()
	case time.Since(t.lastActive) >= resumesWithin, time.Since(t.lastActive) >= endsAfter && !t.mayResume:
		t.end()
	}
}

func (t *turn) end() {
	t.open, t.mayResume, t.cutShort = false, false, false
	t.cancelled = t.cancelled || t.outcome == api.OutcomeCancelled
	t.desk.EndTurn(t.outcome, t.failure)
}

// leaveConversation ends the turn of a conversation that the agent has left, unless
// sub-agents or commands run on. Those report to the next conversation.
func (t *turn) leaveConversation() {
	t.tasks.drop(timerTask)
	t.aside = false
	t.endReply(api.OutcomeCancelled, "")
	if t.open && !t.tasks.has(agentTask) && !t.tasks.has(commandTask) {
		t.outcome, t.failure = api.OutcomeCancelled, ""
		t.end()
	}
}
