package acp

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
)

// ToolCall is a tool call, assembled from its updates. Quirks fill in the exported fields to ask Permissions about a call.
type ToolCall struct {
	ID        sdk.ToolCallId
	Name      string
	Kind      sdk.ToolKind
	Input     json.RawMessage
	Locations []sdk.ToolCallLocation
	Diffs     []sdk.ToolCallContentDiff // from the last update that had any

	title   string
	status  sdk.ToolCallStatus
	output  json.RawMessage
	content []sdk.ToolCallContent

	started bool // its start has been journaled
	denied  bool
}

// applyPatch sets a field if the update has a value for it.
func applyPatch[T any](field *T, patch sdk.Patch[T]) {
	if value, ok := patch.Value(); ok {
		*field = value
	}
}

func (c *ToolCall) merge(update sdk.ToolCallUpdate) {
	applyPatch(&c.Name, update.Name)
	applyPatch(&c.title, update.Title)
	applyPatch(&c.Kind, update.Kind)
	applyPatch(&c.status, update.Status)
	applyPatch(&c.Input, update.RawInput)
	applyPatch(&c.output, update.RawOutput)
	applyPatch(&c.content, update.Content)
	applyPatch(&c.Locations, update.Locations)
	var diffs []sdk.ToolCallContentDiff
	for _, content := range c.content {
		if content.Diff != nil {
			diffs = append(diffs, *content.Diff)
		}
	}
	if diffs != nil {
		c.Diffs = diffs
	}
}

func (c *ToolCall) text() string {
	var texts []string
	for _, content := range c.content {
		if content.Content != nil {
			texts = append(texts, textOf(content.Content.Content))
		}
	}
	return strings.Join(texts, "\n")
}

// paths returns the files that the call acts on. The arguments are used only if the call has no locations and no diffs.
func (c *ToolCall) paths(args arguments) (paths []string) {
	for _, location := range c.Locations {
		paths = append(paths, location.Path)
	}
	for _, diff := range c.Diffs {
		paths = append(paths, diff.Path)
	}
	if len(paths) == 0 {
		paths = []string{args.camelCasePath, args.snakeCasePath}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == "" })
}

// arguments are the parts of a tool's input that say what it acts on. ACP does not define their names, so the common ones are tried.
type arguments struct{ command, workdir, camelCasePath, snakeCasePath string }

// toolCalls tracks the open tool calls, and journals their starts and results.
type toolCalls struct {
	d    *Driver
	open map[sdk.ToolCallId]*ToolCall
}

// findOrAdd returns the call that an update is for, and whether it was open already.
func (tc *toolCalls) findOrAdd(update sdk.ToolCallUpdate) (call *ToolCall, known bool) {
	call, known = tc.open[update.ToolCallId]
	if !known {
		call = &ToolCall{ID: update.ToolCallId}
		if toolName := tc.d.quirks.ToolName; toolName != nil {
			call.Name = toolName(update)
		}
		tc.open[call.ID] = call
	}
	return call, known
}

func (tc *toolCalls) update(update sdk.ToolCallUpdate) {
	call, known := tc.findOrAdd(update)
	if !known && update.Title.IsUnset() && update.Kind.IsUnset() { // This is a late update for a call that has finished.
		delete(tc.open, call.ID)
		return
	}
	call.merge(update)
	switch call.status {
	case sdk.ToolCallStatusCompleted:
		tc.finish(call, api.OutcomeCompleted)
	case sdk.ToolCallStatusFailed:
		tc.finish(call, api.OutcomeFailed)
	case sdk.ToolCallStatusInProgress:
		tc.start(call)
		tc.d.controller.Output.SetToolOutput(string(call.ID), call.text())
	default:
		// A pending call is not journaled yet, because its title and input may still be missing.
		// The exception is a sub-agent, which can stay pending for all the time that it works.
		if known && call.Kind == sdk.ToolKindThink && !update.RawInput.IsUnset() {
			tc.start(call)
		}
		tc.d.controller.Progress()
	}
}

// start journals the start of a call, unless it has done so already.
func (tc *toolCalls) start(call *ToolCall) {
	if call.started {
		return
	}
	call.started = true
	tc.d.Activity.toolStarted()
	tc.d.turns.recordAction(worked)
	tc.d.controller.Output.StartTool(tc.describe(call).ToolStarted)
}

func (tc *toolCalls) finish(call *ToolCall, outcome api.Outcome) {
	tc.start(call)
	result := api.ToolFinished{ID: string(call.ID), Outcome: outcome, Output: call.text()}
	// Raw output that is a string is preferred: it is the same text without Markdown around it.
	if err := json.Unmarshal(call.output, &result.Output); err != nil && result.Output == "" {
		result.Output = string(call.output)
	}
	switch p := tc.d.turns.current; {
	case outcome == api.OutcomeCompleted:
		result.Edits = tc.edits(call)
	case call.denied:
		result.Outcome = api.OutcomeDenied
	case p != nil && p.isStopping():
		result.Outcome = api.OutcomeCancelled
	}
	delete(tc.open, call.ID)
	delete(tc.d.Permissions.preapproved, call.ID)
	tc.d.controller.Output.FinishTool(result)
}

// cancelAll finishes the calls that a prompt left open.
func (tc *toolCalls) cancelAll() {
	for _, call := range tc.open {
		tc.finish(call, api.OutcomeCancelled)
	}
	clear(tc.d.Permissions.preapproved)
}

func (tc *toolCalls) edits(call *ToolCall) (edits []api.Edit) {
	if fromOutput := tc.d.quirks.Edits; fromOutput != nil {
		if edits := fromOutput(call.output); edits != nil {
			return edits
		}
	}
	for _, diff := range call.Diffs {
		edits = append(edits, agent.NewEdit(tc.d.controller.Files.RelativePath(diff.Path), valueOf(diff.OldText), diff.NewText))
	}
	return edits
}

var toolKinds = map[sdk.ToolKind]api.ToolKind{
	sdk.ToolKindExecute: api.ToolCommand,
	sdk.ToolKindRead:    api.ToolRead,
	sdk.ToolKindSearch:  api.ToolRead,
	sdk.ToolKindEdit:    api.ToolEdit,
	sdk.ToolKindDelete:  api.ToolEdit,
}

// describe converts a call to the form that the controller uses. It needs the lock only if the call is in tc.open.
func (tc *toolCalls) describe(call *ToolCall) agent.ToolUse {
	use := agent.ToolUse{ToolStarted: api.ToolStarted{
		ID:    string(call.ID),
		Name:  cmp.Or(call.Name, string(call.Kind), "tool"),
		Kind:  cmp.Or(toolKinds[call.Kind], api.ToolOther),
		Title: call.title,
		Input: string(call.Input),
	}}
	if call.Name == "" && use.Kind == api.ToolOther { // A rule that named only the kind would match other tools too.
		use.Name = cmp.Or(call.title, use.Name)
	}
	var args arguments // If the input has none of these, the approval is about the whole input.
	agent.ReadArguments(call.Input, map[string]any{
		"command": &args.command, "workdir": &args.workdir, "filePath": &args.camelCasePath, "file_path": &args.snakeCasePath,
	})
	switch use.Kind {
	case api.ToolCommand:
		use.Command = tc.commandOf(call, args)
		use.Title = cmp.Or(use.Command, use.Title)
	case api.ToolEdit, api.ToolRead:
		use.Paths = call.paths(args)
		if len(use.Paths) == 1 && call.Kind != sdk.ToolKindSearch {
			use.Title = tc.d.controller.Files.RelativePath(use.Paths[0])
		}
	}
	return use
}

// describeWithPreview is like describe, and adds what a human needs to decide on the call.
func (tc *toolCalls) describeWithPreview(call *ToolCall) agent.ToolUse {
	use := tc.describe(call)
	for _, edit := range tc.edits(call) {
		use.Preview += edit.Patch
	}
	use.Preview = cmp.Or(use.Preview, call.text())
	switch {
	case use.Kind == api.ToolEdit:
		use.Preview = cmp.Or(use.Preview, use.Input)
	case use.Command == "":
		use.Preview = strings.TrimSpace(use.Title + "\n" + use.Preview)
	}
	return use
}

// commandOf returns the whole command line of a call, or "" if that is not known. The title is not used by default,
// because it may be only a summary, and an approval rule must never be matched against a summary.
func (tc *toolCalls) commandOf(call *ToolCall, args arguments) string {
	switch {
	case tc.d.quirks.TitleIsCommand && args.command == "":
		return call.title
	case args.command != "" && args.workdir != "" && args.workdir != tc.d.controller.Dir:
		return "cd " + agent.ShellQuote(args.workdir) + " && " + args.command
	}
	return args.command
}
