package checkpoint

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/exclude"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/snapshot"
	"github.com/andon/andon/internal/git/work"
)

// WithRecovery calls remake, which recreates the worktree if its folder was deleted, and then restores the files of
// the last checkpoint. A kept ref holds those files until they are back, so no failure or kill in between can lose
// them.
func WithRecovery(ctx context.Context, w git.Worktree, remake func() (bool, error)) (remade bool, err error) {
	if err := beginRecovery(ctx, w); err != nil {
		return false, gitcmd.ExplainWrite(err, "restore the worktree "+w.Path)
	}
	remade, err = remake()
	if err != nil {
		return false, err
	}
	commit := fsutil.ReadLine(recoveryFile(w))
	if commit == "" {
		if remade {
			err = recoverLandings(ctx, w, "")
		}
		return remade && err == nil, gitcmd.ExplainWrite(err, "restore the landed files in "+w.Path)
	}
	err = withSaver(ctx, w, func(s *saver) error { return recoverCheckpoint(ctx, w, s, commit) })
	if err == nil {
		err = os.Remove(recoveryFile(w))
	}
	return err == nil, gitcmd.ExplainWrite(err, "restore the last checkpoint in "+w.Path)
}

// recoveryFile returns the file that names the checkpoint which still has to be restored into a recreated worktree.
func recoveryFile(w git.Worktree) string { return filepath.Join(w.Scratch, "recover") }

// beginRecovery does nothing unless the folder is missing. If the folder is missing, it adds a kept ref for the last
// checkpoint, records that the checkpoint must be restored, and recreates the session's branch if that is gone too.
func beginRecovery(ctx context.Context, w git.Worktree) error {
	s, err := w.Inspect()
	if err != nil || s.Folder != git.FolderMissing || s.CommonDir == "" || s.MovedTo() != "" {
		return err
	}
	runner := gitcmd.InRepo(s.CommonDir).WithConfig(gitcmd.DurableConfig...)
	last, err := readNewest(ctx, w, runner)
	if err != nil || last.Commit == "" {
		return err
	}
	// If a recovery is under way already, any newer checkpoint was made before the files were restored, and must not
	// be used.
	if !fsutil.Exists(recoveryFile(w)) {
		if err := errors.Join(addKeptRef(ctx, w, runner, last.Saved), keepBeforeDeletions(ctx, w, runner, last)); err != nil {
			return err
		}
		if err := fsutil.WriteAtomic(recoveryFile(w), []byte(last.Commit+"\n")); err != nil {
			return err
		}
	}
	if err := os.RemoveAll(exclude.StillIgnoredFile(w)); err != nil { // Those files were deleted with the folder.
		return err
	}
	tip, err := runner.Resolve(ctx, w.BranchRef())
	if err != nil || tip != "" {
		return err
	}
	head := last.Head
	if last.HalfDone != "" {
		_, head, err = beforeHalfDone(ctx, w, runner, last.Saved)
	}
	if err != nil || head == "" {
		return err
	}
	return runner.Run(ctx, "update-ref", "--create-reflog", "-m", w.Stamp(), w.BranchRef(), head, "")
}

// keepBeforeDeletions adds a kept ref for the last complete checkpoint of a deleted folder. Deleting a folder takes
// time, so the newest checkpoints may have been made halfway through. If they only delete files, the one before them
// is kept.
func keepBeforeDeletions(ctx context.Context, w git.Worktree, runner gitcmd.Runner, last numberedCheckpoint) error {
	complete := last.Saved
	for number := last.number - 1; number > 0; number-- {
		commit, err := resolveFull(ctx, w, runner, refPrefix(w)+strconv.Itoa(number))
		if err != nil {
			return err
		}
		if commit == "" {
			break
		}
		earlier, err := readCheckpoint(ctx, runner, commit)
		if err != nil {
			return err
		}
		changes, err := gitcmd.Changes(ctx, runner, earlier.Bytes(), complete.Bytes())
		if err != nil {
			return err
		}
		if earlier.Head != last.Head || slices.ContainsFunc(changes, func(file gitcmd.Change) bool { return file.Status != "D" }) {
			break
		}
		complete = earlier
	}
	if complete.Bytes() == last.Bytes() {
		return nil
	}
	return addKeptRef(ctx, w, runner, complete)
}

// recoverCheckpoint makes a new checkout as close to a checkpoint as git's remaining state allows.
func recoverCheckpoint(ctx context.Context, w git.Worktree, s *saver, commit string) error {
	v := s.view
	if err := Require(ctx, v.Git, commit); err != nil {
		return err
	}
	last, err := readCheckpoint(ctx, v.Git, commit)
	if err != nil {
		return err
	}
	if err := exclude.Apply(ctx, w, v.GitDir); err != nil {
		return err
	}
	if last.HalfDone != "" {
		st, err := v.Status(ctx, "--no-renames")
		if err != nil {
			return err
		}
		if halfDoneIn(ctx, v.GitDir, st) == "" {
			return recoverBeforeOperation(ctx, w, s, last)
		}
	}
	if err := returnToHead(ctx, w, v.Git, last.Head); err != nil {
		return err
	}
	if err := recoverLandings(ctx, w, last.Commit); err != nil {
		return err
	}
	return recoverFiles(ctx, w, s, last)
}

// recoverFiles restores a checkpoint's files into a new checkout, except those that were committed or staged later.
// It deletes the checkpoint's kept ref if it could restore the whole checkpoint.
func recoverFiles(ctx context.Context, w git.Worktree, s *saver, last api.Saved) error {
	v := s.view
	now, err := s.writeTrees(ctx)
	if err != nil {
		return err
	}
	newer, superseded, err := changedSince(ctx, v, last, now.Head)
	if err != nil {
		return err
	}
	r := restoration{View: v, protected: newer}
	if err := r.restore(ctx, now.Bytes(), last); err != nil {
		return err
	}
	// If the folder is deleted again at once, this is the checkpoint to come back to.
	if err := s.saveIfChanged(ctx, w); err != nil {
		return err
	}
	lacksHead, err := gitcmd.CountCommits(ctx, v.Git, last.Head, now.Head)
	blocked := slices.ContainsFunc(r.skipped, func(name string) bool { return !newer[name] })
	if err != nil || superseded || blocked || lacksHead > 0 {
		return err
	}
	return v.WithoutIndex().Run(ctx, "update-ref", "-d", keptRef(w, last))
}

// returnToHead checks out head if the checkpoint was made away from the session's branch. When git prunes a
// worktree's registration, it forgets which commit the worktree was on.
func returnToHead(ctx context.Context, w git.Worktree, runner gitcmd.Runner, head string) error {
	current, err := runner.Resolve(ctx, "HEAD")
	if err != nil || head == "" || current == "" {
		return err
	}
	if onBranch, err := gitcmd.Contains(ctx, runner, head, current); err != nil || onBranch {
		return err
	}
	visited, err := runner.Lines(ctx, "rev-list", "--walk-reflogs", "--ignore-missing", "HEAD", w.BranchRef(), "--")
	if err != nil || slices.Contains(visited, head) {
		return err // The reflog has the commit, so the session left it on purpose.
	}
	return runner.Run(ctx, "checkout", "--quiet", "--force", "--detach", head, "--")
}

// changedSince returns the paths for which git has a newer version than the checkpoint: those that later commits
// changed, and staged ones that the checkpoint did not change. superseded reports whether the checkpoint has
// different, uncommitted work in one of them.
func changedSince(ctx context.Context, v *snapshot.View, last api.Saved, head string) (newer map[string]bool, superseded bool, _ error) {
	trees := map[string]string{}
	for _, commit := range []string{last.Head, head} {
		tree, err := gitcmd.TreeOf(ctx, v.WithoutIndex(), commit)
		if err != nil {
			return nil, false, err
		}
		trees[commit] = tree
	}
	var paths []map[string]bool
	for _, c := range []gitcmd.Range{
		{From: trees[last.Head], To: trees[head]},
		{From: trees[last.Head], To: last.Bytes()},
		{From: trees[head], To: last.Bytes()},
	} {
		files, err := gitcmd.Changes(ctx, v.WithoutIndex(), c.From, c.To)
		if err != nil {
			return nil, false, err
		}
		paths = append(paths, gitcmd.PathsOf(files))
	}
	newer = paths[0]
	uncommitted := paths[1]
	unlikeHead := paths[2]
	for path := range newer {
		superseded = superseded || uncommitted[path] && unlikeHead[path]
	}
	staged, err := v.WithIndexCopy().Records(ctx, "diff-index", "--cached", "-z", "--name-only", "--no-renames", trees[head])
	for _, path := range staged {
		if !uncommitted[path] {
			newer[path] = true
		}
	}
	return newer, superseded, err
}

// recoverLandings puts the work that has landed back into a recreated worktree, before the files of a checkpoint are
// restored. checkpoint is "" if there is none. Without that work, the files would look as if the session had reverted
// it.
func recoverLandings(ctx context.Context, w git.Worktree, checkpoint string) error {
	top, s, err := w.RequireCheckout()
	if err != nil {
		return err
	}
	runner := gitcmd.InCheckout(top, s.GitDir)
	h, err := work.ReadHistory(ctx, w, runner)
	if err != nil || len(h.Marks) == 0 {
		return err
	}
	defer h.Close()
	if checkpoint != "" {
		if err := Require(ctx, runner, checkpoint); err != nil {
			return err
		}
		if err := h.UndoLandingsAfter(ctx, checkpoint); err != nil {
			return err
		}
	}
	included := h.Marks.Without(h.Ledger.Undone)
	if len(included) == 0 {
		return nil
	}
	// Work that landed without being committed may be in no checkpoint, for example if a file is too large for one.
	taken := included[len(included)-1].Work
	commits, err := runner.Lines(ctx, "rev-parse", "HEAD", taken+"^@")
	if err != nil || len(commits) != 2 || commits[0] != commits[1] {
		return err
	}
	return runner.Run(ctx, "restore", "--worktree", "--source="+taken, "--", ".")
}
