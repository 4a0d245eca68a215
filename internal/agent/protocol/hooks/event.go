package hooks

import (
	"cmp"
	"encoding/json"
)

// The names of the hooks. Not every agent has all of them.
const (
	SessionStart       = "SessionStart"
	UserPromptSubmit   = "UserPromptSubmit"
	PreToolUse         = "PreToolUse"
	PermissionRequest  = "PermissionRequest"
	PostToolUse        = "PostToolUse"
	PostToolUseFailure = "PostToolUseFailure"
	Stop               = "Stop"
	StopFailure        = "StopFailure"
	PreCompact         = "PreCompact"
	SubagentStart      = "SubagentStart"
	SubagentStop       = "SubagentStop"
	Interrupt          = "Interrupt"
)

// The timeouts that an agent should give Andon's hooks.
const (
	TimeoutSeconds = 30
	// ApprovalTimeoutSeconds is for PermissionRequest. It is two weeks, because an approval may wait for days.
	ApprovalTimeoutSeconds = 14 * 24 * 60 * 60
)

// Event is the input of a hook. Which fields are set depends on the hook and on the agent.
type Event struct {
	Name               string `json:"hook_event_name"`
	ConversationID     string `json:"session_id"`
	Transcript         string `json:"transcript_path"`
	Source             string `json:"source"` // why a conversation starts: startup, clear, resume, fork or compact
	Model              string `json:"model"`
	PromptID           string `json:"prompt_id"`
	TurnID             string `json:"turn_id"`
	Subagent           string `json:"agent_id"` // empty for the main agent
	SubagentTranscript string `json:"agent_transcript_path"`

	Prompt  string `json:"prompt"`
	Trigger string `json:"trigger"` // why the history is compacted
	// Tasks is nil if the agent does not list its background tasks.
	Tasks  []ListedTask  `json:"background_tasks"`
	Timers []ListedTimer `json:"session_crons"`

	Tool     string          `json:"tool_name"`
	CallID   string          `json:"tool_use_id"`
	Input    json.RawMessage `json:"tool_input"`
	Response json.RawMessage `json:"tool_response"`

	LastMessage string `json:"last_assistant_message"`
	Error       string `json:"error"`
}

// ListedTask is a background task in the input of a Stop hook.
type ListedTask struct{ ID, Type, Status, Command string }

// ListedTimer is a scheduled wake-up in the input of a Stop hook.
type ListedTimer struct {
	ID, Prompt string
	NextAt     int64 `json:"next_fire_at"` // in Unix milliseconds
}

// promptID returns the id of the prompt that the event belongs to, under either of the names that agents use for it.
func (e Event) promptID() string { return cmp.Or(e.PromptID, e.TurnID) }

// hookOutput is the part of a hook's output that is specific to the hook.
type hookOutput struct {
	Event      string    `json:"hookEventName"`
	Decision   *decision `json:"decision,omitempty"`
	Context    string    `json:"additionalContext,omitempty"`
	Permission string    `json:"permissionDecision,omitempty"`
	Reason     string    `json:"permissionDecisionReason,omitempty"`
}

func (o hookOutput) marshal() (json.RawMessage, error) {
	return json.Marshal(map[string]hookOutput{"hookSpecificOutput": o})
}

// haltOutput is a hook's output that ends the agent's reply. A prompt that is halted stays in the conversation.
type haltOutput struct {
	Continue bool        `json:"continue"`
	Reason   string      `json:"stopReason"`
	Specific *hookOutput `json:"hookSpecificOutput,omitempty"`
}

// decision is the answer to a PermissionRequest hook.
type decision struct {
	Behavior string `json:"behavior"` // allow or deny
	Message  string `json:"message,omitempty"`
	Input    any    `json:"updatedInput,omitempty"`
}

const (
	allow = "allow"
	deny  = "deny"
)
