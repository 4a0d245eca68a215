package git

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/lib/disk"
	"github.com/andon/andon/internal/lib/shellquote"
)

// Remove deletes what Andon made, and loses no work: it refuses, or with Force
// saves the work first. Ignored files move to a folder in trash. A folder that
// is not ours is left as it is.
func (w Worktree) Remove(ctx context.Context, opts api.RemoveOptions, trash string) (removal api.Removal, err error) {
	resumeReads, err := pauseReads(ctx, w)
	if err != nil {
		return removal, err
	}
	defer resumeReads()

	bin := &bin{dir: filepath.Join(trash, w.ID)}
	var commonDir string
	if w.Owned {
		if s, err := w.inspect(); err == nil {
			commonDir = s.commonDir
		}
		removal, err = w.remove(ctx, opts, bin)
		_ = os.RemoveAll(w.surveyDir())
		if err != nil {
			return api.Removal{}, explainRemoval(err, "remove the worktree "+w.Path)
		}
	}
	// The repository may have been moved, and the worktree repaired.
	commonDir = cmp.Or(commonDir, w.CommonDir)
	if w.ID != "" && exists(filepath.Join(commonDir, "HEAD")) {
		removal.KeptRefs, err = w.forgetCheckpoints(ctx, commonDir, filepath.Join(bin.dir, keptDir, checkpointsDir))
		if err != nil {
			return api.Removal{}, explainRemoval(err, "delete the checkpoints of "+w.Path)
		}
	}
	if w.ID != "" {
		bin.describe(&removal)
	}
	forgetSeat(w)
	forgetSaver(w)
	return removal, os.RemoveAll(w.Scratch)
}

// explainRemoval does not say that nothing was changed: the folder may be gone, with its work saved.
func explainRemoval(err error, doing string) error {
	if isDiskFull(err) {
		return api.Conflict(codeDiskFull, "there is not enough disk space to %s; no work was lost", doing).
			WithHint("free some disk space, then remove the session again")
	}
	return explain(err, doing)
}

// CheckUnlocked gives the refusal that not even force gets past.
func (w Worktree) CheckUnlocked() error {
	s, err := w.inspect()
	if err != nil || !w.Owned || s.gitDir == "" || !exists(filepath.Join(s.gitDir, lockFile)) {
		return nil
	}
	return api.Conflict(codeWorktreeLocked, "the worktree %s is locked", w.Path).
		WithHint("run `git -C %s worktree unlock %s`, then try again", shellquote.Word(s.commonDir), shellquote.Word(checkoutOf(s.gitDir)))
}

func (w Worktree) remove(ctx context.Context, opts api.RemoveOptions, bin *bin) (removal api.Removal, err error) {
	s, err := w.inspectWithoutHalfMade(ctx)
	if err != nil {
		return removal, err
	}
	if err := w.CheckUnlocked(); err != nil {
		return removal, err
	}
	if opts.IfMerged {
		if err := w.requireMerged(ctx, s); err != nil {
			return removal, err
		}
	}
	if err := deleteTree(w.aside()); err != nil {
		return removal, err
	}

	switch {
	case s.folder == orphan && !opts.Force:
		return removal, api.Conflict(api.CodeUnsavedWork,
			"the repository at %s is gone, so the files in %s may be the only copy", w.MainRepo, w.Path).
			WithHint("remove it with --force, which moves the whole folder to the trash for good")
	case s.folder == orphan:
		err = bin.take([]leftover{{from: w.Path, to: filesDir, work: true}})
	case s.gitDir != "" && s.movedTo() == "":
		err = w.keepIfDeleted(ctx, s)
		if err == nil {
			err = w.dismantle(ctx, s, opts.Force, bin)
		}
	case s.gitDir == "" && s.commonDir != "": // git has been told to forget it
		err = w.keepIfDeleted(ctx, s)
	}
	if err != nil {
		return removal, err
	}

	// The answer is read from what exists, so a second call gives the same one.
	if s.commonDir == "" {
		return removal, nil
	}
	saved, err := inRepo(s.commonDir).resolve(ctx, w.trashRef())
	if err != nil {
		return removal, err
	}
	if saved != "" {
		removal.TrashRef = w.trashRef()
	}
	removal.KeptBranch, err = w.retireBranch(ctx, s)
	if err != nil {
		return removal, err
	}
	return removal, w.forgetLandings(ctx, inRepo(s.commonDir))
}

// dismantle takes away the folder and the registration, once all in them is safe.
func (w Worktree) dismantle(ctx context.Context, s site, force bool, bin *bin) error {
	release, err := w.HoldStill(ctx)
	if err != nil {
		return err
	}
	defer release()
	found, err := w.survey(ctx, s, force, w.surveyDir())
	if isDiskFull(err) {
		// Removing sessions is how a user frees the data folder's disk.
		elsewhere, remove, tempErr := disk.TempDir()
		if tempErr != nil {
			return err
		}
		defer remove()
		_ = os.RemoveAll(cacheDir(w)) // It is a cache, and the trash needs room for its folders.
		found, err = w.survey(ctx, s, force, filepath.Join(elsewhere, "survey"))
	}
	if err != nil {
		return err
	}
	if len(found.losses) > 0 && !force {
		return api.Conflict(api.CodeUnsavedWork, "removing the worktree would lose %s", strings.Join(found.losses, "; ")).
			WithHint("commit the work to a branch, or remove it with --force, which saves it to the trash first")
	}
	if found.needsCommit {
		if err := w.saveToTrashRef(ctx, found); err != nil {
			return err
		}
	}
	for _, file := range found.stagedSecrets {
		if err := writeBlob(ctx, found.git, filepath.Join(bin.dir, keptDir, stagedDir), file); err != nil {
			return err
		}
	}
	if s.folder == stranger {
		return nil // git won't drop the registration while something else is at its path
	}

	return w.takeAway(ctx, s, found.leftovers, bin)
}

func (w Worktree) takeAway(ctx context.Context, s site, leftovers []leftover, bin *bin) error {
	if err := bin.take(leftovers); err != nil {
		return err
	}
	if s.folder == ours {
		if err := bin.move(w.Path, w.aside()); err != nil {
			return errors.Join(err, bin.putBack())
		}
	}
	// Stopping git now would leave half a registration.
	err := changeRegistry(context.WithoutCancel(ctx), s.commonDir, func(git runner) error {
		if checkoutOf(s.gitDir) == "" {
			return deleteRegistration(s.gitDir) // git no longer knows the half that a crash left
		}
		return git.run(context.WithoutCancel(ctx), "worktree", "remove", checkoutOf(s.gitDir))
	})
	if err != nil {
		return errors.Join(err, bin.putBack())
	}
	return deleteTree(w.aside())
}

// requireMerged looks at HEAD as well as our branch, since an agent may have switched.
func (w Worktree) requireMerged(ctx context.Context, s site) error {
	if s.commonDir == "" || s.folder == orphan {
		return api.Conflict(api.CodeNotMerged, "can't tell whether %s is merged: the repository at %s is gone", w.Branch, w.MainRepo).
			WithHint("remove this session by its id")
	}
	git, names := inRepo(cmp.Or(s.gitDir, s.commonDir)), []string{w.branchRef()}
	if s.gitDir != "" {
		names = append(names, "HEAD")
	}
	for _, name := range names {
		tip, err := git.resolve(ctx, name)
		if err != nil {
			return err
		}
		if merged, err := w.isMerged(ctx, git, tip); err != nil {
			return err
		} else if !merged {
			return api.Conflict(api.CodeNotMerged, "%s has commits that are not in %s",
				strings.TrimPrefix(name, "refs/heads/"), cmp.Or(w.Base, "the commit that it started from")).
				WithHint("merge them first, or remove this session by its id, which keeps the branch")
		}
	}
	return nil
}

// retireBranch deletes our branch if nothing needs it, and otherwise names it.
func (w Worktree) retireBranch(ctx context.Context, s site) (kept string, err error) {
	git := inRepo(s.commonDir)
	tip, err := git.resolve(ctx, w.branchRef())
	if err != nil || tip == "" {
		return "", err
	}
	if s.gitDir == "" && !w.madeBranch(ctx, git) {
		return w.Branch, nil
	}
	spare, err := w.isSpare(ctx, git, tip)
	if err != nil {
		return "", err
	}
	if !spare {
		return w.Branch, ctx.Err()
	}
	err = w.deleteBranch(ctx, s.commonDir)
	if isDiskFull(err) {
		return "", err // Naming the branch as kept would say that it has work. A second try finishes the removal.
	}
	if err != nil {
		return w.Branch, ctx.Err()
	}
	return "", nil
}

func (w Worktree) isSpare(ctx context.Context, git runner, tip string) (bool, error) {
	if landed, err := w.hasLanded(ctx, git, tip); err != nil || landed {
		return landed, err
	}
	if merged, err := w.isMerged(ctx, git, tip); err != nil || !merged {
		return false, err
	}
	// With its base deleted, ours may be the last branch to have the user's commits.
	return contains(ctx, git, tip, "--exclude="+w.Branch, "--branches", "--tags", "--remotes")
}
