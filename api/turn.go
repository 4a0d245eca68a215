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

// ToolKind classifies tools by what they do, whatever an agent calls them.
type ToolKind string

// The kinds of tool.
const (
	ToolCommand ToolKind = "command"
	ToolRead    ToolKind = "read"
	ToolEdit    ToolKind = "edit"
	ToolOther   ToolKind = "other"
)

// Edit is what a tool did to one file.
type Edit struct {
	Path  string `json:"path"`
	Patch string `json:"patch" doc:"A unified diff, from its --- line on."`
}

// PlanStep is one line of a plan.
type PlanStep struct {
	Text   string `json:"text"`
	Status string `json:"status" enum:"pending,in_progress,completed"`
}

// Usage is a number of tokens and their cost.
type Usage struct {
	InputTokens  int64    `json:"input_tokens" doc:"Includes cached tokens."`
	OutputTokens int64    `json:"output_tokens"`
	CostUSD      *float64 `json:"cost_usd" doc:"Null if it is not known."`
	Partial      bool     `json:"partial,omitempty" doc:"Some of the tokens had no price, so the real cost is higher."`
}

// Plus returns the sum of two usages. Its cost is unknown only if both costs are unknown.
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

// Cost returns the cost, or 0 if it is not known.
func (u Usage) Cost() float64 {
	if u.CostUSD == nil {
		return 0
	}
	return *u.CostUSD
}

// DeltaEvent is the event name of a Delta in SSE.
const DeltaEvent = "chat.delta"

// DeltaKind is what a Delta is part of.
type DeltaKind string

// The kinds of delta.
const (
	DeltaMessage  DeltaKind = "message"
	DeltaThinking DeltaKind = "thinking"
	DeltaTool     DeltaKind = "tool"
)

// Delta is text that the agent is still writing. It is not logged:
// the complete text follows as an event with the same id, which replaces it.
type Delta struct {
	ID     string    `json:"id"`
	Kind   DeltaKind `json:"kind"`
	Text   string    `json:"text"`
	Append bool      `json:"append" doc:"Whether to append the text. Otherwise it replaces the text so far."`
}
