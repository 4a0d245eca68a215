package agent

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/api"
)

// protectedFiles returns the names in a worktree where a write can run commands: git's folder and every agent's settings.
func (all Definitions) protectedFiles() []string {
	names := []string{".git"}
	for _, definition := range all {
		names = append(names, definition.ProtectedFiles...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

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
	both := strings.ToLower("/" + strings.TrimPrefix(path, d.WorktreeRoot()) + "/" + reached + "/")
	return slices.ContainsFunc(d.protected, func(name string) bool {
		return strings.Contains(both, "/"+name+"/") || strings.HasPrefix(reached+"/", d.within(name)+"/") ||
			strings.HasPrefix(reached+"/", d.within(filepath.Join(d.WorktreeRoot(), name))+"/")
	})
}

// within gives the file that path reaches, as seen from the worktree.
func (d *Controller) within(path string) string {
	top, _ := d.resolve(d.WorktreeRoot())
	reached, known := d.resolve(path)
	within, err := filepath.Rel(top, reached)
	if !known || err != nil {
		return ".."
	}
	return within
}
