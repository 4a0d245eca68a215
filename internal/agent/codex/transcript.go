package hooks

import (
	"encoding/json"

	"github.com/andon/andon/api"
)

// codexEvent is the payload of a line of Codex's transcript. Codex calls a reply
// a task, and also runs one to compact, or to give a prompt to its hooks.
type codexEvent struct {
	Type        string
	Turn        string `json:"turn_id"`
	Attribution struct {
		Trigger string `json:"turn_trigger"`
	} `json:"turn_attribution"`
	Item  struct{ Type string }
	Goal  struct{ Status string }
	Error *struct{ Message string }
	Usage api.Usage
}

func (e codexEvent) endsTask() bool { return e.Type == "task_complete" || e.Type == "turn_aborted" }

func (c codex) read(from *transcript, line []byte) {
	var entry struct {
		Type    string
		Payload codexEvent
	}
	_ = json.Unmarshal(line, &entry) // A field with another shape is of no use to us.
	switch e := entry.Payload; {
	case entry.Type == "token_usage_record":
		c.desk.Spend(api.Usage{InputTokens: e.Usage.InputTokens, OutputTokens: e.Usage.OutputTokens})
	case from.subagent != "" && e.Type == "task_started":
		c.turn.addAgent(from.subagent)
	case from.subagent != "" && e.endsTask():
		delete(c.turn.tasks, from.subagent)
	case from.subagent != "":
		c.desk.Progress()
	case from.path != c.conversation.Transcript:
	case e.endsTask():
		c.readEnd(e)
	default:
		c.readStep(e)
	}
}

func (c codex) readStep(e codexEvent) {
	switch {
	case e.Type == "thread_goal_updated":
		c.turn.mayResume = e.Goal.Status == "active"
	case e.Type == "task_started" && e.Attribution.Trigger == "goal", e.Item.Type == "EnteredReviewMode":
		c.turn.cancelled = c.turn.cancelled && !c.addressed // No hook tells of the command that asked for this.
		c.continueReply(e.Turn)
	case e.Type == "task_started":
		c.turn.aside = !c.turn.knows(e.Turn)
	case e.Item.Type == "UserMessage", e.Type == "user_message":
		c.acceptPrompt()
	case e.Turn == c.turn.id:
		c.desk.Progress()
	}
}

func (c codex) readEnd(e codexEvent) {
	isPrompts := c.prompt != nil && c.prompt.id == e.Turn
	switch {
	case e.Error != nil && (e.Turn == c.turn.id || !c.turn.replying):
		c.failReply(e.Turn, e.Error.Message)
		return
	case isPrompts && e.Type == "turn_aborted":
		c.refusePrompt(errInterrupted)
	case isPrompts:
		c.blockPrompt("its terminal shows why")
	}
	c.turn.aside = false
	if e.Turn != c.turn.id {
		return
	}
	c.confirmsStops = true
	if e.Type == "turn_aborted" {
		c.endReply(api.OutcomeCancelled, "")
	} else {
		c.endReply(api.OutcomeCompleted, "")
	}
}
