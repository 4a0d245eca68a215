package agent

import "github.com/andon/andon/api"

// Phase is what an agent is doing within a turn.
type Phase int

// The phases of a turn. In all but Replying, the agent is at its prompt and accepts messages.
const (
	Replying       Phase = iota
	AwaitingTasks        // sub-agents or commands are running in the background
	AwaitingWakeUp       // nothing is running, and a timer will start the agent again
)

// Turn is the part of a controller that tracks the agent's current turn. A turn lasts until
// nothing is left that would continue it, which can be long after the agent's last reply.
type Turn struct {
	c *Controller

	open        bool
	phase       Phase
	occupied    bool   // the agent is busy with something that is not a turn
	historyMark string // the agent's id for the end of this turn, once it is known
	afterCancel afterCancel
}

// Start notes that the agent has begun to work. If that opens a turn, the message being delivered
// counts as delivered. If a turn is open already, it returns to the Replying phase.
func (t *Turn) Start() { t.c.change(t.start) }

// StartWithoutSettling is like Start, but the message being delivered does not count as delivered. Use it for
// work that the message may not have caused, such as a turn that the agent began by itself.
func (t *Turn) StartWithoutSettling() {
	t.c.change(func() {
		t.interruptIfUnwanted()
		t.begin()
		t.c.Budget.enforce()
	})
}

// Refuse notes that the agent will not take the message being delivered, for example because it is not
// logged in. It journals a failed turn for the message, so that the user is told.
func (t *Turn) Refuse(reason error) {
	t.c.change(func() {
		t.c.Inbox.settleByError(reason)
		if !t.open {
			t.start()
			t.end(api.OutcomeFailed, reason.Error())
		}
	})
}

// Pause notes that the agent has stopped replying but its turn continues. Start and StartWithoutSettling undo it.
func (t *Turn) Pause(phase Phase) {
	t.c.change(func() {
		if t.open && t.phase != phase {
			t.phase = phase
			t.c.Output.flush()
			t.c.Output.cancelTools()
			t.c.watchdog.progress()
		}
	})
}

// SetOccupied notes whether the agent is busy with something that is not a turn, such as
// compacting its history. While it is, its status is "working" and it gets no messages.
func (t *Turn) SetOccupied(occupied bool) {
	t.c.change(func() {
		if t.occupied != occupied {
			t.occupied = occupied
			t.c.watchdog.progress()
		}
	})
}

// Retrying notes that a request to the model failed and the agent is trying again. That does not count as progress.
func (t *Turn) Retrying(attempt int, failure string) {
	t.c.change(func() {
		t.c.Output.flush()
		t.c.record(api.TurnRetrying{Attempt: attempt, Error: t.c.cleanError(failure)})
	})
}

// SetMark sets the turn's history mark, which is the agent's own id for the end of the
// current turn. A rewind or a fork can later return to that point.
func (t *Turn) SetMark(historyMark string) { t.c.change(func() { t.historyMark = historyMark }) }

// End ends the turn and closes whatever it left open. failure is the reason, for api.OutcomeFailed.
// Outside a turn, End does nothing.
func (t *Turn) End(outcome api.Outcome, failure string) {
	t.c.change(func() { t.end(outcome, failure) })
}

// Interrupted notes that a terminal agent has gone back to its prompt without reporting it.
// The turn is cancelled, and the agent's open approvals and questions are withdrawn.
func (t *Turn) Interrupted() {
	c := t.c
	c.change(func() {
		if t.open || c.status.prompting {
			c.Escalations.withdrawAll()
			c.Escalations.withdrawAlert(api.CauseDialog)
			t.end(api.OutcomeCancelled, "")
			c.status.ready = true
			c.status.prompting = false
		}
	})
}

func (t *Turn) start() {
	if !t.open && !t.c.Inbox.notEntered {
		t.c.Inbox.settle(api.MessageDelivered, "")
	}
	t.begin()
}

func (t *Turn) begin() {
	t.c.status.markActive()
	t.phase = Replying
	if !t.open {
		t.c.record(api.TurnStarted{})
		t.open = true
	}
	t.c.watchdog.progress()
}

func (t *Turn) end(outcome api.Outcome, failure string) {
	if !t.open {
		return
	}
	if t.afterCancel.unwantedTurn && outcome == api.OutcomeCompleted {
		outcome = api.OutcomeCancelled
	}
	t.closeOpenWork()
	t.open = false
	t.c.status.prompting = false
	t.c.watchdog.progress()
	t.c.record(api.TurnFinished{Outcome: outcome, Error: t.c.cleanError(failure), Mark: t.historyMark})
	t.historyMark = ""
}

// closeOpenWork finishes the text, approvals and tool calls of the turn. Questions stay open.
func (t *Turn) closeOpenWork() {
	t.c.Output.flush()
	t.c.Escalations.withdrawApprovals()
	t.c.Output.cancelTools()
	t.c.Inbox.releaseAllNotes()
}

func (t *Turn) isAtPrompt() bool { return !t.occupied && (!t.open || t.phase != Replying) }

func (t *Turn) isWorking() bool { return t.occupied || t.open && t.phase != AwaitingWakeUp }
