package git

import (
	"context"

	"github.com/andon/andon/api"
)

const maxStatusFiles = 1000

// Status is git status, and where HEAD stands against the base. Outside git it has only the path.
func (w Worktree) Status(ctx context.Context) (api.WorkStatus, error) {
	result := api.WorkStatus{
		Worktree:  api.WorktreeStatus{Path: w.Path, Base: w.Base},
		Git:       []api.FileStatus{},
		Beads:     []api.BeadTouch{},
		Conflicts: []api.Clash{},
	}
	if w.Repo == "" {
		return result, nil
	}
	err := w.watch(ctx, func(watcher *watcher, st status) error {
		if err := watcher.position.update(ctx, w, watcher.git, watcher.gitDir, st.head); err != nil {
			return err
		}
		watcher.listedIsCurrent = watcher.position.isListed(watcher.listed, watcher.tree) &&
			watcher.treeHas(watcher.fingerprintChanges(st))
		result.Worktree.Branch = st.branch
		result.Worktree.Ahead, result.Worktree.Behind = watcher.position.ahead, watcher.position.behind
		result.Git = append(result.Git, st.files[:min(len(st.files), maxStatusFiles)]...)
		result.GitOmitted = len(st.files) - len(result.Git)
		return nil
	})
	return result, err
}
