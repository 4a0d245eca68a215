package hooks

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
)

// toolInput has the arguments of the tools that we know.
type toolInput struct {
	Command                           string // or Codex's patch
	Path, Notebook, Content, Old, New string
	Plan                              string
	Questions                         []question
	Answers                           map[string]string // by question
}

func (e event) input() (in toolInput) {
	agent.ReadArguments(e.Input, map[string]any{
		"command": &in.Command, "file_path": &in.Path, "notebook_path": &in.Notebook, "content": &in.Content,
		"old_string": &in.Old, "new_string": &in.New, "plan": &in.Plan, "questions": &in.Questions, "answers": &in.Answers,
	})
	return in
}

func (e event) toolUse() agent.ToolUse {
	input := e.input()
	use := agent.ToolUse{ToolStarted: api.ToolStarted{ID: e.CallID, Name: e.Tool, Kind: api.ToolOther, Input: string(e.Input)}}
	switch path := cmp.Or(input.Path, input.Notebook); e.Tool {
	case "Bash":
		use.Kind, use.Title, use.Command = api.ToolCommand, input.Command, input.Command
	case "Read", "Glob", "Grep":
		use.Kind, use.Title = api.ToolRead, path
	case "Write", "Edit", "NotebookEdit":
		use.Kind, use.Title, use.Paths = api.ToolEdit, path, []string{path}
		use.Preview = agent.NewEdit(path, input.Old, input.New+input.Content).Patch
	case "apply_patch":
		use.Paths = agent.PatchPaths(input.Command)
		use.Kind, use.Title, use.Preview = api.ToolEdit, strings.Join(use.Paths, ", "), input.Command
	}
	return use
}

// isSameCall goes by the arguments, since a permission request has no id. The
// agents add to those on the way, so only what was asked for counts.
func (e event) isSameCall(other event) bool {
	a, b := e.toolUse(), other.toolUse()
	switch {
	case e.Tool != other.Tool || e.Subagent != other.Subagent:
		return false
	case a.Title != "":
		return a.Title == b.Title
	}
	return a.Input == b.Input || e.isQuestion()
}

func (d *Driver) startTool(e event) {
	d.calls = append(d.calls, e)
	d.desk.StartTool(e.toolUse().ToolStarted)
}

func (d *Driver) forgetCall(id string) {
	d.calls = slices.DeleteFunc(d.calls, func(call event) bool { return call.CallID == id })
}

func (d *Driver) finishTool(e event) {
	d.forgetCall(e.CallID)
	result := api.ToolFinished{ID: e.CallID, Outcome: api.OutcomeCompleted}
	var response struct {
		Stdout, Stderr *string
		Original       string `json:"originalFile"`
	}
	_ = json.Unmarshal(e.Response, &response) // Its shape is each tool's own.
	switch input := e.input(); {
	case e.Name == toolFailure:
		result.Outcome, result.Output = api.OutcomeFailed, e.Error
	case e.Tool == "Write":
		result.Edits = []api.Edit{agent.NewEdit(input.Path, response.Original, input.Content)}
	case e.Tool == "Edit":
		result.Edits = []api.Edit{agent.NewEdit(input.Path, input.Old+"\n", input.New+"\n")}
	case response.Stdout != nil && response.Stderr != nil:
		result.Output = *response.Stdout + *response.Stderr
	case json.Unmarshal(e.Response, &result.Output) != nil:
		result.Output = string(e.Response)
	}
	d.desk.FinishTool(result)
}
