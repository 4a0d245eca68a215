package hooks

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/andon/andon/api"
)

// claudeEntry is a line of Claude's transcript, which is written a moment after the hooks have run.
type claudeEntry struct {
	Type, Subtype string
	IsSidechain   bool
	PromptID      string
	TurnOrigin    string // set on a prompt that the model is asked about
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

func (c *claude) read(from *transcript, line []byte) {
	var entry claudeEntry
	_ = json.Unmarshal(line, &entry) // A field with another shape is of no use to us.
	switch {
	case entry.Type == "assistant":
		c.countUsage(from, entry)
		c.desk.Progress()
	case entry.IsSidechain || from.path != c.conversation.Transcript:
	case entry.Type == "user" && entry.PromptID != "":
		c.readPrompt(entry)
		c.readInterruption(entry)
	case entry.Type == "user":
		c.readInterruption(entry)
	case entry.Type == "queue-operation":
		c.readQueue(entry)
	case entry.Type == "system":
		c.readNotice(entry)
	case entry.Attachment.Type == "hook_stopped_continuation" && !c.turn.stopping:
		c.halted = "one of the agent's hooks stopped it: " + cmp.Or(entry.Attachment.Message, "it gave no reason")
	}
}

func (c *claude) countUsage(from *transcript, entry claudeEntry) {
	if entry.Message.ID != from.reply {
		from.reply, from.usage = entry.Message.ID, api.Usage{}
	}
	usage := entry.Message.Usage
	total := api.Usage{InputTokens: usage.Input + usage.Written + usage.Cached, OutputTokens: usage.Output}
	if total != from.usage {
		c.desk.Spend(api.Usage{InputTokens: total.InputTokens - from.usage.InputTokens, OutputTokens: total.OutputTokens - from.usage.OutputTokens})
		from.usage = total
	}
}

func (c *claude) readPrompt(entry claudeEntry) {
	if entry.PromptID != c.loggedPrompt {
		c.loggedPrompt, c.halted, c.turn.mayResume = entry.PromptID, "", c.queued > 0
	}
	switch {
	case c.prompt != nil && c.prompt.id == entry.PromptID:
		c.prompt.logged = !c.prompt.steers
	case entry.TurnOrigin != "" && !c.turn.knows(entry.PromptID): // No hook tells of a queued prompt's turn.
		c.turn.cancelled = c.turn.cancelled && entry.TurnOrigin != "human"
		c.turn.beginReply(entry.PromptID)
	}
}

func (c *claude) readInterruption(entry claudeEntry) {
	content := entry.Message.Content
	if len(content) == 0 || !strings.HasPrefix(content[0].Text, "[Request interrupted by user") {
		return
	}
	c.acceptLoggedPrompt()
	if entry.PromptID == c.turn.id {
		c.endReply(api.OutcomeCancelled, "")
	}
}

func (c *claude) readQueue(entry claudeEntry) {
	switch entry.Operation {
	case "enqueue":
		c.queued++
		c.noticeTaskEnd(entry.Content)
		if c.prompt != nil && c.prompt.steers && !automaticPrompt().MatchString(entry.Content) {
			c.acceptPrompt()
		}
	case "dequeue", "remove":
		c.queued = max(0, c.queued-1)
	default:
		c.queued = 0
	}
	c.turn.mayResume = c.queued > 0 || entry.Operation == "dequeue"
}

func (c *claude) readNotice(entry claudeEntry) {
	if entry.Subtype == "turn_duration" {
		c.acceptLoggedPrompt()
	}
	switch {
	case entry.Subtype == "turn_duration" && c.loggedPrompt == c.turn.id:
		c.confirmsStops = true
		if c.halted != "" && !c.turn.stopping && !c.turn.cancelled {
			c.endReply(api.OutcomeFailed, c.halted)
		} else if c.turn.replying {
			c.endReply(api.OutcomeCompleted, "")
		}
	case entry.Subtype == "informational" && entry.PreventContinuation:
		reason, _, _ := strings.Cut(entry.Content, "\n\nOriginal prompt:")
		c.blockPrompt(strings.TrimSpace(strings.TrimPrefix(reason, "UserPromptSubmit operation blocked by hook:")))
	case entry.Subtype == "agents_killed":
		c.turn.tasks.drop(agentTask)
		c.turn.cutShort = c.turn.cutShort || c.turn.open && !c.turn.replying
	case entry.CommandRun.Command == "compact": // It was refused, or failed.
		c.turn.aside = false
	}
}
