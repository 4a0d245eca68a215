package pi

import (
	"cmp"
	"context"
	"errors"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/agent/desk"
)

// handle tells the desk of one line of Pi's. It never waits for Pi or for a human.
func (p *driver) handle(line desk.Line) {
	r, err := decode[record](line.Text)
	if err != nil || r.Type == "" {
		p.handleUnreadable(line)
		return
	}
	switch r.Type {
	case "response":
		p.followHandover(r)
		p.rpc.respond(r)
	case "agent_start":
		p.desk.StartTurn()
	case "agent_settled": // After agent_end, Pi may yet retry or compact.
		p.endTurn(r.Aborted)
	case "queue_update":
		p.queued = len(r.Steering) + len(r.FollowUp)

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
		p.desk.Progress()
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
func (p *driver) handleUnreadable(line desk.Line) {
	const lost = "Pi's answer could not be read"
	switch r := salvage(line.Text); r.Type {
	case "agent_end", "turn_end", "message_start":
		return // They only repeat what other lines say.
	case "response":
		r.Error = lost
		p.followHandover(r)
		p.rpc.respond(r)
	case "tool_execution_end":
		r.Result.Content, r.IsError = parts{{Type: "text", Text: lost}}, true
		p.finishTool(r)
	case "extension_ui_request":
		p.rpc.post(dismissal(r))
	}
	text := desk.Hide(string(line.Text), p.desk.Secrets) // before one is cut or escaped
	if line.Cut > 0 {
		p.desk.Warn("Pi wrote a line of %d bytes, which was cut and skipped: %.200q", len(line.Text)+line.Cut, text)
	} else {
		p.desk.Warn("Pi wrote a line that is not its protocol: %.200q", text)
	}
}

func (p *driver) stream(kind, delta string) {
	switch kind {
	case "text_delta":
		p.streamed = true
		p.desk.Write(api.DeltaMessage, delta)
	case "thinking_delta":
		p.streamed = true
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
	if !p.streamed {
		for _, part := range m.Content {
			p.desk.Write(api.DeltaThinking, part.Thinking)
			p.desk.Write(api.DeltaMessage, part.Text)
		}
	}
	p.desk.Flush()
	p.streamed, p.failure = false, ""
	switch m.StopReason {
	case "error", "aborted":
		p.failure = cmp.Or(m.ErrorMessage, "the model failed, and gave no reason")
	case "length":
		p.failure = "the model's reply was cut off at its limit of tokens"
	}
}

func (p *driver) endCompaction(r record) {
	p.spend(r.Result.Usage)
	switch {
	case r.ErrorMessage != "":
		p.desk.Warn("Pi could not compact the conversation: %s", r.ErrorMessage)
	case !r.Aborted:
		p.desk.Warn("Pi compacted the conversation: the model now has a summary of its earlier part")
	}
}

func (p *driver) endTurn(aborted bool) {
	p.mu.Lock() // until the desk knows, or a stop could be noted for a turn that is over
	defer p.mu.Unlock()
	if p.handover != nil && p.handover.queued {
		// It came too late for this turn, and would wait unseen for another.
		p.rpc.post(command{Type: "clear_queue"})
	}
	switch {
	case p.stopping != nil && !errors.Is(p.stopping, context.Canceled):
		p.desk.EndTurn(api.OutcomeFailed, p.stopping.Error())
	case aborted:
		p.desk.EndTurn(api.OutcomeCancelled, "")
	case p.failure != "":
		p.desk.EndTurn(api.OutcomeFailed, p.failure)
	default:
		p.desk.EndTurn(api.OutcomeCompleted, "")
	}
	p.streamed, p.failure, p.stopping = false, "", nil
	clear(p.calls)
}
