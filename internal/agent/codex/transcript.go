package codex

import (
	"bytes"
	"encoding/json"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent/protocol/hooks"
)

// maxHeaderSize is enough for the first line of a transcript, which contains the system prompt.
const maxHeaderSize = 1 << 20

// event is the payload of a line of Codex's transcript. Codex calls a reply a task.
// It also starts a task to compact its history, and to pass a prompt to its hooks.
type event struct {
	Type        string
	TurnID      string `json:"turn_id"`
	Attribution struct {
		Trigger string `json:"turn_trigger"`
	} `json:"turn_attribution"`
	Item  struct{ Type string }
	Goal  struct{ Status string }
	Error *struct{ Message string }
	Usage api.Usage
}

func (e event) endsTask() bool { return e.Type == "task_complete" || e.Type == "turn_aborted" }

// IsResumable returns false for a /side chat, whose model is told not to continue the main task.
// The hooks don't identify a side chat, but the first line of its transcript does.
func (d dialect) IsResumable(transcriptPath string) bool {
	start, _, _ := d.controller.Files.ReadFile(transcriptPath, 0, maxHeaderSize) // The file may not exist yet.
	line, _, _ := bytes.Cut(start, []byte("\n"))
	var header struct {
		Payload struct {
			Source string `json:"thread_source"`
		}
	}
	err := json.Unmarshal(line, &header)
	return err != nil || header.Payload.Source != "tui_side_chat"
}

func (d dialect) ReadTranscriptLine(from *hooks.Transcript, line []byte) {
	var entry struct {
		Type    string
		Payload event
	}
	_ = json.Unmarshal(line, &entry) // A field with an unexpected type is left empty.
	switch e := entry.Payload; {
	case entry.Type == "token_usage_record":
		d.controller.Budget.Spend(api.Usage{InputTokens: e.Usage.InputTokens, OutputTokens: e.Usage.OutputTokens})
	case from.Subagent != "" && e.Type == "task_started":
		d.tracker.Turn.AddSubagent(from.Subagent)
	case from.Subagent != "" && e.endsTask():
		delete(d.tracker.Turn.Tasks, from.Subagent)
	case from.Subagent != "":
		d.controller.Progress()
	case !d.tracker.IsMainTranscript(from.Path):
	case e.endsTask():
		d.readTaskEnd(e)
	default:
		d.readTaskStep(e)
	}
}

func (d dialect) readTaskStep(e event) {
	turn := &d.tracker.Turn
	switch {
	case e.Type == "thread_goal_updated":
		turn.MayResume = e.Goal.Status == "active"
	case e.Type == "task_started" && e.Attribution.Trigger == "goal", e.Item.Type == "EnteredReviewMode":
		// No hook reports the slash command that starts such a task. If a person has given any input, assume that they asked for it.
		turn.Cancelled = turn.Cancelled && !d.tracker.HadInputSinceCancel
		d.tracker.ContinueReply(e.TurnID)
	case e.Type == "task_started":
		turn.Occupied = !turn.HasRepliedTo(e.TurnID)
	case e.Item.Type == "UserMessage", e.Type == "user_message":
		d.tracker.Prompts.Accept()
	case e.TurnID == turn.PromptID:
		d.controller.Progress()
	}
}

func (d dialect) readTaskEnd(e event) {
	turn := &d.tracker.Turn
	prompts := &d.tracker.Prompts
	endsPendingPrompt := prompts.Pending != nil && prompts.Pending.ID == e.TurnID
	switch {
	case e.Error != nil && (e.TurnID == turn.PromptID || !turn.Replying):
		d.tracker.FailReply(e.TurnID, e.Error.Message)
		return
	case endsPendingPrompt && e.Type == "turn_aborted":
		prompts.Interrupt()
	case endsPendingPrompt:
		prompts.Block("its terminal shows why")
	}
	turn.Occupied = false
	if e.TurnID != turn.PromptID {
		return
	}
	d.tracker.TranscriptConfirmsStops = true
	if e.Type == "turn_aborted" {
		d.tracker.EndReply(api.OutcomeCancelled, "")
	} else {
		d.tracker.EndReply(api.OutcomeCompleted, "")
	}
}
