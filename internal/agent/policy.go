package agent

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/api"
)

// ToolUse describes a tool call that may need approval.
type ToolUse struct {
	api.ToolStarted          // as passed to Output.StartTool
	Command         string   // the whole command line, for api.ToolCommand
	Paths           []string // every file that an api.ToolEdit would write
	Preview         string   // details that help a person to decide, such as a patch
}

// Policy is the part of a controller that decides whether a tool call may run.
// It has no state that changes, so none of its methods needs the lock.
type Policy struct {
	c *Controller
	// protected names the files and folders of a worktree that can't be edited without approval.
	protected []string
}

// protectedFiles returns the names in a worktree where a write can run commands: git's folder and every agent's settings.
func (all Definitions) protectedFiles() []string {
	names := []string{".git"}
	for _, definition := range all {
		names = append(names, definition.ProtectedFiles...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Authorize decides on a tool call, for an agent that asks Andon about every call. It allows all reads, and it
// allows writes to the worktree's unprotected files. For anything else it calls RequestApproval.
func (p *Policy) Authorize(ctx context.Context, use ToolUse) (api.Answer, error) {
	if p.c.Turn.isUnwanted() {
		return api.Answer{Decision: api.Deny}, nil
	}
	onlyOrdinaryFiles := len(use.Paths) > 0
	for _, path := range use.Paths {
		onlyOrdinaryFiles = onlyOrdinaryFiles && p.isInWorktree(path) && !p.isProtected(path)
	}
	if use.Kind == api.ToolRead || use.Kind == api.ToolEdit && onlyOrdinaryFiles {
		return api.Answer{Decision: api.Approve}, nil
	}
	return p.RequestApproval(ctx, use)
}

// RequestApproval opens an approval and waits for the answer. The core answers at once if the user's rules allow the call.
func (p *Policy) RequestApproval(ctx context.Context, use ToolUse) (api.Answer, error) {
	request := api.Request{Kind: api.Approval, ToolID: use.ID}
	switch {
	case use.Kind == api.ToolCommand && use.Command != "":
		request.Title = "Wants to run a command"
		request.Subject = &api.Subject{Tool: api.SubjectCommand, Target: use.Command}
	case use.Kind == api.ToolEdit && len(use.Paths) > 0:
		var targets []string
		request.Title = "Wants to edit a file"
		for _, path := range use.Paths {
			resolved, _ := p.c.Files.resolve(path)
			targets = append(targets, resolved)
			if !p.isInWorktree(path) {
				request.Title = "Wants to write outside its worktree"
			}
		}
		request.Subject = &api.Subject{Tool: api.SubjectWrite, Target: strings.Join(targets, "\n")}
	default:
		request.Title = "Wants to use " + use.Name
		// The prefix keeps a tool's name from being mistaken for api.SubjectCommand or api.SubjectWrite.
		request.Subject = &api.Subject{Tool: "tool:" + use.Name, Target: use.Input}
	}
	request.Detail = strings.TrimSpace(request.Subject.Target + "\n\n" + shorten(use.Preview, maxToolText))
	if request.Subject.Target == "" {
		request.Subject = nil // A rule made from an empty target would allow anything.
	}
	return p.c.Escalations.Ask(ctx, request)
}

func (p *Policy) isInWorktree(path string) bool { return filepath.IsLocal(p.relativePath(path)) }

// isProtected reports whether a write to path would change a protected file. It checks the path
// both as written and as resolved. If a protected name is a symlink, its target is protected too.
func (p *Policy) isProtected(path string) bool {
	root := p.c.WorktreeRoot()
	resolved := p.relativePath(path)
	bothSpellings := strings.ToLower("/" + strings.TrimPrefix(path, root) + "/" + resolved + "/")
	isUnder := func(folder string) bool { return strings.HasPrefix(resolved+"/", p.relativePath(folder)+"/") }
	return slices.ContainsFunc(p.protected, func(name string) bool {
		return strings.Contains(bothSpellings, "/"+name+"/") || isUnder(name) || isUnder(filepath.Join(root, name))
	})
}

// relativePath resolves path and returns it relative to the worktree's root.
// A path that can't be resolved is treated as outside the worktree.
func (p *Policy) relativePath(path string) string {
	root, _ := p.c.Files.resolve(p.c.WorktreeRoot())
	resolved, ok := p.c.Files.resolve(path)
	relative, err := filepath.Rel(root, resolved)
	if !ok || err != nil {
		return ".."
	}
	return relative
}
