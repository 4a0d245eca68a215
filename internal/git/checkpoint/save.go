// Package checkpoint saves the files of a worktree as commits, and restores them. It runs in the worker.
//
// A checkpoint is a commit of all the files, committed or not, whose parent is HEAD. Checkpoints are numbered refs
// under refs/andon/checkpoints/ID. In the code, a checkpoint is an api.Saved. Saving one does not change the session's
// branch, index or files.
//
// A kept ref, under refs/andon/kept/ID, points to a checkpoint whose files are no longer on disk. Unlike the numbered
// refs, it stays after the session is removed.
//
// Start with [Save]. [Rewind] and [BranchRewind] go back to a checkpoint, and [WithRecovery] restores the last one
// after the worktree's folder was deleted.
package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/snapshot"
	"github.com/andon/andon/internal/git/internal/strutil"
	"github.com/andon/andon/internal/git/work"
	"github.com/andon/andon/internal/lib/keylock"
)

const codeCheckpointGone = "checkpoint_gone"

// Save makes a checkpoint of the worktree's files. If the files and HEAD are the same as in the last checkpoint, it
// returns that one.
func Save(ctx context.Context, w git.Worktree) (saved api.Saved, err error) {
	release, err := w.PauseSync(ctx)
	if err != nil {
		return saved, err
	}
	defer release()
	err = withSaver(ctx, w, func(s *saver) error {
		err := s.saveIfChanged(ctx, w)
		saved = s.last.Saved
		saved.LeftOut = strutil.Sample(s.view.Unread)
		return err
	})
	return saved, gitcmd.ExplainWrite(err, "save the files in "+w.Path)
}

// SaveStart makes the first checkpoint of a new worktree, from the commit or checkpoint that the worktree started
// with. It reads no file, so it is correct even if the agent has begun to change them.
func SaveStart(ctx context.Context, w git.Worktree) (saved api.Saved, err error) {
	err = withSaver(ctx, w, func(s *saver) error {
		var start api.Saved
		var err error
		if w.StartFiles != "" {
			start, err = readCheckpoint(ctx, s.view.Git, w.StartFiles)
		} else {
			start.Tree, err = gitcmd.TreeOf(ctx, s.view.Git, w.BaseCommit)
		}
		start.Head = w.BranchStart()
		if err == nil && s.last.Bytes() != start.Bytes() {
			err = s.commit(ctx, w, start, start.Verbatim != "")
		}
		saved = s.last.Saved
		return err
	})
	return saved, gitcmd.ExplainWrite(err, "save the files in "+w.Path)
}

// Require returns a problem unless a checkpoint's commit is in the repository. It first restores any of the commit's
// objects that `git gc` has deleted and a private store still has.
func Require(ctx context.Context, runner gitcmd.Runner, commit string) error {
	if err := restorePrivateObjects(runner.CommonDir(), commit); err != nil {
		return err
	}
	found, err := runner.Resolve(ctx, commit+"^{commit}")
	if err == nil && found == "" {
		return api.Conflict(codeCheckpointGone, "the checkpoint's commit %.12s is no longer in the repository", commit).
			WithHint("its ref under refs/andon/checkpoints was deleted; choose another")
	}
	return err
}

// Forget frees the memory that is kept for a worktree between checkpoints.
func Forget(w git.Worktree) { savers.Delete(w.Scratch) }

// saver caches what is known about a worktree between checkpoints. Its view writes objects to the repository.
type saver struct {
	view     *snapshot.View
	last     numberedCheckpoint // the newest checkpoint
	message  string             // the commit message of last, if this process made it
	secrets  secretGuard
	filtered bool // the result of the latest call of View.VerbatimTree

	stripped   []string    // the result of View.StrippedFiles
	strippedIn fs.FileInfo // the index file that stripped was computed from
}

// numberedCheckpoint is a checkpoint, with the number in the name of its ref.
type numberedCheckpoint struct {
	api.Saved
	number int
}

var (
	savers     sync.Map              // of *saver, by scratch folder
	saverLocks keylock.Locks[string] // guards each saver, by scratch folder
)

// refPrefix returns the prefix of the refs of a session's checkpoints.
func refPrefix(w git.Worktree) string { return w.RefPrefix("checkpoints") + "/" }

// withSaver calls use with the worktree's saver, which it locks. After an unexpected failure it tries once more with
// a new view, because `git gc` may have deleted an object that the old view refers to.
func withSaver(ctx context.Context, w git.Worktree, use func(*saver) error) error {
	unlock, err := saverLocks.Lock(ctx, w.Scratch)
	if err != nil {
		return err
	}
	defer unlock()
	stored, _ := savers.LoadOrStore(w.Scratch, new(saver))
	s := stored.(*saver)
	for range 2 {
		err = s.open(ctx, w)
		if err == nil {
			err = use(s)
		}
		_, isProblem := errors.AsType[*api.Problem](err)
		if err == nil || isProblem || errors.Is(err, gitcmd.ErrPartlyWritten) {
			break
		}
		s.view = nil
	}
	return err
}

// open makes a new view, unless the cached one is still valid.
func (s *saver) open(ctx context.Context, w git.Worktree) error {
	top, state, err := w.RequireCheckout()
	if err != nil {
		return err
	}
	if s.view != nil && s.view.GitDir == state.GitDir && fsutil.Exists(s.view.Dir) {
		return nil
	}
	v, err := snapshot.New(top, state.GitDir, filepath.Join(w.Scratch, "save"))
	if err != nil {
		return err
	}
	v.Git = v.Git.WithConfig(gitcmd.DurableConfig...)
	v.Bounded = true
	s.view = v
	s.message = ""
	s.secrets = secretGuard{worktree: w}
	s.last, err = readNewest(ctx, w, v.Git)
	return err
}

// saveIfChanged makes a checkpoint if anything that a checkpoint records has changed. That includes HEAD, because a
// deleted folder is restored on top of the checkpoint's HEAD.
func (s *saver) saveIfChanged(ctx context.Context, w git.Worktree) error {
	now, err := s.writeTrees(ctx)
	if err != nil {
		return err
	}
	unchanged := s.last.Bytes() == now.Bytes() && s.last.Head == now.Head && s.last.HalfDone == now.HalfDone
	if unchanged && (s.message == "" || s.message == work.CheckpointMessage(w)) {
		return nil
	}
	return s.commit(ctx, w, now, s.filtered)
}

// writeTrees writes the current files as trees, and returns a checkpoint that has no commit yet.
func (s *saver) writeTrees(ctx context.Context) (now api.Saved, err error) {
	// An operation may end or begin while the files are read, so this is checked both before and after.
	operation := gitcmd.OperationIn(ctx, s.view.GitDir)
	st, err := s.view.Status(ctx, "--no-renames")
	if err == nil {
		err = s.view.WriteTree(ctx, st)
	}
	now.Tree = s.view.Tree
	now.Head = st.Head
	now.HalfDone = cmp.Or(operation, halfDoneIn(ctx, s.view.GitDir, st))
	if err != nil || st.Head == "" {
		return now, err
	}
	if s.strippedIn != s.view.CopiedIndex {
		s.stripped, err = s.view.StrippedFiles(ctx)
		if err != nil {
			return now, err
		}
		s.strippedIn = s.view.CopiedIndex
	}
	now.Verbatim, s.filtered, err = s.view.VerbatimTree(ctx, st, s.stripped)
	return now, err
}

// commit commits the trees, and adds the next numbered ref. For filtered, see secretGuard.publicCommit.
func (s *saver) commit(ctx context.Context, w git.Worktree, files api.Saved, filtered bool) (err error) {
	runner := s.view.WithoutIndex()
	message := work.CheckpointMessage(w)
	var verbatim string
	if files.Verbatim != "" {
		verbatim, err = gitcmd.CommitTree(ctx, runner, files.Verbatim, "The files as they were on disk", files.Head)
		if err != nil {
			return err
		}
	}
	files.Commit, err = gitcmd.CommitTree(ctx, runner, files.Tree, message+halfDoneTrailers(s.view.GitDir, files), files.Head, verbatim)
	if err != nil {
		return err
	}
	public, err := s.secrets.publicCommit(ctx, runner, files, filtered)
	if err != nil {
		return err
	}
	next := numberedCheckpoint{Saved: files, number: s.last.number + 1}
	if err := runner.Run(ctx, "update-ref", refPrefix(w)+strconv.Itoa(next.number), public, ""); err != nil {
		return err
	}
	s.last = next
	s.message = message
	return nil
}

// readNewest returns the session's newest checkpoint, or the zero value if it has none.
func readNewest(ctx context.Context, w git.Worktree, runner gitcmd.Runner) (newest numberedCheckpoint, err error) {
	line, err := runner.Text(ctx,
		"for-each-ref", "--count=1", "--sort=-version:refname", "--format=%(refname:lstrip=-1) %(objectname)", refPrefix(w))
	if err != nil {
		return numberedCheckpoint{}, err
	}
	var public string
	if _, err := fmt.Sscan(line, &newest.number, &public); err != nil {
		return numberedCheckpoint{}, nil // The output is empty.
	}
	whole, err := fullCommitOf(w, runner, public)
	if err != nil {
		return numberedCheckpoint{}, err
	}
	newest.Saved, err = readCheckpoint(ctx, runner, whole)
	return newest, err
}

// readCheckpoint returns the checkpoint that a commit holds.
func readCheckpoint(ctx context.Context, runner gitcmd.Runner, commit string) (saved api.Saved, err error) {
	if err := restorePrivateObjects(runner.CommonDir(), commit); err != nil {
		return saved, err
	}
	text, err := runner.Text(ctx, "rev-list", "--no-walk", "--no-commit-header", "--encoding=UTF-8", "--format=%T %P%n%B", commit, "--")
	if err != nil {
		return saved, err
	}
	ids, message, _ := strings.Cut(text, "\n")
	// The ids are the tree, HEAD and the verbatim commit. The last two may be missing.
	names := append(strings.Fields(ids), "", "", "")
	saved = api.Saved{Commit: commit, Tree: names[0], Head: names[1], HalfDone: trailerValue(message, halfDoneTrailer)}
	if names[2] != "" {
		saved.Verbatim, err = gitcmd.TreeOf(ctx, runner, names[2])
	}
	return saved, err
}
