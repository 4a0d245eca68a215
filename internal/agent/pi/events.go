package pi

import (
	"cmp"
	"errors"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
)

// handleLine applies one line of Pi's output. It never waits for Pi or for a human.
func (d *driver) handleLine(line agent.Line) {
	r, err := decode[record](line.Text)
	if err != nil || r.Type == "" {
		d.handleUnreadable(line)
		return
	}
	switch r.Type {
	case "response":
		d.handleResponse(r)
	case "agent_start":
		d.startRun()
	case "agent_settled": // agent_end is not used, because Pi may still retry or compact after it.
		d.endRun(r.Aborted)
	case "queue_update":
		d.updateQueue(len(r.Steering) + len(r.FollowUp))

	case "message_update":
		d.writeDelta(r.AssistantMessageEvent.Type, r.AssistantMessageEvent.Delta)
	case "message_end":
		m, _ := decode[message](r.Message) // It is valid JSON, since the whole line was.
		d.endMessage(m)
	case "tool_execution_start":
		d.tools.start(r)
	case "tool_execution_update":
		d.controller.Output.SetToolOutput(r.ToolCallID, r.PartialResult.Content.text())
	case "tool_execution_end":
		d.tools.finish(r, d.isStopping())

	case "auto_retry_start", "summarization_retry_scheduled":
		d.controller.Turn.Retrying(r.Attempt, r.ErrorMessage)
	case "compaction_start":
		d.startCompaction()
	case "compaction_end":
		d.endCompaction(r)
	case "entry_appended":
		d.handleEntry(r)

	case "extension_ui_request":
		d.handleUIRequest(r)
	case "extension_error":
		d.handleExtensionError(r)
	}
}

func (d *driver) handleResponse(r record) {
	d.updateDelivery(r)
	d.endTurnIfIdle(r)
	d.rpc.respond(r)
}

// handleUnreadable fails whatever is waiting for a line that is too long or broken, and warns about the line.
func (d *driver) handleUnreadable(line agent.Line) {
	const lost = "Pi's answer could not be read"
	switch r := salvage(line.Text); r.Type {
	case "agent_end", "turn_end", "message_start":
		return // These events only repeat what other lines say.
	case "response":
		r.Error = lost
		d.handleResponse(r)
	case "tool_execution_end":
		r.Result.Content = parts{{Type: "text", Text: lost}}
		r.IsError = true
		d.tools.finish(r, d.isStopping())
	case "extension_ui_request":
		d.rpc.post(dismissal(r))
	}
	// Secrets are hidden first, because one that has been cut or escaped would no longer match.
	text := agent.HideSecrets(string(line.Text), d.controller.Secrets)
	if line.DroppedBytes > 0 {
		d.controller.Warn("Pi wrote a line of %d bytes, which was cut and skipped: %.200q", len(line.Text)+line.DroppedBytes, text)
	} else {
		d.controller.Warn("Pi wrote a line that is not its protocol: %.200q", text)
	}
}

func (d *driver) writeDelta(kind, delta string) {
	switch kind {
	case "text_delta":
		d.turn.streamed = true
		d.controller.Output.Write(api.DeltaMessage, delta)
	case "thinking_delta":
		d.turn.streamed = true
		d.controller.Output.Write(api.DeltaThinking, delta)
	default:
		d.controller.Progress()
	}
}

func (d *driver) endMessage(m message) {
	switch m.Role {
	case "user":
		if d.queuedMessages == 0 {
			d.settleIfQueued(nil)
		}
	case "assistant":
		d.endReply(m)
	}
	d.spend(m.Usage) // A tool's result also has usage, if the tool called a model.
}

func (d *driver) endReply(m message) {
	if !d.turn.streamed {
		for _, part := range m.Content {
			d.controller.Output.Write(api.DeltaThinking, part.Thinking)
			d.controller.Output.Write(api.DeltaMessage, part.Text)
		}
	}
	d.controller.Output.Flush()
	d.turn.streamed = false
	d.turn.failure = ""
	d.turn.answered = m.StopReason == "stop"
	switch m.StopReason {
	case "error", "aborted":
		d.turn.failure = cmp.Or(m.ErrorMessage, "the model failed, and gave no reason")
	case "length":
		d.turn.failure = "the model's reply was cut off at its limit of tokens"
	}
}

// handleEntry handles an entry that Pi has added to its history.
func (d *driver) handleEntry(r record) {
	switch {
	case r.Entry.Type == "usage": // Pi makes paid requests to keep a provider's cache warm.
		d.spend(r.Entry.Usage)
	case r.Entry.CustomType == markType:
		d.controller.Turn.SetMark(r.Entry.ID)
		if d.turn.answered {
			d.history.noteSavedTurn()
		}
	case r.Entry.CustomType == rewoundType:
		d.history.setRewindResult(nil)
	}
}

func (d *driver) handleExtensionError(r record) {
	if r.ExtensionPath == "command:"+rewindCommand {
		d.history.setRewindResult(errors.New(r.Error))
	} else {
		d.controller.Warn("Pi's extension %s failed: %s", r.ExtensionPath, r.Error)
	}
}
