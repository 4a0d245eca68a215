package pi

import (
	"cmp"
	"encoding/json"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
)

// toolKinds classifies Pi's built-in tools.
var toolKinds = map[string]api.ToolKind{
	"bash": api.ToolCommand, "powershell": api.ToolCommand,
	"read": api.ToolRead, "grep": api.ToolRead, "find": api.ToolRead, "ls": api.ToolRead,
	"edit": api.ToolEdit, "write": api.ToolEdit,
}

// arguments are the arguments of Pi's built-in tools that the driver uses.
type arguments struct {
	Command, Path, Pattern, Content string
	Edits                           []struct{ OldText, NewText string }
}

func describe(id, name string, input json.RawMessage) (api.ToolStarted, arguments) {
	tool := api.ToolStarted{ID: id, Name: name, Kind: cmp.Or(toolKinds[name], api.ToolOther), Input: string(input)}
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

// tools journals Pi's tool calls, and answers extension.ts's requests to approve them.
// Only the goroutine that reads Pi's output uses it.
type tools struct {
	controller *agent.Controller
	rpc        *rpc
	calls      map[string]*call // the unfinished calls that extension.ts has asked about, by id
}

func (t *tools) start(r record) {
	tool, _ := describe(r.ToolCallID, r.ToolName, r.Args)
	t.controller.Output.StartTool(tool)
}

// finish journals the result of a call. stopping is true if Pi has been told to end the turn.
func (t *tools) finish(r record, stopping bool) {
	result := api.ToolFinished{ID: r.ToolCallID, Outcome: api.OutcomeCompleted, Output: r.Result.Content.text()}
	c := cmp.Or(t.calls[r.ToolCallID], &call{withdraw: func() {}})
	delete(t.calls, r.ToolCallID)
	c.withdraw()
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
	t.controller.Output.FinishTool(result)
}
