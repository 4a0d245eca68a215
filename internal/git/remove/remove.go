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

// Worktree deletes what Andon made, and loses no work: it refuses, or with Force
// saves the work first. Ignored files move to a folder in trash. A folder that
// is not ours is left as it is.
func Worktree(ctx context.Context, w git.Worktree, opts api.RemoveOptions, trash string) (removal api.Removal, err error) {
	resumeReads, err := diff.PauseReads(ctx, w)
	if err != nil {
		return removal, err
	}
	defer resumeReads()

	bin := &trashFolder{dir: filepath.Join(trash, w.ID)}
	var commonDir string
	if w.Owned {
		if s, err := w.Inspect(); err == nil {
			commonDir = s.CommonDir
		}
		removal, err = removeOwned(ctx, w, opts, bin)
		_ = os.RemoveAll(surveyDir(w))
		if err != nil {
			return api.Removal{}, explainRemoval(err, "remove the worktree "+w.Path)
		}
	}
	// The repository may have been moved, and the worktree repaired.
	commonDir = cmp.Or(commonDir, w.CommonDir)
	if w.ID != "" && fsutil.Exists(filepath.Join(commonDir, "HEAD")) {
		removal.KeptRefs, err = checkpoint.DeleteAll(ctx, w, commonDir, filepath.Join(bin.dir, keptDir, checkpointsDir))
		if err != nil {
			return api.Removal{}, explainRemoval(err, "delete the checkpoints of "+w.Path)
		}
	}
	if w.ID != "" {
		bin.describe(&removal)
	}
	diff.Forget(w)
	checkpoint.Forget(w)
	return removal, os.RemoveAll(w.Scratch)
}

// explainRemoval does not say that nothing was changed: the folder may be gone, with its work saved.
func explainRemoval(err error, doing string) error {
	if gitcmd.IsDiskFull(err) {
		return api.Conflict(gitcmd.CodeDiskFull, "there is not enough disk space to %s; no work was lost", doing).
			WithHint("free some disk space, then remove the session again")
	}
	return gitcmd.Explain(err, doing)
}

// CheckUnlocked gives the refusal that not even force gets past.
func CheckUnlocked(w git.Worktree) error {
	s, err := w.Inspect()
	if err != nil || !w.Owned || s.GitDir == "" || !fsutil.Exists(filepath.Join(s.GitDir, git.LockFile)) {
		return nil
	}
	return api.Conflict(codeWorktreeLocked, "the worktree %s is locked", w.Path).
		WithHint("run `git -C %s worktree unlock %s`, then try again", shellquote.Word(s.CommonDir), shellquote.Word(layout.CheckoutOf(s.GitDir)))
}

func removeOwned(ctx context.Context, w git.Worktree, opts api.RemoveOptions, bin *trashFolder) (removal api.Removal, err error) {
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
		err = bin.moveAll([]leftover{{from: w.Path, to: filesDir, work: true}})
	case s.GitDir != "" && s.MovedTo() == "":
		err = checkpoint.KeepIfDeleted(ctx, w, s)
		if err == nil {
			err = saveAndDelete(ctx, w, s, opts.Force, bin)
		}
	case s.GitDir == "" && s.CommonDir != "": // git has been told to forget it
		err = checkpoint.KeepIfDeleted(ctx, w, s)
	}
	if err != nil {
		return removal, err
	}

	// The answer is read from what exists, so a second call gives the same one.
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
	removal.KeptBranch, err = deleteBranchIfMerged(ctx, w, s)
	if err != nil {
		return removal, err
	}
	return removal, work.DeleteLandingRefs(ctx, w, gitcmd.InRepo(s.CommonDir))
}

// saveAndDelete takes away the folder and the registration, once all in them is safe.
func saveAndDelete(ctx context.Context, w git.Worktree, s git.State, force bool, bin *trashFolder) error {
	release, err := w.PauseSync(ctx)
	if err != nil {
		return err
	}
	defer release()
	found, err := survey(ctx, w, s, force, surveyDir(w))
	if gitcmd.IsDiskFull(err) {
		// Removing sessions is how a user frees the data folder's disk.
		elsewhere, remove, tempErr := disk.TempDir()
		if tempErr != nil {
			return err
		}
		defer remove()
		_ = os.RemoveAll(diff.CacheDir(w)) // It is a cache, and the trash needs room for its folders.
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
		if err := gitcmd.WriteBlob(ctx, found.git, filepath.Join(bin.dir, keptDir, stagedDir), file); err != nil {
			return err
		}
	}
	if s.Folder == git.FolderForeign {
		return nil // git won't drop the registration while something else is at its path
	}

	return deleteCheckout(ctx, w, s, found.leftovers, bin)
}

func deleteCheckout(ctx context.Context, w git.Worktree, s git.State, leftovers []leftover, bin *trashFolder) error {
	if err := bin.moveAll(leftovers); err != nil {
		return err
	}
	if s.Folder == git.FolderOwned {
		if err := bin.move(w.Path, w.PartialDir()); err != nil {
			return errors.Join(err, bin.undo())
		}
	}
	// Stopping git now would leave half a registration.
	err := git.WithRegistryLock(context.WithoutCancel(ctx), s.CommonDir, func(runner gitcmd.Runner) error {
		if layout.CheckoutOf(s.GitDir) == "" {
			return git.DeleteRegistration(s.GitDir) // git no longer knows the half that a crash left
		}
		return runner.Run(context.WithoutCancel(ctx), "worktree", "remove", layout.CheckoutOf(s.GitDir))
	})
	if err != nil {
		return errors.Join(err, bin.undo())
	}
	return fsutil.DeleteTree(w.PartialDir())
}

// requireMerged looks at HEAD as well as our branch, since an agent may have switched.
func requireMerged(ctx context.Context, w git.Worktree, s git.State) error {
	if s.CommonDir == "" || s.Folder == git.FolderOrphaned {
		return api.Conflict(api.CodeNotMerged, "can't tell whether %s is merged: the repository at %s is gone", w.Branch, w.MainRepo).
			WithHint("remove this session by its id")
	}
	runner, names := gitcmd.InRepo(cmp.Or(s.GitDir, s.CommonDir)), []string{w.BranchRef()}
	if s.GitDir != "" {
		names = append(names, "HEAD")
	}
	for _, name := range names {
		tip, err := runner.Resolve(ctx, name)
		if err != nil {
			return err
		}
		if merged, err := work.IsMerged(ctx, w, runner, tip); err != nil {
			return err
		} else if !merged {
			return api.Conflict(api.CodeNotMerged, "%s has commits that are not in %s",
				strings.TrimPrefix(name, "refs/heads/"), cmp.Or(w.Base, "the commit that it started from")).
				WithHint("merge them first, or remove this session by its id, which keeps the branch")
		}
	}
	return nil
}

// deleteBranchIfMerged deletes our branch if nothing needs it, and otherwise names it.
func deleteBranchIfMerged(ctx context.Context, w git.Worktree, s git.State) (kept string, err error) {
	runner := gitcmd.InRepo(s.CommonDir)
	tip, err := runner.Resolve(ctx, w.BranchRef())
	if err != nil || tip == "" {
		return "", err
	}
	if s.GitDir == "" && !w.OwnsBranch(ctx, runner) {
		return w.Branch, nil
	}
	spare, err := isRedundant(ctx, w, runner, tip)
	if err != nil {
		return "", err
	}
	if !spare {
		return w.Branch, ctx.Err()
	}
	err = w.DeleteBranch(ctx, s.CommonDir)
	if gitcmd.IsDiskFull(err) {
		return "", err // Naming the branch as kept would say that it has work. A second try finishes the removal.
	}
	if err != nil {
		return w.Branch, ctx.Err()
	}
	return "", nil
}

func isRedundant(ctx context.Context, w git.Worktree, runner gitcmd.Runner, tip string) (bool, error) {
	if landed, err := work.HasLanded(ctx, w, runner, tip); err != nil || landed {
		return landed, err
	}
	if merged, err := work.IsMerged(ctx, w, runner, tip); err != nil || !merged {
		return false, err
	}
	// With its base deleted, ours may be the last branch to have the user's commits.
	return gitcmd.Contains(ctx, runner, tip, "--exclude="+w.Branch, "--branches", "--tags", "--remotes")
}

const (
	codeTrashFailed    = "trash_failed"
	codeWorktreeLocked = "worktree_locked"
)
