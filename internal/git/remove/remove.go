// Package remove deletes a session's worktree without losing work, and manages the trash. It runs in the worker.
//
// Start with [Worktree]. It first finds what exists only in the worktree. What a commit can hold is saved under a
// trash ref. The other files, called leftovers, are moved to the trash folder.
package remove

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/checkpoint"
	"github.com/andon/andon/internal/git/diff"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/layout"
	"github.com/andon/andon/internal/git/work"
	"github.com/andon/andon/internal/lib/disk"
	"github.com/andon/andon/internal/lib/shellquote"
)

const (
	codeTrashFailed    = "trash_failed"
	codeWorktreeLocked = "worktree_locked"
)

// Worktree deletes what Andon made for a session. If that would lose work it refuses, or with Force saves the work
// first. Ignored files are moved to the session's folder in trashRoot. A folder that Andon did not make is left as
// it is.
func Worktree(ctx context.Context, w git.Worktree, opts api.RemoveOptions, trashRoot string) (removal api.Removal, err error) {
	resumeReads, err := diff.PauseReads(ctx, w)
	if err != nil {
		return removal, err
	}
	defer resumeReads()

	trash := &trashFolder{dir: filepath.Join(trashRoot, w.ID)}
	var commonDir string
	if w.Owned {
		if s, err := w.Inspect(); err == nil {
			commonDir = s.CommonDir
		}
		removal, err = removeOwned(ctx, w, opts, trash)
		_ = os.RemoveAll(surveyDir(w))
		if err != nil {
			return api.Removal{}, explainRemoval(err, "remove the worktree "+w.Path)
		}
	}
	// The repository may have been moved, and the worktree repaired.
	commonDir = cmp.Or(commonDir, w.CommonDir)
	if w.ID != "" && fsutil.Exists(filepath.Join(commonDir, "HEAD")) {
		removal.KeptRefs, err = checkpoint.DeleteAll(ctx, w, commonDir, filepath.Join(trash.dir, keptDir, checkpointsDir))
		if err != nil {
			return api.Removal{}, explainRemoval(err, "delete the checkpoints of "+w.Path)
		}
	}
	if w.ID != "" {
		trash.describe(&removal)
	}
	diff.Forget(w)
	checkpoint.Forget(w)
	return removal, os.RemoveAll(w.Scratch)
}

// CheckUnlocked returns a problem if the user has locked the worktree. Not even Force removes a locked worktree.
func CheckUnlocked(w git.Worktree) error {
	s, err := w.Inspect()
	if err != nil || !w.Owned || s.GitDir == "" || !fsutil.Exists(filepath.Join(s.GitDir, git.LockFile)) {
		return nil
	}
	return api.Conflict(codeWorktreeLocked, "the worktree %s is locked", w.Path).
		WithHint("run `git -C %s worktree unlock %s`, then try again", shellquote.Word(s.CommonDir), shellquote.Word(layout.CheckoutOf(s.GitDir)))
}

// explainRemoval is like gitcmd.ExplainWrite, but does not claim that nothing was changed: the folder may be gone,
// with its work saved.
func explainRemoval(err error, action string) error {
	if gitcmd.IsDiskFull(err) {
		return api.Conflict(gitcmd.CodeDiskFull, "there is not enough disk space to %s; no work was lost", action).
			WithHint("free some disk space, then remove the session again")
	}
	return gitcmd.Explain(err, action)
}

func removeOwned(ctx context.Context, w git.Worktree, opts api.RemoveOptions, trash *trashFolder) (removal api.Removal, err error) {
	s, err := w.DiscardIncomplete(ctx)
	if err != nil {
		return removal, err
	}
	if err := CheckUnlocked(w); err != nil {
		return removal, err
	}
	if opts.IfMerged {
		if err := requireMerged(ctx, w, s); err != nil {
			return removal, err
		}
	}
	if err := fsutil.DeleteTree(w.PartialDir()); err != nil {
		return removal, err
	}

	switch {
	case s.Folder == git.FolderOrphaned && !opts.Force:
		return removal, api.Conflict(api.CodeUnsavedWork,
			"the repository at %s is gone, so the files in %s may be the only copy", w.MainRepo, w.Path).
			WithHint("remove it with --force, which moves the whole folder to the trash for good")
	case s.Folder == git.FolderOrphaned:
		err = trash.moveAll([]leftover{{from: w.Path, to: filesDir, work: true}})
	case s.GitDir != "" && s.MovedTo() == "":
		err = checkpoint.KeepIfDeleted(ctx, w, s)
		if err == nil {
			err = saveAndDelete(ctx, w, s, opts.Force, trash)
		}
	case s.GitDir == "" && s.CommonDir != "": // The user has pruned or removed the registration.
		err = checkpoint.KeepIfDeleted(ctx, w, s)
	}
	if err != nil {
		return removal, err
	}

	// The result is read from what exists, so a second call returns the same one.
	if s.CommonDir == "" {
		return removal, nil
	}
	saved, err := gitcmd.InRepo(s.CommonDir).Resolve(ctx, w.TrashRef())
	if err != nil {
		return removal, err
	}
	if saved != "" {
		removal.TrashRef = w.TrashRef()
	}
	if err := checkpoint.KeepEditedLandings(ctx, w, gitcmd.InRepo(s.CommonDir)); err != nil {
		return removal, err
	}
	removal.KeptBranch, err = deleteBranchIfMerged(ctx, w, s)
	if err != nil {
		return removal, err
	}
	return removal, work.DeleteLandingRefs(ctx, w, gitcmd.InRepo(s.CommonDir))
}

// saveAndDelete saves what exists only in the worktree, and then deletes the folder and the registration.
func saveAndDelete(ctx context.Context, w git.Worktree, s git.State, force bool, trash *trashFolder) error {
	release, err := w.PauseSync(ctx)
	if err != nil {
		return err
	}
	defer release()
	found, err := survey(ctx, w, s, force, surveyDir(w))
	if gitcmd.IsDiskFull(err) {
		// Users remove sessions to free disk space, so this must work on a full disk.
		elsewhere, cleanUp, tempErr := disk.TempDir()
		if tempErr != nil {
			return err
		}
		defer cleanUp()
		// The trash needs room for its folders, and this is only a cache.
		_ = os.RemoveAll(diff.CacheDir(w))
		found, err = survey(ctx, w, s, force, filepath.Join(elsewhere, "survey"))
	}
	if err != nil {
		return err
	}
	if len(found.losses) > 0 && !force {
		return api.Conflict(api.CodeUnsavedWork, "removing the worktree would lose %s", strings.Join(found.losses, "; ")).
			WithHint("commit the work to a branch, or remove it with --force, which saves it to the trash first")
	}
	if found.needsCommit {
		if err := saveToTrashRef(ctx, w, found); err != nil {
			return err
		}
	}
	for _, file := range found.stagedSecrets {
		if err := gitcmd.WriteBlob(ctx, found.git, filepath.Join(trash.dir, keptDir, stagedDir), file); err != nil {
			return err
		}
	}
	if s.Folder == git.FolderForeign {
		return nil // Git won't remove the registration while something else is at the worktree's path.
	}

	return deleteCheckout(ctx, w, s, found.leftovers, trash)
}

// deleteCheckout moves the leftovers to the trash, and deletes the folder and the registration. If the registration
// can't be removed, it moves everything back.
func deleteCheckout(ctx context.Context, w git.Worktree, s git.State, leftovers []leftover, trash *trashFolder) error {
	if err := trash.moveAll(leftovers); err != nil {
		return err
	}
	if s.Folder == git.FolderOwned {
		if err := trash.move(w.Path, w.PartialDir()); err != nil {
			return errors.Join(err, trash.undo())
		}
	}
	// Cancelling git now would leave half a registration.
	err := git.WithRegistryLock(context.WithoutCancel(ctx), s.CommonDir, func(runner gitcmd.Runner) error {
		if layout.CheckoutOf(s.GitDir) == "" {
			return git.DeleteRegistration(s.GitDir) // Git does not recognize a half-deleted registration.
		}
		return runner.Run(context.WithoutCancel(ctx), "worktree", "remove", layout.CheckoutOf(s.GitDir))
	})
	if err != nil {
		return errors.Join(err, trash.undo())
	}
	return fsutil.DeleteTree(w.PartialDir())
}

// requireMerged returns a problem unless the session's commits are merged. It checks HEAD as well as the session's
// branch, because the agent may have switched branches.
func requireMerged(ctx context.Context, w git.Worktree, s git.State) error {
	if s.CommonDir == "" || s.Folder == git.FolderOrphaned {
		return api.Conflict(api.CodeNotMerged, "can't tell whether %s is merged: the repository at %s is gone", w.Branch, w.MainRepo).
			WithHint("remove this session by its id")
	}
	runner := gitcmd.InRepo(cmp.Or(s.GitDir, s.CommonDir))
	names := []string{w.BranchRef()}
	if s.GitDir != "" {
		names = append(names, "HEAD")
	}
	for _, name := range names {
		tip, err := runner.Resolve(ctx, name)
		if err != nil {
			return err
		}
		merged, err := work.IsMerged(ctx, w, runner, tip)
		if err != nil {
			return err
		}
		if !merged {
			return api.Conflict(api.CodeNotMerged, "%s has commits that are not in %s",
				strings.TrimPrefix(name, "refs/heads/"), cmp.Or(w.Base, "the commit that it started from")).
				WithHint("merge them first, or remove this session by its id, which keeps the branch")
		}
	}
	return nil
}

// deleteBranchIfMerged deletes the session's branch if nothing would be lost. Otherwise it returns the branch's
// name.
func deleteBranchIfMerged(ctx context.Context, w git.Worktree, s git.State) (kept string, err error) {
	runner := gitcmd.InRepo(s.CommonDir)
	tip, err := runner.Resolve(ctx, w.BranchRef())
	if err != nil || tip == "" {
		return "", err
	}
	if s.GitDir == "" && !w.OwnsBranch(ctx, runner) {
		return w.Branch, nil
	}
	redundant, err := isRedundant(ctx, w, runner, tip)
	if err != nil {
		return "", err
	}
	if !redundant {
		return w.Branch, ctx.Err()
	}
	err = w.DeleteBranch(ctx, s.CommonDir)
	if gitcmd.IsDiskFull(err) {
		// Reporting the branch as kept would suggest that it has work. A second try finishes the removal.
		return "", err
	}
	if err != nil {
		return w.Branch, ctx.Err()
	}
	return "", nil
}

// isRedundant reports whether deleting the branch at tip would lose nothing.
func isRedundant(ctx context.Context, w git.Worktree, runner gitcmd.Runner, tip string) (bool, error) {
	if landed, err := work.HasLanded(ctx, w, runner, tip); err != nil || landed {
		return landed, err
	}
	if merged, err := work.IsMerged(ctx, w, runner, tip); err != nil || !merged {
		return false, err
	}
	// If the base was deleted, the session's branch may be the last one that has the user's commits.
	return gitcmd.Contains(ctx, runner, tip, "--exclude="+w.Branch, "--branches", "--tags", "--remotes")
}
