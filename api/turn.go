package api

// Outcome is how a turn or a tool call ended.
type Outcome string

// The outcomes. Only a tool call is ever denied.
const (
	OutcomeCompleted Outcome = "completed"
	OutcomeCancelled Outcome = "cancelled"
	OutcomeFailed    Outcome = "failed"
	OutcomeDenied    Outcome = "denied"
)

// TurnStarted says that the agent has begun to work.
type TurnStarted struct{}

// TurnRetrying says that the model failed, and the agent is trying again.
type TurnRetrying struct {
	Attempt int    `json:"attempt"`
	Error   string `json:"error"`
}

// TurnFinished says that the agent has stopped working.
type TurnFinished struct {
	Outcome Outcome `json:"outcome"`
	Error   string  `json:"error,omitempty"`
	Cause   Cause   `json:"cause,omitempty" doc:"Set to over_budget if the budget cancelled it. The error then has the amounts."`
	Mark    string  `json:"mark,omitempty" doc:"The agent's own name for this point in its history, if it can go back there."`
	Unsaved bool    `json:"unsaved,omitempty" doc:"Its files had not been saved when this was logged. A later checkpoint has them."`
}

// WorkFinished says that nothing more will happen without a human: the agent
// said that it was done, or ended a turn with no message or escalation waiting.
type WorkFinished struct {
	Outcome Outcome `json:"outcome"`
}

// ThinkingCreated is a whole piece of the model's reasoning.
type ThinkingCreated struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// ToolKind sorts tools by what they do, whatever an agent calls them.
type ToolKind string

// The kinds.
const (
	ToolCommand ToolKind = "command"
	ToolRead    ToolKind = "read"
	ToolEdit    ToolKind = "edit"
	ToolOther   ToolKind = "other"
)

// ToolStarted is a tool call. It may have yet to be approved.
type ToolStarted struct {
	ID    string   `json:"id"`
	Name  string   `json:"name" doc:"The agent's own name for the tool."`
	Kind  ToolKind `json:"kind"`
	Title string   `json:"title" doc:"The command or the path, or else the name."`
	Input string   `json:"input,omitempty" doc:"The arguments, as JSON."`
}

// ToolFinished is a tool call's result.
type ToolFinished struct {
	ID      string  `json:"id"`
	Outcome Outcome `json:"outcome"`
	Output  string  `json:"output"`
	Edits   []Edit  `json:"edits,omitempty"`
}

// Edit is what a tool did to one file.
type Edit struct {
	Path  string `json:"path"`
	Patch string `json:"patch" doc:"A unified diff, from its --- line on."`
}

// PlanUpdated replaces the agent's plan.
type PlanUpdated struct {
	Steps []PlanStep `json:"steps"`
}

// PlanStep is one line of a plan.
type PlanStep struct {
	Text   string `json:"text"`
	Status string `json:"status" enum:"pending,in_progress,completed"`
}

// Usage is tokens and their cost.
type Usage struct {
	InputTokens  int64    `json:"input_tokens" doc:"Cached ones included."`
	OutputTokens int64    `json:"output_tokens"`
	CostUSD      *float64 `json:"cost_usd" doc:"Null if it is not known."`
	Partial      bool     `json:"partial,omitempty" doc:"Some of the tokens had no price, so the real cost is higher."`
}

// Plus adds up two usages. The cost is unknown only if both are.
func (u Usage) Plus(more Usage) Usage {
	u.Partial = u.Partial || more.Partial || u.isUnpriced() && more.CostUSD != nil || more.isUnpriced() && u.CostUSD != nil
	u.InputTokens += more.InputTokens
	u.OutputTokens += more.OutputTokens
	if more.CostUSD != nil {
		u.CostUSD = new(u.Cost() + *more.CostUSD)
	}
	return u
}

func (u Usage) isUnpriced() bool { return u.CostUSD == nil && u.InputTokens+u.OutputTokens > 0 }

// Cost is the cost as far as it is known.
func (u Usage) Cost() float64 {
	if u.CostUSD == nil {
		return 0
	}
	return *u.CostUSD
}

// UsageAdded adds to the session's usage.
type UsageAdded struct {
	Usage
}

// ModelChanged gives the model that the agent now uses.
type ModelChanged struct {
	Model string `json:"model"`
}

// ModelsListed gives the models that the agent offers.
type ModelsListed struct {
	Models []string `json:"models"`
}

// AgentWarned notes something amiss that did not end the turn.
type AgentWarned struct {
	Text string `json:"text"`
}

func (TurnStarted) EventType() string     { return "turn.started" }
func (TurnRetrying) EventType() string    { return "turn.retrying" }
func (TurnFinished) EventType() string    { return "turn.finished" }
func (WorkFinished) EventType() string    { return "work.finished" }
func (ThinkingCreated) EventType() string { return "thinking.created" }
func (ToolStarted) EventType() string     { return "tool.started" }
func (ToolFinished) EventType() string    { return "tool.finished" }
func (PlanUpdated) EventType() string     { return "plan.updated" }
func (UsageAdded) EventType() string      { return "usage.added" }
func (ModelChanged) EventType() string    { return "model.changed" }
func (ModelsListed) EventType() string    { return "models.listed" }
func (AgentWarned) EventType() string     { return "agent.warned" }

// DeltaEvent is the SSE name of a Delta.
const DeltaEvent = "chat.delta"

// DeltaKind is what a Delta is part of.
type DeltaKind string

// The kinds.
const (
	DeltaMessage  DeltaKind = "message"
	DeltaThinking DeltaKind = "thinking"
	DeltaTool     DeltaKind = "tool"
)

// Delta is text that is still being written. It is live only: the whole text
// follows as an event with the same id, which replaces it.
type Delta struct {
	ID     string    `json:"id"`
	Kind   DeltaKind `json:"kind"`
	Text   string    `json:"text"`
	Append bool      `json:"append" doc:"Otherwise it replaces the text so far."`
}
