package claude

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent/protocol/hooks"
)

// entry is a line of Claude's transcript. Claude writes it a moment after the hooks have run.
type entry struct {
	Type, Subtype string
	IsSidechain   bool
	PromptID      string
	TurnOrigin    string // set on a prompt that is sent to the model
	Message       struct {
		ID      string
		Content []struct{ Text string }
		Usage   struct {
			Input   int64 `json:"input_tokens"`
			Written int64 `json:"cache_creation_input_tokens"`
			Cached  int64 `json:"cache_read_input_tokens"`
			Output  int64 `json:"output_tokens"`
		}
	}
	Content             string
	Operation           string
	PreventContinuation bool
	CommandRun          struct{ Command string }
	Attachment          struct{ Type, Message string }
}

// countedReply is the usage that has been journaled for the latest model reply in a transcript.
// Claude repeats the reply's total with each of its parts.
type countedReply struct {
	id    string
	usage api.Usage
}

func (d *dialect) ReadTranscriptLine(from *hooks.Transcript, line []byte) {
	var e entry
	_ = json.Unmarshal(line, &e) // A field with an unexpected type is left empty.
	switch {
	case e.Type == "assistant":
		d.countUsage(from.Path, e)
		d.controller.Progress()
	case e.IsSidechain || !d.tracker.IsMainTranscript(from.Path):
	case e.Type == "user" && e.PromptID != "":
		d.readPrompt(e)
		d.readInterruption(e)
	case e.Type == "user":
		d.readInterruption(e)
	case e.Type == "queue-operation":
		d.readQueueOperation(e)
	case e.Type == "system":
		d.readSystemEntry(e)
	case e.Attachment.Type == "hook_stopped_continuation" && !d.tracker.Turn.Stopping:
		d.haltReason = "one of the agent's hooks stopped it: " + cmp.Or(e.Attachment.Message, "it gave no reason")
	}
}

func (d *dialect) countUsage(transcriptPath string, e entry) {
	var counted api.Usage
	if last := d.counted[transcriptPath]; last.id == e.Message.ID {
		counted = last.usage
	}
	usage := e.Message.Usage
	total := api.Usage{InputTokens: usage.Input + usage.Written + usage.Cached, OutputTokens: usage.Output}
	if total != counted {
		d.controller.Budget.Spend(api.Usage{InputTokens: total.InputTokens - counted.InputTokens, OutputTokens: total.OutputTokens - counted.OutputTokens})
	}
	d.counted[transcriptPath] = countedReply{id: e.Message.ID, usage: total}
}

func (d *dialect) readPrompt(e entry) {
	turn := &d.tracker.Turn
	if e.PromptID != d.loggedPromptID {
		d.loggedPromptID = e.PromptID
		d.haltReason = ""
		turn.MayResume = d.queuedPrompts > 0
	}
	switch pending := d.tracker.Prompts.Pending; {
	case pending != nil && pending.ID == e.PromptID:
		pending.Logged = !pending.Steers
	case e.TurnOrigin != "" && !turn.HasRepliedTo(e.PromptID): // No hook reports the start of the reply to a queued prompt.
		turn.Cancelled = turn.Cancelled && e.TurnOrigin != "human"
		turn.BeginReply(e.PromptID)
	}
}

func (d *dialect) readInterruption(e entry) {
	content := e.Message.Content
	if len(content) == 0 || !strings.HasPrefix(content[0].Text, "[Request interrupted by user") {
		return
	}
	d.tracker.Prompts.AcceptIfLogged()
	if e.PromptID == d.tracker.Turn.PromptID {
		d.tracker.EndReply(api.OutcomeCancelled, "")
	}
}

func (d *dialect) readQueueOperation(e entry) {
	switch e.Operation {
	case "enqueue":
		d.queuedPrompts++
		d.removeEndedTask(e.Content)
		if pending := d.tracker.Prompts.Pending; pending != nil && pending.Steers && !hooks.IsAutomatic(e.Content) {
			d.tracker.Prompts.Accept()
		}
	case "dequeue", "remove":
		d.queuedPrompts = max(0, d.queuedPrompts-1)
	default:
		d.queuedPrompts = 0
	}
	d.tracker.Turn.MayResume = d.queuedPrompts > 0 || e.Operation == "dequeue"
}

func (d *dialect) readSystemEntry(e entry) {
	turn := &d.tracker.Turn
	endsReply := e.Subtype == "turn_duration"
	if endsReply {
		d.tracker.Prompts.AcceptIfLogged()
	}
	switch {
	case endsReply && d.loggedPromptID == turn.PromptID:
		d.tracker.TranscriptConfirmsStops = true
		if d.haltReason != "" && !turn.Stopping && !turn.Cancelled {
			d.tracker.EndReply(api.OutcomeFailed, d.haltReason)
		} else if turn.Replying {
			d.tracker.EndReply(api.OutcomeCompleted, "")
		}
	case e.Subtype == "informational" && e.PreventContinuation:
		reason, _, _ := strings.Cut(e.Content, "\n\nOriginal prompt:")
		d.tracker.Prompts.Block(strings.TrimSpace(strings.TrimPrefix(reason, "UserPromptSubmit operation blocked by hook:")))
	case e.Subtype == "agents_killed":
		turn.Tasks.Drop(hooks.SubagentTask)
		turn.CutShort = turn.CutShort || turn.Open && !turn.Replying
	case e.CommandRun.Command == "compact": // Claude logs this when a compaction was refused or has failed.
		turn.Occupied = false
	}
}
