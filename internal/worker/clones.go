package worker

import (
	"context"
	"path/filepath"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/git"
)

// localRepo gives the folder of a repo that a user named. For a git URL that is
// this worker's one clone of it, just fetched.
func (w *Worker) localRepo(ctx context.Context, repo string) (string, error) {
	if !api.IsGitURL(repo) {
		return expandHome(repo)
	}
	return git.Clone(ctx, filepath.Join(w.Host.DataDir, "clones"), repo)
}
