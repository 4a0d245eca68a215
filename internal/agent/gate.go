package agent

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/api"
)

// runsCommands names the files in a worktree through which a write becomes a
// command: git's own, and those from which agents load extensions, hooks and permissions.
var runsCommands = []string{".git", ".pi", ".claude", ".codex", ".gemini", ".opencode", ".mcp.json", "opencode.json", "opencode.jsonc"}

// ToolUse is a tool call that waits for leave.
type ToolUse struct {
	api.ToolStarted          // as for StartTool
	Command         string   // whole, for api.ToolCommand
	Paths           []string // all that api.ToolEdit would write
	Preview         string   // more for a human to judge by, such as a patch
}

// Gate is our policy where we gate the tools: reading, and writing the worktree's
// ordinary files, need no leave. Everything else is put to Approve.
func (d *Controller) Gate(ctx context.Context, use ToolUse) (api.Answer, error) {
	if d.inUnwantedTurn() {
		return api.Answer{Decision: api.Deny}, nil
	}
	free := len(use.Paths) > 0
	for _, path := range use.Paths {
		free = free && d.isInside(path) && !d.becomesCommand(path)
	}
	if use.Kind == api.ToolRead || use.Kind == api.ToolEdit && free {
		return api.Answer{Decision: api.Approve}, nil
	}
	return d.Approve(ctx, use)
}

// Approve asks for leave. The core answers at once if the operator's rules allow it.
func (d *Controller) Approve(ctx context.Context, use ToolUse) (api.Answer, error) {
	request := api.Request{Kind: api.Approval, ToolID: use.ID}
	switch {
	case use.Kind == api.ToolCommand && use.Command != "":
		request.Title, request.Subject = "Wants to run a command", &api.Subject{Tool: api.SubjectCommand, Target: use.Command}
	case use.Kind == api.ToolEdit && len(use.Paths) > 0:
		var targets []string
		request.Title = "Wants to edit a file"
		for _, path := range use.Paths {
			reached, _ := d.resolve(path)
			targets = append(targets, reached)
			if !d.isInside(path) {
				request.Title = "Wants to write outside its worktree"
			}
		}
		request.Subject = &api.Subject{Tool: api.SubjectWrite, Target: strings.Join(targets, "\n")}
	default:
		// The prefix keeps a tool's name from passing for one of ours.
		request.Title, request.Subject = "Wants to use "+use.Name, &api.Subject{Tool: "tool:" + use.Name, Target: use.Input}
	}
	request.Detail = strings.TrimSpace(request.Subject.Target + "\n\n" + shorten(use.Preview, maxToolText))
	if request.Subject.Target == "" {
		request.Subject = nil // A rule for it would allow anything.
	}
	return d.Ask(ctx, request)
}

func (d *Controller) isInside(path string) bool { return filepath.IsLocal(d.within(path)) }

// becomesCommand goes by the path as written, as resolved, and by where the names lead if they are links.
func (d *Controller) becomesCommand(path string) bool {
	reached := d.within(path)
	both := strings.ToLower("/" + strings.TrimPrefix(path, d.top()) + "/" + reached + "/")
	return slices.ContainsFunc(runsCommands, func(name string) bool {
		return strings.Contains(both, "/"+name+"/") || strings.HasPrefix(reached+"/", d.within(name)+"/") ||
			strings.HasPrefix(reached+"/", d.within(filepath.Join(d.top(), name))+"/")
	})
}

// within gives the file that path reaches, as seen from the worktree.
func (d *Controller) within(path string) string {
	top, _ := d.resolve(d.top())
	reached, known := d.resolve(path)
	within, err := filepath.Rel(top, reached)
	if !known || err != nil {
		return ".."
	}
	return within
}
