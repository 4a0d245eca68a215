package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/andon/andon/api"
)

// recoveryFile names the checkpoint that a remade worktree has yet to be given.
func (w Worktree) recoveryFile() string { return filepath.Join(w.Scratch, "recover") }

// withRecovery wraps the step that remakes a deleted worktree, and then puts back the files of its last
// checkpoint. Until they are back a kept ref holds them, so no failure or kill in between can lose them.
func (w Worktree) withRecovery(ctx context.Context, remake func() (bool, error)) (remade bool, err error) {
	if err := w.beginRecovery(ctx); err != nil {
		return false, explainWrite(err, "restore the worktree "+w.Path)
	}
	remade, err = remake()
	if err != nil {
		return false, err
	}
	commit := readLine(w.recoveryFile())
	if commit == "" {
		if remade {
			err = w.recoverLandings(ctx, "")
		}
		return remade && err == nil, explainWrite(err, "restore the landed files in "+w.Path)
	}
	err = w.withSaver(ctx, func(s *saver) error { return w.recoverCheckpoint(ctx, s, commit) })
	if err == nil {
		err = os.Remove(w.recoveryFile())
	}
	return err == nil, explainWrite(err, "restore the last checkpoint in "+w.Path)
}

func (w Worktree) beginRecovery(ctx context.Context) error {
	s, err := w.inspect()
	if err != nil || s.folder != nothing || s.commonDir == "" || s.movedTo() != "" {
		return err
	}
	git := inRepo(s.commonDir).withConfig(durable...)
	last, err := w.newestCheckpoint(ctx, git)
	if err != nil || last.Commit == "" {
		return err
	}
	if !exists(w.recoveryFile()) { // Otherwise any newer checkpoint is of a folder that never got its files.
		if err := errors.Join(w.keep(ctx, git, last.Saved), w.keepBeforeDeletions(ctx, git, last)); err != nil {
			return err
		}
		if err := writeWhole(w.recoveryFile(), []byte(last.Commit+"\n")); err != nil {
			return err
		}
	}
	if err := os.RemoveAll(w.stillIgnoredFile()); err != nil { // Those files went with the folder.
		return err
	}
	tip, err := git.resolve(ctx, w.branchRef())
	if err != nil || tip != "" {
		return err
	}
	head := last.Head
	if last.HalfDone != "" {
		_, head, err = w.beforeHalfDone(ctx, git, last.Saved)
	}
	if err != nil || head == "" {
		return err
	}
	return git.run(ctx, "update-ref", "--create-reflog", "-m", w.stamp(), w.branchRef(), head, "")
}

// keepBeforeDeletions is for a folder that has been deleted. That takes time, and the last checkpoints may
// have caught it halfway. If they only delete files, it keeps the checkpoint that came before them.
func (w Worktree) keepBeforeDeletions(ctx context.Context, git runner, last checkpoint) error {
	whole := last.Saved
	for number := last.number - 1; number > 0; number-- {
		commit, err := w.wholeCommit(ctx, git, w.checkpointRefs()+strconv.Itoa(number))
		if err != nil {
			return err
		}
		if commit == "" {
			break
		}
		earlier, err := readCheckpoint(ctx, git, commit)
		if err != nil {
			return err
		}
		changes, err := replacements(ctx, git, earlier.Bytes(), whole.Bytes())
		if err != nil {
			return err
		}
		if earlier.Head != last.Head || slices.ContainsFunc(changes, func(file replacement) bool { return file.letter != "D" }) {
			break
		}
		whole = earlier
	}
	if whole.Bytes() == last.Bytes() {
		return nil
	}
	return w.keep(ctx, git, whole)
}

// recoverCheckpoint brings a fresh checkout as close to a checkpoint as git's own state allows.
func (w Worktree) recoverCheckpoint(ctx context.Context, s *saver, commit string) error {
	v := s.view
	if err := requireCheckpoint(ctx, v.git, commit); err != nil {
		return err
	}
	last, err := readCheckpoint(ctx, v.git, commit)
	if err != nil {
		return err
	}
	if err := w.applyExclusions(ctx, v.gitDir); err != nil {
		return err
	}
	if last.HalfDone != "" {
		st, err := v.status(ctx, "--no-renames")
		if err != nil {
			return err
		}
		if halfDoneIn(ctx, v.gitDir, st) == "" {
			return w.recoverWithout(ctx, s, last)
		}
	}
	if err := w.returnToHead(ctx, v.git, last.Head); err != nil {
		return err
	}
	if err := w.recoverLandings(ctx, last.Commit); err != nil {
		return err
	}
	return w.recoverFiles(ctx, s, last)
}

// recoverFiles gives a fresh checkout the files of a checkpoint, except those that were committed or staged since.
func (w Worktree) recoverFiles(ctx context.Context, s *saver, last api.Saved) error {
	v := s.view
	now, err := s.look(ctx)
	if err != nil {
		return err
	}
	newer, superseded, err := v.changedSince(ctx, last, now.Head)
	if err != nil {
		return err
	}
	r := restoration{view: v, spared: newer}
	if err := r.restore(ctx, now.Bytes(), last); err != nil {
		return err
	}
	// If the folder is deleted again at once, this is the checkpoint to come back to.
	if err := s.saveIfChanged(ctx, w); err != nil {
		return err
	}
	lacksHead, err := countCommits(ctx, v.git, last.Head, now.Head)
	blocked := slices.ContainsFunc(r.kept, func(name string) bool { return !newer[name] })
	if err != nil || superseded || blocked || lacksHead > 0 {
		return err
	}
	return v.trees().run(ctx, "update-ref", "-d", w.keptRef(last))
}

// returnToHead checks out the commit of a checkpoint that was made away from the session's
// branch. git forgets where a worktree was when it prunes its registration.
func (w Worktree) returnToHead(ctx context.Context, git runner, head string) error {
	current, err := git.resolve(ctx, "HEAD")
	if err != nil || head == "" || current == "" {
		return err
	}
	if onBranch, err := contains(ctx, git, head, current); err != nil || onBranch {
		return err
	}
	visited, err := git.lines(ctx, "rev-list", "--walk-reflogs", "--ignore-missing", "HEAD", w.branchRef(), "--")
	if err != nil || slices.Contains(visited, head) {
		return err // The session moved away from it on purpose.
	}
	return git.run(ctx, "checkout", "--quiet", "--force", "--detach", head, "--")
}

// changedSince returns the paths for which git has a newer version than a checkpoint: those that later commits
// changed, and staged ones that it has no change to. superseded says that it has other work in one of them.
func (v *view) changedSince(ctx context.Context, last api.Saved, head string) (newer map[string]bool, superseded bool, _ error) {
	trees := map[string]string{}
	for _, commit := range []string{last.Head, head} {
		tree, err := treeOf(ctx, v.trees(), commit)
		if err != nil {
			return nil, false, err
		}
		trees[commit] = tree
	}
	var paths []map[string]bool
	for _, c := range []comparison{{trees[last.Head], trees[head]}, {trees[last.Head], last.Bytes()}, {trees[head], last.Bytes()}} {
		files, err := replacements(ctx, v.trees(), c.from, c.to)
		if err != nil {
			return nil, false, err
		}
		paths = append(paths, pathsOf(files))
	}
	newer, uncommitted, unlikeHead := paths[0], paths[1], paths[2]
	for path := range newer {
		superseded = superseded || uncommitted[path] && unlikeHead[path]
	}
	staged, err := v.mirror().records(ctx, "diff-index", "--cached", "-z", "--name-only", "--no-renames", trees[head])
	for _, path := range staged {
		if !uncommitted[path] {
			newer[path] = true
		}
	}
	return newer, superseded, err
}
