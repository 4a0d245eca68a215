// Package hooks drives Claude Code and Codex. They run in their own terminal
// interface, and tell of their turns through hooks that we pass at launch.
package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/protocol/tty"
	"github.com/andon/andon/internal/agent/unattended"
	"github.com/andon/andon/internal/lib/lazyregexp"
)

// dialect is what differs between the two agents.
type dialect interface {
	// arguments adds our hooks and a mode that asks to the user's argv, and resumes a conversation, if given its id.
	arguments(argv, env []string, conversation string) ([]string, error)
	// read takes in one line of a transcript.
	read(from *transcript, line []byte)
	// followBackground learns from a hook, of the agent or a sub-agent, what runs in the background.
	followBackground(e event)
	// isProse reports whether a text starts with a command that only this agent has, and has more words than that takes.
	isProse(text string) bool
}

// Driver is a courier that also hears an agent's hooks.
type Driver struct {
	*tty.Courier
	desk    *agent.Controller
	dialect dialect
	// hidesDialog says that the agent shows its own dialog only once our hook has declined to answer.
	hidesDialog bool
	// queuesSteers says that it submits a steering message only at the reply's next step.
	queuesSteers bool
	// haltsAtTools says that a PreToolUse hook may end its reply.
	haltsAtTools bool
	// stopAgentsKeys stop its background sub-agents.
	stopAgentsKeys []string
	// commandEnd follows a lone /word, which the agent would otherwise complete to the command that is most like it.
	commandEnd string

	argv []string // as the user gave it
	// notACommand is the id of a message that starts with a command that the agent lacks. Only Deliver uses it.
	notACommand string

	mu           sync.Mutex
	conversation conversation
	transcripts  map[string]*transcript // by path; a sub-agent has its own
	turn         turn
	prompt       *prompt // while the agent's hooks look at it
	delivery     *delivery
	queuedSteers []string // our messages that it has yet to submit, without their white space
	keyPressed   bool     // by a human, since the last prompt
	timerPrompts []string // of the timers that its last Stop hook listed
	cancelling   bool
	// addressed says that a person has sent or typed something since the last cancel.
	addressed bool
	// confirmsStops says that its transcript has been seen to mark the end of a reply.
	confirmsStops bool
	model         string
	calls         []event // the tool calls under way
	approvals     []*approval
	attempt       int // at reaching the model, as last seen on the screen
}

// Hook timeouts, in seconds. An approval may wait over a weekend.
const (
	hookTimeout     = 30
	approvalTimeout = 14 * 24 * 60 * 60
)

// The hooks that we ask for.
const (
	sessionStart      = "SessionStart"
	promptSubmit      = "UserPromptSubmit"
	preToolUse        = "PreToolUse"
	permissionRequest = "PermissionRequest"
	postToolUse       = "PostToolUse"
	toolFailure       = "PostToolUseFailure"
	stop              = "Stop"
	stopFailure       = "StopFailure"
	preCompact        = "PreCompact"
	subagentStart     = "SubagentStart"
	subagentStop      = "SubagentStop"
	interrupt         = "Interrupt"
)

// Both take a first ! for a shell command, and a last \ or @word for more to come.
var (
	shellEscape = lazyregexp.New(`^!`)
	openEnd     = lazyregexp.New(`(\\|(^|\s)@\S*)$`)
)

// event is what an agent gives a hook.
type event struct {
	Name            string `json:"hook_event_name"`
	Conversation    string `json:"session_id"`
	Transcript      string `json:"transcript_path"`
	Source          string `json:"source"`
	Model           string `json:"model"`
	PromptID        string `json:"prompt_id"`
	TurnID          string `json:"turn_id"`
	Subagent        string `json:"agent_id"`
	AgentTranscript string `json:"agent_transcript_path"`

	Prompt  string `json:"prompt"`
	Trigger string `json:"trigger"`
	// Tasks is nil if the agent does not list them.
	Tasks  []backgroundTask `json:"background_tasks"`
	Timers []scheduledTask  `json:"session_crons"`

	Tool     string          `json:"tool_name"`
	CallID   string          `json:"tool_use_id"`
	Input    json.RawMessage `json:"tool_input"`
	Response json.RawMessage `json:"tool_response"`

	LastMessage string `json:"last_assistant_message"`
	Error       string `json:"error"`
}

func (e event) promptID() string { return cmp.Or(e.PromptID, e.TurnID) }

func newDriver(at *agent.Controller) *Driver {
	return &Driver{desk: at, transcripts: map[string]*transcript{}, turn: turn{desk: at, tasks: tasks{}}}
}

// command is a hook's command line. The agents give it to a shell.
func (d *Driver) command() string { return agent.ShellWord(d.desk.Andon) + " hook" }

func (d *Driver) Prepare(argv, env []string) ([]string, []string, error) {
	d.argv = argv
	if d.desk.Sandboxed {
		head, tail := splitAt(argv, "resume", "fork", "--")
		argv = slices.Concat(head, unattended.Prepare(d.desk, argv, env), tail)
	}
	last := d.resumable()
	if last.PromptArgument != "" { // The conversation has it already.
		argv = slices.DeleteFunc(slices.Clone(argv), func(argument string) bool { return argument == last.PromptArgument })
		d.conversation.PromptArgument = last.PromptArgument
	}
	argv, err := d.dialect.arguments(argv, env, last.ID)
	if err != nil {
		return nil, nil, fmt.Errorf("can't set up the agent's hooks: %w", err)
	}
	return argv, env, nil
}

func (d *Driver) Hook(ctx context.Context, payload json.RawMessage) (json.RawMessage, error) {
	var e event
	if err := json.Unmarshal(payload, &e); err != nil {
		return nil, api.Invalid(api.CodeBadHook, "can't read the hook's input: %v", err)
	}
	if e.Name == permissionRequest {
		return d.decide(ctx, e)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	defer d.update()
	d.readTranscripts()
	var notes string
	if e.Name == postToolUse || e.Name == toolFailure {
		d.noticeRun(e)
		notes = d.desk.TakeNotes(e.CallID)
	}
	switch {
	case e.Subagent != "" && e.Name == preToolUse && d.turn.cancelled:
		return d.refuseTool()
	case e.Subagent != "":
		d.takeFromSubagent(e)
	case d.isOurs(e):
		d.take(e)
		if d.turn.cancelled && e.Name == preToolUse {
			return d.refuseTool()
		}
		if d.turn.cancelled && e.Name == promptSubmit && d.prompt != nil && d.prompt.automatic {
			return json.Marshal(haltOutput{Reason: haltReason})
		}
	}
	if notes != "" {
		return hookOutput{Event: e.Name, Context: notes}.reply()
	}
	return nil, nil
}

// hookOutput is what a hook tells the agent.
type hookOutput struct {
	Event      string    `json:"hookEventName"`
	Decision   *decision `json:"decision,omitempty"`
	Context    string    `json:"additionalContext,omitempty"`
	Permission string    `json:"permissionDecision,omitempty"`
	Reason     string    `json:"permissionDecisionReason,omitempty"`
}

func (o hookOutput) reply() (json.RawMessage, error) {
	return json.Marshal(map[string]hookOutput{"hookSpecificOutput": o})
}

func (d *Driver) takeFromSubagent(e event) {
	switch e.Name {
	case preToolUse:
		d.calls = append(d.calls, e)
	case postToolUse, toolFailure:
		d.forgetCall(e.CallID)
	}
	d.dialect.followBackground(e)
	d.follow(e.AgentTranscript, 0, e.Subagent)
	d.desk.Progress()
}

func (d *Driver) take(e event) {
	switch e.Name {
	case sessionStart:
		d.desk.StopGuessing()
		if e.Source == "compact" && e.PromptID != "" { // Codex, which gives no prompt_id, says this only at its next turn.
			d.turn.aside = false
		}
	case promptSubmit:
		d.submit(e)
	case preCompact:
		if e.Trigger == "auto" && d.prompt != nil && !d.prompt.steers {
			d.acceptPrompt()
		}
		d.turn.aside = !d.turn.replying
	case preToolUse:
		d.continueReply(e.promptID())
		d.turn.beginReply(e.promptID()) // One of the user's hooks may have overruled a Stop.
		d.startTool(e)
	case postToolUse, toolFailure:
		d.finishTool(e)
	case stop:
		d.continueReply(e.promptID())
		d.desk.Write(api.DeltaMessage, e.LastMessage)
		d.desk.Flush()
		d.turn.stopping = d.turn.replying
	case stopFailure:
		d.failReply(e.promptID(), cmp.Or(e.LastMessage, e.Error, "the agent gave no reason"))
	case interrupt:
		d.refusePrompt(errInterrupted)
		d.endReply(api.OutcomeCancelled, "")
	}
	d.dialect.followBackground(e)
	if e.Model != "" && e.Model != d.model {
		d.model = e.Model
		d.desk.Record(api.ModelChanged{Model: e.Model})
	}
}

// failReply fails a turn even if no hook has told of its start.
func (d *Driver) failReply(id, failure string) {
	d.continueReply(id)
	if d.delivery != nil && !d.turn.open && d.desk.IsEntering() {
		d.settleDelivery()
	}
	d.turn.beginReply(id)
	d.endReply(api.OutcomeFailed, failure)
}

func (d *Driver) endReply(outcome api.Outcome, failure string) {
	if outcome == api.OutcomeCancelled {
		d.noticeRefusals()
	}
	d.calls = slices.DeleteFunc(d.calls, func(call event) bool { return call.Subagent == "" })
	d.turn.aside = false
	d.turn.endReply(outcome, failure)
	// The next line of a transcript may begin the reply to a queued message, which is a new turn.
	d.update()
}

// update passes on to the desk what has been learned.
func (d *Driver) update() {
	if d.prompt != nil && time.Since(d.prompt.submitted) > verdictLimit {
		d.acceptPrompt()
	}
	d.turn.update(d.prompt != nil, slices.ContainsFunc(d.approvals, (*approval).isFromSubagent))
	if !d.turn.open {
		d.calls = nil
		d.cancelling = d.cancelling && (d.prompt != nil || d.turn.aside)
	}
}

// FellSilent ends a reply of whose end neither a hook nor the transcript has told.
func (d *Driver) FellSilent(interrupted bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.readTranscripts()
	d.refusePrompt(errInterrupted)
	if d.turn.stopping && !interrupted {
		d.endReply(api.OutcomeCompleted, "")
		return
	}
	if !d.turn.tasks.has(agentTask) && (d.turn.replying || !d.turn.open) {
		d.desk.Interrupted()
	}
	cancelled := d.turn.cancelled
	d.endReply(api.OutcomeCancelled, "")
	if !interrupted { // Silence alone is no reason to refuse what the agent does next.
		d.turn.cancelled = cancelled
	}
}

// silentStopAfter confirms the Stop hook of an agent whose transcript does not.
// Its spinner turns for as long as other hooks run, or the reply goes on.
const silentStopAfter = 2500 * time.Millisecond

// retryNotice is all that either agent says of a model that fails, until it gives up.
var retryNotice = lazyregexp.New(`(?im)^\S (.+) · retrying in .* · attempt (\d+)/|^\S (Reconnecting)\W+(\d+)/\d+.*(?:\n\s*└ (.+))?`)

// Saw looks for what no hook tells.
func (d *Driver) Saw(view tty.View) {
	d.mu.Lock()
	defer d.mu.Unlock()
	defer d.update()
	d.readTranscripts()
	d.noticeConsent(view)
	if d.turn.stopping && !d.confirmsStops && d.Silence() >= silentStopAfter {
		d.endReply(api.OutcomeCompleted, "")
	}
	if !d.turn.open {
		return
	}
	onlyWaits := !d.turn.replying && d.turn.tasks.has(timerTask) && !d.turn.tasks.has(agentTask)
	if onlyWaits && strings.Contains(view.Text(), "Pending wakeup cancelled") {
		d.turn.cutShort = true
	}
	if notice := retryNotice().FindStringSubmatch(view.Text()); notice != nil {
		if attempt, _ := strconv.Atoi(notice[2] + notice[4]); attempt != d.attempt { // They are digits.
			d.attempt = attempt
			d.desk.Retrying(attempt, cmp.Or(notice[1], notice[5], notice[3]))
		}
	}
}
