package hooks

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
)

// toolInput has the arguments of the tools that the hook format defines.
type toolInput struct {
	Command                           string // for apply_patch, the patch
	Path, Notebook, Content, Old, New string
	Plan                              string
	Questions                         []question
	Answers                           map[string]string // by question
}

func (e Event) toolInput() (input toolInput) {
	agent.ReadArguments(e.Input, map[string]any{
		"command": &input.Command, "file_path": &input.Path, "notebook_path": &input.Notebook, "content": &input.Content,
		"old_string": &input.Old, "new_string": &input.New, "plan": &input.Plan, "questions": &input.Questions, "answers": &input.Answers,
	})
	return input
}

// ToolUse describes the tool call that the event is about.
func (e Event) ToolUse() agent.ToolUse {
	input := e.toolInput()
	path := cmp.Or(input.Path, input.Notebook)
	use := agent.ToolUse{ToolStarted: api.ToolStarted{ID: e.CallID, Name: e.Tool, Kind: api.ToolOther, Input: string(e.Input)}}
	switch e.Tool {
	case "Bash":
		use.Kind = api.ToolCommand
		use.Title = input.Command
		use.Command = input.Command
	case "Read", "Glob", "Grep":
		use.Kind = api.ToolRead
		use.Title = path
	case "Write", "Edit", "NotebookEdit":
		use.Kind = api.ToolEdit
		use.Title = path
		use.Paths = []string{path}
		use.Preview = agent.NewEdit(path, input.Old, input.New+input.Content).Patch
	case "apply_patch":
		use.Kind = api.ToolEdit
		use.Paths = agent.PatchPaths(input.Command)
		use.Title = strings.Join(use.Paths, ", ")
		use.Preview = input.Command
	}
	return use
}

// isSameCall reports whether two events are about the same tool call. A permission request has no call id, so the
// arguments are compared. Agents add arguments between hooks, so the command or path is used where there is one.
func (e Event) isSameCall(other Event) bool {
	a, b := e.ToolUse(), other.ToolUse()
	switch {
	case e.Tool != other.Tool || e.Subagent != other.Subagent:
		return false
	case a.Title != "":
		return a.Title == b.Title
	}
	return a.Input == b.Input || e.isQuestion()
}

// toolCalls tracks the tool calls in progress, so that a permission request can be matched with its call.
type toolCalls struct {
	output  *agent.Output
	running []Event // their PreToolUse events
}

func (tc *toolCalls) add(e Event) { tc.running = append(tc.running, e) }

func (tc *toolCalls) remove(callID string) {
	tc.running = slices.DeleteFunc(tc.running, func(call Event) bool { return call.CallID == callID })
}

// removeForMainAgent removes the calls of the main agent, and keeps those of sub-agents.
func (tc *toolCalls) removeForMainAgent() {
	tc.running = slices.DeleteFunc(tc.running, func(call Event) bool { return call.Subagent == "" })
}

// withCallID returns a permission request with the id of its tool call, if that call is known.
func (tc *toolCalls) withCallID(request Event) Event {
	if index := slices.IndexFunc(tc.running, request.isSameCall); index >= 0 {
		request.CallID = tc.running[index].CallID
	}
	return request
}

// start adds a call, and journals its start.
func (tc *toolCalls) start(e Event) {
	tc.add(e)
	tc.output.StartTool(e.ToolUse().ToolStarted)
}

// deny removes a call, and journals that it was denied.
func (tc *toolCalls) deny(callID, reason string) {
	tc.remove(callID)
	tc.output.FinishTool(api.ToolFinished{ID: callID, Outcome: api.OutcomeDenied, Output: reason})
}

// finish removes a call, and journals its result.
func (tc *toolCalls) finish(e Event) {
	tc.remove(e.CallID)
	result := api.ToolFinished{ID: e.CallID, Outcome: api.OutcomeCompleted}
	var response struct {
		Stdout, Stderr *string
		Original       string `json:"originalFile"`
	}
	_ = json.Unmarshal(e.Response, &response) // Each tool's response has a different shape.
	switch input := e.toolInput(); {
	case e.Name == PostToolUseFailure:
		result.Outcome = api.OutcomeFailed
		result.Output = e.Error
	case e.Tool == "Write":
		result.Edits = []api.Edit{agent.NewEdit(input.Path, response.Original, input.Content)}
	case e.Tool == "Edit":
		result.Edits = []api.Edit{agent.NewEdit(input.Path, input.Old+"\n", input.New+"\n")}
	case response.Stdout != nil && response.Stderr != nil:
		result.Output = *response.Stdout + *response.Stderr
	default:
		if err := json.Unmarshal(e.Response, &result.Output); err != nil { // It is not a string.
			result.Output = string(e.Response)
		}
	}
	tc.output.FinishTool(result)
}
