// Package hooks drives an agent that runs in its own terminal interface and reports what it does
// through hooks. The hook format is the one that Claude Code introduced and Codex also uses.
// Each hook runs `andon hook`, which passes it to the driver in the session's holder.
//
// Messages are typed by a tty.Typist. No single source shows everything that the agent does, so a Tracker combines
// three sources: the hooks, the agent's transcript files and its screen. What differs between agents is supplied as
// data in a Profile, and as code in a Dialect. Start with profile.go, driver.go and tracker.go.
package hooks

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/protocol/tty"
)

// driver is a typist that also answers the agent's hooks.
type driver struct {
	*tty.Typist
	controller *agent.Controller
	profile    Profile
	tracker    *Tracker

	// unknownCommandID is the id of a message that starts with a slash command that the agent does not have. Only Deliver uses it.
	unknownCommandID string
}

// NewDriver makes the driver for an agent with hooks.
func NewDriver(c *agent.Controller, profile Profile) agent.Driver {
	tracker := newTracker(c, profile)
	return &driver{Typist: tracker.typist, controller: c, profile: profile, tracker: tracker}
}

// Command returns the shell command line that the agent must run for each hook.
func Command(c *agent.Controller) string { return agent.ShellQuote(c.Andon) + " hook" }

// Prepare adds the hooks to the agent's command line, and makes it resume the last run's conversation.
func (d *driver) Prepare(argv, env []string) ([]string, []string, error) {
	t := d.tracker
	t.userArgv = argv
	if d.controller.Sandboxed {
		argv = t.dialect.PrepareSandbox(argv, env)
	}
	last := loadConversation(d.controller)
	if last.PromptArgument != "" { // The resumed conversation has that prompt already.
		argv = slices.DeleteFunc(slices.Clone(argv), func(argument string) bool { return argument == last.PromptArgument })
		t.conversation.PromptArgument = last.PromptArgument
	}
	argv, err := t.dialect.Arguments(argv, env, last.ID)
	if err != nil {
		return nil, nil, fmt.Errorf("can't set up the agent's hooks: %w", err)
	}
	return argv, env, nil
}

// Hook applies one hook's event, and returns the hook's output.
func (d *driver) Hook(ctx context.Context, payload json.RawMessage) (json.RawMessage, error) {
	var e Event
	if err := json.Unmarshal(payload, &e); err != nil {
		return nil, api.Invalid(api.CodeBadHook, "can't read the hook's input: %v", err)
	}
	t := d.tracker
	if e.Name == PermissionRequest {
		return t.approvals.decide(ctx, e)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.update()
	t.readTranscripts()
	var notes string
	if e.Name == PostToolUse || e.Name == PostToolUseFailure {
		t.approvals.settleForFinishedTool(e)
		notes = d.controller.Inbox.TakeNotes(e.CallID)
	}
	switch {
	case e.Subagent != "" && e.Name == PreToolUse && t.Turn.Cancelled:
		return d.refuseTool()
	case e.Subagent != "":
		t.applySubagentEvent(e)
	case t.trackConversation(e):
		t.applyEvent(e)
		if t.Turn.Cancelled && e.Name == PreToolUse {
			return d.refuseTool()
		}
		if prompt := t.Prompts.Pending; t.Turn.Cancelled && e.Name == UserPromptSubmit && prompt != nil && prompt.automatic {
			return json.Marshal(haltOutput{Reason: haltReason})
		}
	}
	if notes != "" {
		return hookOutput{Event: e.Name, Context: notes}.marshal()
	}
	return nil, nil
}
