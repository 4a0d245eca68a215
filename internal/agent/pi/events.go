package pi

import (
	"cmp"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
)

// handle tells the desk of one line of Pi's. It never waits for Pi or for a human.
func (p *driver) handle(line agent.Line) {
	r, err := decode[record](line.Text)
	if err != nil || r.Type == "" {
		p.handleUnreadable(line)
		return
	}
	switch r.Type {
	case "response":
		p.followHandover(r)
		p.followIdleCheck(r)
		p.rpc.respond(r)
	case "agent_start":
		p.startRun()
	case "agent_settled": // After agent_end, Pi may yet retry or compact.
		p.settleRun(r.Aborted)
	case "queue_update":
		p.updateQueue(len(r.Steering) + len(r.FollowUp))

	case "message_update":
		p.stream(r.AssistantMessageEvent.Type, r.AssistantMessageEvent.Delta)
	case "message_end":
		m, _ := decode[message](r.Message) // It is part of a sound line.
		p.endMessage(m)
	case "tool_execution_start":
		p.startTool(r)
	case "tool_execution_update":
		p.desk.ShowOutput(r.ToolCallID, r.PartialResult.Content.text())
	case "tool_execution_end":
		p.finishTool(r)

	case "auto_retry_start", "summarization_retry_scheduled":
		p.desk.Retrying(r.Attempt, r.ErrorMessage)
	case "compaction_start":
		p.startCompaction()
	case "compaction_end":
		p.endCompaction(r)
	case "entry_appended":
		p.noteEntry(r)

	case "extension_ui_request":
		p.openDialog(r)
	case "extension_error":
		p.noteFailure(r)
	}
}

// handleUnreadable sees to it that nothing waits for a line that is too long, or broken.
func (p *driver) handleUnreadable(line agent.Line) {
	const lost = "Pi's answer could not be read"
	switch r := salvage(line.Text); r.Type {
	case "agent_end", "turn_end", "message_start":
		return // They only repeat what other lines say.
	case "response":
		r.Error = lost
		p.followHandover(r)
		p.followIdleCheck(r)
		p.rpc.respond(r)
	case "tool_execution_end":
		r.Result.Content, r.IsError = parts{{Type: "text", Text: lost}}, true
		p.finishTool(r)
	case "extension_ui_request":
		p.rpc.post(dismissal(r))
	}
	text := agent.Hide(string(line.Text), p.desk.Secrets) // before one is cut or escaped
	if line.Cut > 0 {
		p.desk.Warn("Pi wrote a line of %d bytes, which was cut and skipped: %.200q", len(line.Text)+line.Cut, text)
	} else {
		p.desk.Warn("Pi wrote a line that is not its protocol: %.200q", text)
	}
}

func (p *driver) stream(kind, delta string) {
	switch kind {
	case "text_delta":
		p.turn.streamed = true
		p.desk.Write(api.DeltaMessage, delta)
	case "thinking_delta":
		p.turn.streamed = true
		p.desk.Write(api.DeltaThinking, delta)
	default:
		p.desk.Progress()
	}
}

func (p *driver) endMessage(m message) {
	switch m.Role {
	case "user":
		if p.queued == 0 {
			p.settleQueued(nil)
		}
	case "assistant":
		p.endReply(m)
	}
	p.spend(m.Usage) // A tool's result has some if the tool used a model.
}

func (p *driver) endReply(m message) {
	if !p.turn.streamed {
		for _, part := range m.Content {
			p.desk.Write(api.DeltaThinking, part.Thinking)
			p.desk.Write(api.DeltaMessage, part.Text)
		}
	}
	p.desk.Flush()
	p.turn.streamed, p.turn.failure = false, ""
	p.turn.answered = m.StopReason == "stop"
	switch m.StopReason {
	case "error", "aborted":
		p.turn.failure = cmp.Or(m.ErrorMessage, "the model failed, and gave no reason")
	case "length":
		p.turn.failure = "the model's reply was cut off at its limit of tokens"
	}
}
