package worker

import (
	"context"

	"github.com/andon/andon/api"
)

// A clone has no files checked out, and a claim in one worker's copy would bind no other.
var errBeadsInURL = api.Invalid(api.CodeNoBeads, "beads need a checkout with their database, and the repo is a git URL").
	WithHint("name a checkout on one of the workers")

// Backlog reads a repo's beads.
func (w *Worker) Backlog(ctx context.Context, dir string) (api.Backlog, error) {
	if api.IsGitURL(dir) {
		return api.Backlog{}, errBeadsInURL
	}
	repo, err := w.machine.FindRepo(ctx, dir)
	if err != nil {
		return api.Backlog{}, err
	}
	db, err := w.beads.Find(repo.Repo, repo.MainRepo)
	if err != nil {
		return api.Backlog{}, err
	}
	listed, err := db.Backlog(ctx)
	return api.Backlog{Beads: listed}, err
}
