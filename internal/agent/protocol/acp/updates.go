package acp

import (
	"encoding/json"
	"fmt"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/andon/andon/api"
)

// update applies a session/update. One of a kind that we don't know is only a sign of life.
func (d *driver) update(params json.RawMessage) error {
	var head struct {
		Update struct{ SessionUpdate string }
	}
	if err := json.Unmarshal(params, &head); err != nil {
		return fmt.Errorf("its update can't be read: %w", err)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.watchForQuiet()
	switch kind := head.Update.SessionUpdate; {
	case kind == "usage_update":
		if d.prompt == nil { // Nothing else ends what an agent says between turns.
			d.desk.Flush()
		}
		return apply(params, func(u sdk.SessionUsageUpdate) { d.countCost(u.Cost) })
	case kind == "config_option_update":
		return apply(params, func(u sdk.SessionConfigOptionUpdate) { d.takeOptions(u.ConfigOptions) })
	case kind == "available_commands_update":
		return apply(params, d.commands.update)
	case !d.live: // The log has the history already.
	case kind == "agent_message_chunk":
		return apply(params, func(u chunk) { d.write(api.DeltaMessage, u) })
	case kind == "agent_thought_chunk":
		return apply(params, func(u chunk) { d.write(api.DeltaThinking, u) })
	case kind == "tool_call", kind == "tool_call_update":
		return apply(params, d.updateCall)
	case kind == "plan":
		return apply(params, d.updatePlan)
	default:
		d.desk.Progress()
	}
	return nil
}

func apply[U any](params json.RawMessage, fn func(U)) error {
	var notification struct{ Update U }
	if err := json.Unmarshal(params, &notification); err != nil {
		return fmt.Errorf("its update can't be read: %w", err)
	}
	fn(notification.Update)
	return nil
}

// chunk is a piece of a message or a thought.
type chunk struct {
	MessageID sdk.MessageId
	Content   sdk.ContentBlock
}

func (d *driver) write(kind api.DeltaKind, piece chunk) {
	if piece.MessageID != d.messageID {
		d.messageID = piece.MessageID
		d.desk.Flush()
	}
	text := textOf(piece.Content)
	if kind == api.DeltaMessage && text != "" {
		d.note(spoke)
	}
	d.desk.Write(kind, text)
}

func textOf(block sdk.ContentBlock) string {
	switch {
	case block.Text != nil:
		return block.Text.Text
	case block.ResourceLink != nil:
		return block.ResourceLink.Uri
	}
	return "[not text]"
}

func (d *driver) updatePlan(plan sdk.SessionUpdatePlan) {
	steps := make([]api.PlanStep, len(plan.Entries))
	for i, entry := range plan.Entries {
		if entry.Status != sdk.PlanEntryStatusInProgress && entry.Status != sdk.PlanEntryStatusCompleted {
			entry.Status = sdk.PlanEntryStatusPending
		}
		steps[i] = api.PlanStep{Text: entry.Content, Status: string(entry.Status)}
	}
	d.note(worked)
	d.desk.Flush()
	d.desk.Record(api.PlanUpdated{Steps: steps})
	d.desk.Progress()
}
