// Package hooks drives Claude Code and Codex. They run in their own terminal
// interface, and tell of their turns through hooks that we pass at launch.
package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"sync"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/agent/desk"
	"github.com/andon/andon/internal/worker/agent/tty"
	"github.com/andon/andon/internal/worker/pattern"
)

// dialect is what differs between the two agents.
type dialect interface {
	// arguments adds our hooks and a mode that asks to the user's argv, and resumes a conversation, if given its id.
	arguments(argv, env []string, conversation string) ([]string, error)
	// read takes in one line of a transcript.
	read(from *transcript, line []byte)
}

// Driver is a courier that also hears an agent's hooks.
type Driver struct {
	*tty.Courier
	desk    *desk.Desk
	dialect dialect
	// hidesDialog says that the agent shows its own dialog only once our hook has declined to answer.
	hidesDialog bool

	mu           sync.Mutex
	conversation conversation
	transcripts  map[string]*transcript // by path; a sub-agent has its own
	turn         string                 // the agent's id for the latest
	model        string
	calls        []event // the tool calls under way
	approvals    []*approval
	attempt      int // at reaching the model, as last seen on the screen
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
	subagentStop      = "SubagentStop"
	interrupt         = "Interrupt"
)

// Both take a first ! for a shell command, and a last \ or @word for more to come.
var (
	shellEscape = pattern.Lazy(`^!`)
	openEnd     = pattern.Lazy(`(\\|(^|\s)@\S*)$`)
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

	Tool     string          `json:"tool_name"`
	CallID   string          `json:"tool_use_id"`
	Input    json.RawMessage `json:"tool_input"`
	Response json.RawMessage `json:"tool_response"`

	LastMessage string `json:"last_assistant_message"`
	Error       string `json:"error"`
}

// command is a hook's command line. The agents give it to a shell.
func (d *Driver) command() string { return desk.ShellWord(d.desk.Andon) + " hook" }

func (d *Driver) Prepare(argv, env []string) ([]string, []string, error) {
	argv, err := d.dialect.arguments(argv, env, d.resumable())
	if err != nil {
		return nil, nil, fmt.Errorf("can't set up the agent's hooks: %w", err)
	}
	return argv, env, nil
}

func (d *Driver) Hook(ctx context.Context, payload json.RawMessage) (json.RawMessage, error) {
	var e event
	if err := json.Unmarshal(payload, &e); err != nil {
		return nil, api.Invalid("bad_hook", "can't read the hook's input: %v", err)
	}
	if e.Name == permissionRequest {
		return d.decide(ctx, e)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.readTranscripts()
	if e.Name == postToolUse || e.Name == toolFailure {
		d.noticeRun(e)
	}
	switch {
	case e.Subagent != "":
		d.follow(e.AgentTranscript, 0)
		d.desk.Progress()
	case d.isOurs(e):
		d.take(e)
	}
	return nil, nil
}

func (d *Driver) take(e event) {
	switch e.Name {
	case sessionStart:
		d.desk.StopGuessing()
	case promptSubmit:
		d.turn, d.attempt = cmp.Or(e.PromptID, e.TurnID), 0
		d.desk.StartTurn()
		d.Submitted()
	case preToolUse:
		d.desk.StartTurn() // One of the user's hooks may have overruled a Stop.
		d.startTool(e)
	case postToolUse, toolFailure:
		d.finishTool(e)
	case stop:
		d.desk.Write(api.DeltaMessage, e.LastMessage)
		d.desk.Flush()
		d.endTurn(api.OutcomeCompleted, "")
	case stopFailure:
		d.desk.StartTurn()
		d.endTurn(api.OutcomeFailed, cmp.Or(e.LastMessage, e.Error, "the agent gave no reason"))
	case interrupt:
		d.endTurn(api.OutcomeCancelled, "")
	}
	if e.Model != "" && e.Model != d.model {
		d.model = e.Model
		d.desk.Record(api.ModelChanged{Model: e.Model})
	}
}

func (d *Driver) endTurn(outcome api.Outcome, failure string) {
	if outcome == api.OutcomeCancelled {
		d.noticeRefusals()
	}
	d.calls = nil
	d.desk.EndTurn(outcome, failure)
}

// retryNotice is all that either agent says of a model that fails, until it gives up.
var retryNotice = pattern.Lazy(`(?im)^\S (.+) · retrying in .* · attempt (\d+)/|^\S (Reconnecting)\W+(\d+)/\d+.*(?:\n\s*└ (.+))?`)

// Saw looks for what no hook tells.
func (d *Driver) Saw(view tty.View) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.readTranscripts()
	d.noticeConsent(view)
	if !d.desk.InTurn() {
		return
	}
	if notice := retryNotice().FindStringSubmatch(view.Text()); notice != nil {
		if attempt, _ := strconv.Atoi(notice[2] + notice[4]); attempt != d.attempt { // They are digits.
			d.attempt = attempt
			d.desk.Retrying(attempt, cmp.Or(notice[1], notice[5], notice[3]))
		}
	}
}
