package diff

import (
	"context"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/internal/snapshot"
)

// MaxStatusFiles is the most files that a status lists.
const MaxStatusFiles = 1000

// Status returns the worktree's `git status`, and how far HEAD is ahead of and behind the base. Outside git, only
// the path is set.
func Status(ctx context.Context, w git.Worktree) (api.WorkStatus, error) {
	result := api.WorkStatus{
		Worktree:  api.WorktreeStatus{Path: w.Path, Base: w.Base},
		Git:       []api.FileStatus{},
		Beads:     []api.BeadTouch{},
		Conflicts: []api.Clash{},
	}
	if w.Repo == "" {
		return result, nil
	}
	err := withCache(ctx, w, func(cache *diffCache, st snapshot.Status) error {
		if err := cache.position.Update(ctx, w, cache.Git, cache.GitDir, st.Head); err != nil {
			return err
		}
		cache.listedIsCurrent = cache.position.IsListed(cache.listed, cache.Tree) &&
			cache.IsTreeCurrent(cache.FingerprintChanges(st))
		result.Worktree.Branch = st.Branch
		result.Worktree.Ahead = cache.position.Ahead
		result.Worktree.Behind = cache.position.Behind
		result.Git = append(result.Git, st.Files[:min(len(st.Files), MaxStatusFiles)]...)
		result.GitOmitted = len(st.Files) - len(result.Git)
		return nil
	})
	return result, err
}
