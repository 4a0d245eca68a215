package pi

import (
	"cmp"
	"encoding/json"
	"path/filepath"

	"github.com/andon/andon/api"
)

// kinds sorts Pi's own tools.
var kinds = map[string]api.ToolKind{
	"bash": api.ToolCommand, "powershell": api.ToolCommand,
	"read": api.ToolRead, "grep": api.ToolRead, "find": api.ToolRead, "ls": api.ToolRead,
	"edit": api.ToolEdit, "write": api.ToolEdit,
}

// arguments are those of Pi's own tools that we look at.
type arguments struct {
	Command, Path, Pattern, Content string
	Edits                           []struct{ OldText, NewText string }
}

// readArguments goes by exact keys. A struct would match any letter case, and
// so show a human the "Command" of a call whose "command" is what runs.
func readArguments(input json.RawMessage) (args arguments) {
	fields, _ := decode[map[string]json.RawMessage](input)
	for key, field := range map[string]any{
		"command": &args.Command, "path": &args.Path, "pattern": &args.Pattern, "content": &args.Content, "edits": &args.Edits,
	} {
		_ = json.Unmarshal(fields[key], field) // A tool has only some of them.
	}
	return args
}

func describe(id, name string, input json.RawMessage) (api.ToolStarted, arguments) {
	tool := api.ToolStarted{ID: id, Name: name, Kind: cmp.Or(kinds[name], api.ToolOther), Input: string(input)}
	args := readArguments(input)
	switch tool.Kind {
	case api.ToolCommand:
		tool.Title = args.Command
	case api.ToolRead:
		tool.Title = cmp.Or(args.Pattern, args.Path)
	case api.ToolEdit:
		tool.Title = args.Path
	}
	return tool, args
}

func (p *driver) startTool(r record) {
	tool, _ := describe(r.ToolCallID, r.ToolName, r.Args)
	p.desk.StartTool(tool)
}

func (p *driver) finishTool(r record) {
	result := api.ToolFinished{ID: r.ToolCallID, Outcome: api.OutcomeCompleted, Output: r.Result.Content.text()}
	c := cmp.Or(p.calls[r.ToolCallID], &call{withdraw: func() {}})
	delete(p.calls, r.ToolCallID)
	c.withdraw()
	var stopping bool
	p.locked(func() { stopping = p.stopping != nil })
	switch {
	case c.denied.Load():
		result.Outcome = api.OutcomeDenied
	case r.IsError && stopping:
		result.Outcome = api.OutcomeCancelled
	case r.IsError:
		result.Outcome = api.OutcomeFailed
	default:
		result.Edits = c.edits(r.Result.Details.Patch)
	}
	p.desk.FinishTool(result)
}

// shortPath names a file of the worktree as git would.
func (p *driver) shortPath(file string) string {
	if within, err := filepath.Rel(p.desk.Dir, file); err == nil && filepath.IsLocal(within) {
		return within
	}
	return file
}
