package acp

import (
	"encoding/json"
	"fmt"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/andon/andon/api"
)

// updates applies the agent's session/update notifications.
type updates struct {
	d             *Driver
	lastMessageID sdk.MessageId // the message that the last chunk belongs to
}

// chunk is a piece of a message or a thought.
type chunk struct {
	MessageID sdk.MessageId
	Content   sdk.ContentBlock
}

// apply takes the lock and applies one update. An update of an unknown kind only counts as progress.
func (u *updates) apply(params json.RawMessage) error {
	var head struct {
		Update struct{ SessionUpdate string }
	}
	if err := json.Unmarshal(params, &head); err != nil {
		return fmt.Errorf("its update can't be read: %w", err)
	}
	d := u.d
	d.mu.Lock()
	defer d.mu.Unlock()
	d.Activity.restartQuietTimer()
	switch kind := head.Update.SessionUpdate; {
	case kind == "usage_update":
		if d.turns.current == nil { // Between turns, nothing else marks the end of a message.
			d.controller.Output.Flush()
		}
		return withUpdate(params, func(update sdk.SessionUsageUpdate) { d.usage.countCost(update.Cost) })
	case kind == "config_option_update":
		return withUpdate(params, func(update sdk.SessionConfigOptionUpdate) {
			if choice, found := modelOption(update.ConfigOptions); found {
				d.models.update(choice)
			}
		})
	case kind == "available_commands_update":
		return withUpdate(params, d.commands.update)
	case !d.turns.started: // This is a replay of the history, which the journal has already.
	case kind == "agent_message_chunk":
		return withUpdate(params, func(piece chunk) { u.write(api.DeltaMessage, piece) })
	case kind == "agent_thought_chunk":
		return withUpdate(params, func(piece chunk) { u.write(api.DeltaThinking, piece) })
	case kind == "tool_call", kind == "tool_call_update":
		return withUpdate(params, d.calls.update)
	case kind == "plan":
		return withUpdate(params, u.recordPlan)
	default:
		d.controller.Progress()
	}
	return nil
}

// withUpdate decodes the update in a notification's parameters, and passes it to fn.
func withUpdate[U any](params json.RawMessage, fn func(U)) error {
	var notification struct{ Update U }
	if err := json.Unmarshal(params, &notification); err != nil {
		return fmt.Errorf("its update can't be read: %w", err)
	}
	fn(notification.Update)
	return nil
}

func (u *updates) write(kind api.DeltaKind, piece chunk) {
	output := u.d.controller.Output
	if piece.MessageID != u.lastMessageID {
		u.lastMessageID = piece.MessageID
		output.Flush()
	}
	text := textOf(piece.Content)
	if kind == api.DeltaMessage && text != "" {
		u.d.turns.recordAction(spoke)
	}
	output.Write(kind, text)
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

func (u *updates) recordPlan(plan sdk.SessionUpdatePlan) {
	steps := make([]api.PlanStep, len(plan.Entries))
	for i, entry := range plan.Entries {
		if entry.Status != sdk.PlanEntryStatusInProgress && entry.Status != sdk.PlanEntryStatusCompleted {
			entry.Status = sdk.PlanEntryStatusPending
		}
		steps[i] = api.PlanStep{Text: entry.Content, Status: string(entry.Status)}
	}
	u.d.turns.recordAction(worked)
	c := u.d.controller
	c.Output.Flush()
	c.Record(api.PlanUpdated{Steps: steps})
	c.Progress()
}
