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

// saver is what we remember of a worktree between checkpoints. Unlike the
// watcher's, its view writes objects to the repository. All of it is a cache.
type saver struct {
	view     *snapshot.View
	last     numbered // the newest
	message  string   // its commit's, if this process made it
	secrets  secretGuard
	filtered bool // see verbatimTree; it is of the last look

	stripped   []string    // see strippedFiles
	strippedIn fs.FileInfo // the index that they were found in
}

// numbered is one of a session's numbered refs.
type numbered struct {
	api.Saved
	number int
}

var (
	savers     sync.Map              // of *saver, by scratch folder
	saverLocks keylock.Locks[string] // guards each saver, by scratch folder
)

// Forget frees the memory that is kept for a worktree between checkpoints.
func Forget(w git.Worktree) { savers.Delete(w.Scratch) }

func refPrefix(w git.Worktree) string { return w.RefPrefix("checkpoints") + "/" }

// Save commits the files under a ref of ours, on top of HEAD. If they are as it
// last saved them, on the same HEAD, it gives that commit.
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

// SaveStart is Save for a worktree that has just been made. It reads no file, so
// the session may be at work in them already.
func SaveStart(ctx context.Context, w git.Worktree) (saved api.Saved, err error) {
	err = withSaver(ctx, w, func(s *saver) error {
		var start api.Saved
		var err error
		if w.StartFiles != "" {
			start, err = read(ctx, s.view.Git, w.StartFiles)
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

// withSaver tries a second time from a new view: the user's gc may have taken an object that the old one names.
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
		if _, final := errors.AsType[*api.Problem](err); err == nil || final || errors.Is(err, gitcmd.ErrPartlyWritten) {
			break
		}
		s.view = nil
	}
	return err
}

func (s *saver) open(ctx context.Context, w git.Worktree) error {
	top, site, err := w.RequireCheckout()
	if err != nil || s.view != nil && s.view.GitDir == site.GitDir && fsutil.Exists(s.view.Dir) {
		return err
	}
	v, err := snapshot.New(top, site.GitDir, filepath.Join(w.Scratch, "save"))
	if err != nil {
		return err
	}
	v.Git, v.Bounded = v.Git.WithConfig(gitcmd.DurableConfig...), true
	s.view, s.message, s.secrets = v, "", secretGuard{w: w}
	s.last, err = readNewest(ctx, w, v.Git)
	return err
}

// saveIfChanged also records a HEAD that has moved, against which a deleted folder would be remade.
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

// writeTrees writes the files as trees.
func (s *saver) writeTrees(ctx context.Context) (now api.Saved, err error) {
	operation := gitcmd.OperationIn(ctx, s.view.GitDir) // It may end, or begin, while the files are read.
	st, err := s.view.Status(ctx, "--no-renames")
	if err == nil {
		err = s.view.WriteTree(ctx, st)
	}
	now.Tree, now.Head = s.view.Tree, st.Head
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

func (s *saver) commit(ctx context.Context, w git.Worktree, files api.Saved, filtered bool) (err error) {
	runner, message := s.view.WithoutIndex(), work.CheckpointMessage(w)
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
	next := numbered{Saved: files, number: s.last.number + 1}
	if err := runner.Run(ctx, "update-ref", refPrefix(w)+strconv.Itoa(next.number), public, ""); err != nil {
		return err
	}
	s.last, s.message = next, message
	return nil
}

// readNewest gives zeros if there is none.
func readNewest(ctx context.Context, w git.Worktree, runner gitcmd.Runner) (newest numbered, err error) {
	line, err := runner.Text(ctx, "for-each-ref", "--count=1", "--sort=-version:refname", "--format=%(refname:lstrip=-1) %(objectname)", refPrefix(w))
	var public string
	if _, none := fmt.Sscan(line, &newest.number, &public); err != nil || none != nil {
		return numbered{}, err
	}
	whole, err := fullCommitOf(w, runner, public)
	if err != nil {
		return numbered{}, err
	}
	newest.Saved, err = read(ctx, runner, whole)
	return newest, err
}

func read(ctx context.Context, runner gitcmd.Runner, commit string) (saved api.Saved, err error) {
	if err := restorePrivateObjects(runner.CommonDir(), commit); err != nil {
		return saved, err
	}
	text, err := runner.Text(ctx, "rev-list", "--no-walk", "--no-commit-header", "--encoding=UTF-8", "--format=%T %P%n%B", commit, "--")
	if err != nil {
		return saved, err
	}
	ids, message, _ := strings.Cut(text, "\n")
	names := append(strings.Fields(ids), "", "", "") // One from before the first commit has no parent.
	saved = api.Saved{Commit: commit, Tree: names[0], Head: names[1], HalfDone: trailerValue(message, halfDoneTrailer)}
	if names[2] != "" {
		saved.Verbatim, err = gitcmd.TreeOf(ctx, runner, names[2])
	}
	return saved, err
}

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

const codeCheckpointGone = "checkpoint_gone"
