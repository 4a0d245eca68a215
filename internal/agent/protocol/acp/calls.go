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

// call is a tool call, put together from its updates.
type call struct {
	id          sdk.ToolCallId
	name, title string
	kind        sdk.ToolKind
	status      sdk.ToolCallStatus
	input       json.RawMessage
	output      json.RawMessage
	content     []sdk.ToolCallContent
	locations   []sdk.ToolCallLocation
	diffs       []sdk.ToolCallContentDiff // the last that its content had

	started, denied bool
}

func patch[T any](field *T, change sdk.Patch[T]) {
	if value, ok := change.Value(); ok {
		*field = value
	}
}

func (c *call) merge(update sdk.ToolCallUpdate) {
	patch(&c.name, update.Name)
	patch(&c.title, update.Title)
	patch(&c.kind, update.Kind)
	patch(&c.status, update.Status)
	patch(&c.input, update.RawInput)
	patch(&c.output, update.RawOutput)
	patch(&c.content, update.Content)
	patch(&c.locations, update.Locations)
	var diffs []sdk.ToolCallContentDiff
	for _, content := range c.content {
		if content.Diff != nil {
			diffs = append(diffs, *content.Diff)
		}
	}
	if diffs != nil {
		c.diffs = diffs
	}
}

// callOf finds the call that an update is for.
func (d *driver) callOf(update sdk.ToolCallUpdate) (c *call, known bool) {
	c, known = d.calls[update.ToolCallId]
	if !known {
		c = &call{id: update.ToolCallId}
		switch d.desk.Kind { // Neither has a field for the tool's name.
		case openCode:
			patch(&c.name, update.Title)
		case gemini:
			if name, _, found := strings.Cut(string(c.id), "__"); found {
				c.name = name
			}
		}
		d.calls[c.id] = c
	}
	return c, known
}

func (d *driver) updateCall(update sdk.ToolCallUpdate) {
	c, known := d.callOf(update)
	if !known && update.Title.IsUnset() && update.Kind.IsUnset() { // It comes late, for a call that is over.
		delete(d.calls, c.id)
		return
	}
	c.merge(update)
	switch c.status {
	case sdk.ToolCallStatusCompleted:
		d.finish(c, api.OutcomeCompleted)
	case sdk.ToolCallStatusFailed:
		d.finish(c, api.OutcomeFailed)
	case sdk.ToolCallStatusInProgress:
		d.start(c)
		d.desk.ShowOutput(string(c.id), c.text())
	default: // While it is pending, its title and input may have yet to come.
		if known && c.kind == sdk.ToolKindThink && !update.RawInput.IsUnset() {
			d.start(c) // Claude's sub-agents stay pending for all the time that they work.
		}
		d.desk.Progress()
	}
}

func (d *driver) start(c *call) {
	if !c.started {
		c.started = true
		if d.prompt == nil && !d.activity.reported {
			d.setBusy()
			d.watchForQuiet()
		}
		d.note(worked)
		d.desk.StartTool(d.describe(c).ToolStarted)
	}
}

func (d *driver) finish(c *call, outcome api.Outcome) {
	d.start(c)
	result := api.ToolFinished{ID: string(c.id), Outcome: outcome, Output: c.text()}
	// Raw output that is a string is the same text, with no Markdown around it.
	if json.Unmarshal(c.output, &result.Output) != nil && result.Output == "" {
		result.Output = string(c.output)
	}
	switch {
	case outcome == api.OutcomeCompleted:
		result.Edits = d.edits(c)
	case c.denied:
		result.Outcome = api.OutcomeDenied
	case d.prompt != nil && d.prompt.stopping.Err() != nil:
		result.Outcome = api.OutcomeCancelled
	}
	delete(d.calls, c.id)
	delete(d.cleared, c.id)
	d.desk.FinishTool(result)
}

// abandonCalls closes the calls that a prompt left open.
func (d *driver) abandonCalls() {
	for _, c := range d.calls {
		d.finish(c, api.OutcomeCancelled)
	}
	clear(d.cleared)
}

func (c *call) text() string {
	var texts []string
	for _, content := range c.content {
		if content.Content != nil {
			texts = append(texts, textOf(content.Content.Content))
		}
	}
	return strings.Join(texts, "\n")
}

func (d *driver) edits(c *call) (edits []api.Edit) {
	if d.desk.Kind == openCode {
		edits = d.openCodePatches(c)
		if edits != nil {
			return edits
		}
	}
	for _, diff := range c.diffs {
		edits = append(edits, agent.NewEdit(d.desk.ShortPath(diff.Path), valueOf(diff.OldText), diff.NewText))
	}
	return edits
}

// arguments are those of a tool's input that say what it acts on. ACP leaves their names to each agent.
type arguments struct{ Command, Workdir, FilePath, SnakePath string }

var toolKinds = map[sdk.ToolKind]api.ToolKind{
	sdk.ToolKindExecute: api.ToolCommand,
	sdk.ToolKindRead:    api.ToolRead,
	sdk.ToolKindSearch:  api.ToolRead,
	sdk.ToolKindEdit:    api.ToolEdit,
	sdk.ToolKindDelete:  api.ToolEdit,
}

// describe says what a call would do, in our terms.
func (d *driver) describe(c *call) agent.ToolUse {
	use := agent.ToolUse{ToolStarted: api.ToolStarted{
		ID:    string(c.id),
		Name:  cmp.Or(c.name, string(c.kind), "tool"),
		Kind:  cmp.Or(toolKinds[c.kind], api.ToolOther),
		Title: c.title,
		Input: string(c.input),
	}}
	if c.name == "" && use.Kind == api.ToolOther { // Its kind would not tell it from others, in a rule.
		use.Name = cmp.Or(c.title, use.Name)
	}
	var args arguments // If it has none of them, the whole input is the subject.
	agent.ReadArguments(c.input, map[string]any{
		"command": &args.Command, "workdir": &args.Workdir, "filePath": &args.FilePath, "file_path": &args.SnakePath,
	})
	switch use.Kind {
	case api.ToolCommand:
		use.Command = d.commandOf(c, args)
		use.Title = cmp.Or(use.Command, use.Title)
	case api.ToolEdit, api.ToolRead:
		use.Paths = c.paths(args)
		if len(use.Paths) == 1 && c.kind != sdk.ToolKindSearch {
			use.Title = d.desk.ShortPath(use.Paths[0])
		}
	}
	return use
}

// commandOf gives the whole command or nothing. A title may be a summary, which no rule must match.
func (d *driver) commandOf(c *call, args arguments) string {
	switch {
	case d.desk.Kind == gemini && args.Command == "": // It sends no input, and its title is the command.
		return c.title
	case args.Command != "" && args.Workdir != "" && args.Workdir != d.desk.Dir:
		return "cd " + agent.ShellWord(args.Workdir) + " && " + args.Command
	}
	return args.Command
}

func (c *call) paths(args arguments) (paths []string) {
	for _, location := range c.locations {
		paths = append(paths, location.Path)
	}
	for _, diff := range c.diffs {
		paths = append(paths, diff.Path)
	}
	if len(paths) == 0 {
		paths = []string{args.FilePath, args.SnakePath}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == "" })
}
