package worker

import (
	"context"

	"github.com/andon/andon/api"
)

// settleBead closes or releases a session's bead, and gives the events of the result.
func (w *Worker) settleBead(_ context.Context, _ *session, _ api.Task) []api.Payload { return nil }

// Repo describes a repo.
func (w *Worker) Repo(context.Context, string) (api.RepoInfo, error) { return api.RepoInfo{}, errNoGit }

// Backlog reads a repo's beads.
func (w *Worker) Backlog(context.Context, string) (api.Backlog, error) {
	return api.Backlog{}, errNoGit
}

// IsUnmerged reports whether a worktree's branch still has commits that its base lacks.
func (w *Worker) IsUnmerged(context.Context, string, api.Worktree) (bool, error) {
	return false, errNoGit
}
