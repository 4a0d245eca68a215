package hooks

import (
	"cmp"
	"sync"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/protocol/tty"
)

// stopConfirmedAfter is how long the agent must print nothing after a Stop hook before its reply counts as
// ended. It applies only if the transcript does not mark the end of a reply. Silence is a reliable sign,
// because the agent's spinner keeps moving while other hooks run or the reply continues.
const stopConfirmedAfter = 2500 * time.Millisecond

// Tracker works out what an agent is doing from its hooks, its transcripts and its screen, and reports that
// to the controller. Its exported fields and methods are for a Dialect.
//
// mu guards the tracker and all of its parts. Their methods expect the caller to hold mu,
// except for the methods of tty.Observer and those whose comments say otherwise.
type Tracker struct {
	Controller *agent.Controller
	typist     *tty.Typist
	dialect    Dialect
	userArgv   []string // the command line before Andon's additions

	mu          sync.Mutex
	Turn        Turn
	Prompts     Prompts
	Transcripts Transcripts
	// TranscriptConfirmsStops is true once the transcript has been seen to mark the end of a reply.
	TranscriptConfirmsStops bool
	// HadInputSinceCancel is true if a person has sent or typed something since the last cancel.
	HadInputSinceCancel bool

	conversation conversation
	calls        toolCalls
	approvals    approvals
	cancelling   bool // a cancel has been requested, and the agent has not stopped yet
	model        string
	retryAttempt int // the last attempt number that the screen has shown for the current prompt
}

func newTracker(c *agent.Controller, profile Profile) *Tracker {
	t := &Tracker{Controller: c}
	t.Turn = Turn{controller: c, Tasks: Tasks{}}
	t.Prompts = Prompts{tracker: t}
	t.Transcripts = Transcripts{disk: c.Files, byPath: map[string]*Transcript{}}
	t.calls = toolCalls{output: c.Output}
	t.approvals = approvals{tracker: t, hiddenDialog: profile.HiddenDialog}
	t.typist = tty.NewTypist(c, profile.Terminal, t)
	t.dialect = profile.NewDialect(t)
	return t
}

// applyEvent applies a hook of the main agent.
func (t *Tracker) applyEvent(e Event) {
	switch e.Name {
	case SessionStart:
		t.Controller.StopGuessing()
		// An agent that sends no prompt_id reports the end of a compaction only at its next turn.
		if e.Source == "compact" && e.PromptID != "" {
			t.Turn.Occupied = false
		}
	case UserPromptSubmit:
		t.Prompts.submit(e)
	case PreCompact:
		if prompt := t.Prompts.Pending; e.Trigger == "auto" && prompt != nil && !prompt.Steers {
			t.Prompts.Accept()
		}
		t.Turn.Occupied = !t.Turn.Replying
	case PreToolUse:
		t.ContinueReply(e.promptID())
		t.Turn.BeginReply(e.promptID()) // One of the user's hooks may have overruled a Stop.
		t.calls.start(e)
	case PostToolUse, PostToolUseFailure:
		t.calls.finish(e)
	case Stop:
		t.ContinueReply(e.promptID())
		t.Controller.Output.Write(api.DeltaMessage, e.LastMessage)
		t.Controller.Output.Flush()
		t.Turn.Stopping = t.Turn.Replying
	case StopFailure:
		t.FailReply(e.promptID(), cmp.Or(e.LastMessage, e.Error, "the agent gave no reason"))
	case Interrupt:
		t.Prompts.Interrupt()
		t.EndReply(api.OutcomeCancelled, "")
	}
	t.dialect.ReadHook(e)
	if e.Model != "" && e.Model != t.model {
		t.model = e.Model
		t.Controller.Record(api.ModelChanged{Model: e.Model})
	}
}

// applySubagentEvent applies a hook of a sub-agent. Its tool calls are tracked for approvals, but not journaled.
func (t *Tracker) applySubagentEvent(e Event) {
	switch e.Name {
	case PreToolUse:
		t.calls.add(e)
	case PostToolUse, PostToolUseFailure:
		t.calls.remove(e.CallID)
	}
	t.dialect.ReadHook(e)
	t.Transcripts.follow(e.SubagentTranscript, 0, e.Subagent)
	t.Controller.Progress()
}

// ContinueReply notes a sign that the agent is working on the prompt with this id. It begins a reply if the id is new.
func (t *Tracker) ContinueReply(promptID string) {
	prompts := &t.Prompts
	if prompts.Pending != nil && !prompts.Pending.Steers {
		prompts.Accept()
	}
	if t.Turn.HasRepliedTo(promptID) {
		return
	}
	// Some slash commands, such as /review, start a reply without a UserPromptSubmit hook.
	if prompts.delivery != nil && prompts.delivery.command != "" && t.Controller.Inbox.IsEntering() {
		prompts.settleDelivery()
		t.Turn.Cancelled = false
	}
	t.Turn.BeginReply(promptID)
}

// FailReply ends a reply as failed. It opens a turn first if no hook has reported the reply's start.
func (t *Tracker) FailReply(promptID, failure string) {
	t.ContinueReply(promptID)
	if t.Prompts.delivery != nil && !t.Turn.Open && t.Controller.Inbox.IsEntering() {
		t.Prompts.settleDelivery()
	}
	t.Turn.BeginReply(promptID)
	t.EndReply(api.OutcomeFailed, failure)
}

// EndReply ends the agent's current reply. The turn ends too, unless something will continue it.
func (t *Tracker) EndReply(outcome api.Outcome, failure string) {
	if outcome == api.OutcomeCancelled {
		t.approvals.dropForMainAgent()
	}
	t.calls.removeForMainAgent()
	t.Turn.Occupied = false
	t.Turn.endReply(outcome, failure)
	// This can't wait: the next line of a transcript may begin the reply to a queued message, which is a new turn.
	t.update()
}

// Retrying reports that the agent is repeating a failed request to the model. Each attempt is journaled once.
func (t *Tracker) Retrying(attempt int, failure string) {
	if attempt != t.retryAttempt {
		t.retryAttempt = attempt
		t.Controller.Turn.Retrying(attempt, failure)
	}
}

// update reports the current state to the controller.
func (t *Tracker) update() {
	t.Prompts.acceptIfOverdue()
	submitting := t.Prompts.Pending != nil
	t.Turn.update(submitting, t.approvals.anyFromSubagent())
	if !t.Turn.Open {
		t.calls.running = nil
		t.cancelling = t.cancelling && (submitting || t.Turn.Occupied)
	}
}

func (t *Tracker) readTranscripts() {
	for _, transcript := range t.Transcripts.byPath {
		transcript.readNewLines(t.Transcripts.disk, t.dialect)
	}
	t.Prompts.AcceptIfLogged()
}

// StoppedSilently ends a reply whose end neither a hook nor the transcript has reported.
func (t *Tracker) StoppedSilently(interrupted bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.readTranscripts()
	t.Prompts.Interrupt()
	if t.Turn.Stopping && !interrupted {
		t.EndReply(api.OutcomeCompleted, "")
		return
	}
	if !t.Turn.Tasks.Has(SubagentTask) && (t.Turn.Replying || !t.Turn.Open) {
		t.Controller.Turn.Interrupted()
	}
	wasCancelled := t.Turn.Cancelled
	t.EndReply(api.OutcomeCancelled, "")
	if !interrupted { // Silence alone is no reason to refuse what the agent does next.
		t.Turn.Cancelled = wasCancelled
	}
}

// ScreenChecked reads the transcripts and the screen, for what no hook reports.
func (t *Tracker) ScreenChecked(view tty.View) {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.update()
	t.readTranscripts()
	t.approvals.settleClosedDialogs(view)
	if t.Turn.Stopping && !t.TranscriptConfirmsStops && t.typist.Silence() >= stopConfirmedAfter {
		t.EndReply(api.OutcomeCompleted, "")
	}
	if t.Turn.Open {
		t.dialect.ReadScreen(view.Text())
	}
}

// KeyPressed notes that a human is at the terminal.
func (t *Tracker) KeyPressed(view tty.View) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.Prompts.keyPressed = true
	t.HadInputSinceCancel = true
	t.approvals.keyPressed(view)
}
