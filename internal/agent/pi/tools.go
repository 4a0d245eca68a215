package pi

import (
	"cmp"
	"encoding/json"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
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

func describe(id, name string, input json.RawMessage) (api.ToolStarted, arguments) {
	tool := api.ToolStarted{ID: id, Name: name, Kind: cmp.Or(kinds[name], api.ToolOther), Input: string(input)}
	var args arguments
	agent.ReadArguments(input, map[string]any{
		"command": &args.Command, "path": &args.Path, "pattern": &args.Pattern, "content": &args.Content, "edits": &args.Edits,
	})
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
