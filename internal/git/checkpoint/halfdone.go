package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/snapshot"
)

// A checkpoint holds files, but not git's state for a half-done operation such as a rebase. Without that state,
// conflict markers and the other side's files would look like finished work. So a checkpoint that is made during an
// operation names the operation in a trailer of its commit message. Such a checkpoint is called half-done.
const (
	halfDoneTrailer = "Half-Done: "
	// returnTrailer names the commit that has the session's own work without the operation.
	returnTrailer = "Return-To: "
)

// unresolvedConflicts names the state in which only the index has conflicts, as after `git stash pop`.
const unresolvedConflicts = "conflict resolution"

// halfDoneIn returns the name of the half-done operation in a checkout, or "" if there is none.
func halfDoneIn(ctx context.Context, gitDir string, st snapshot.Status) string {
	operation := gitcmd.OperationIn(ctx, gitDir)
	if operation == "" && slices.ContainsFunc(st.Files, snapshot.IsUnmerged) {
		return unresolvedConflicts
	}
	return operation
}

// halfDoneTrailers returns what to add to the message of a checkpoint's commit.
func halfDoneTrailers(gitDir string, files api.Saved) string {
	if files.HalfDone == "" {
		return ""
	}
	trailers := "\n\n" + halfDoneTrailer + files.HalfDone
	own := cmp.Or(
		fsutil.ReadLine(filepath.Join(gitDir, "rebase-merge", "orig-head")),
		fsutil.ReadLine(filepath.Join(gitDir, "rebase-apply", "orig-head")),
	)
	// Only a rebase moves HEAD away from the session's own work.
	if own == "" && !strings.HasPrefix(files.HalfDone, "rebase") {
		own = files.Head
	}
	if !gitcmd.IsObjectID(own) {
		return trailers
	}
	return trailers + "\n" + returnTrailer + own
}

func trailerValue(message, trailer string) string {
	for line := range strings.SplitSeq(message, "\n") {
		if value, ok := strings.CutPrefix(line, trailer); ok {
			return value
		}
	}
	return ""
}

// beforeHalfDone returns where to go back to from a half-done checkpoint: the newest checkpoint that is
// not half-done, and the commit to check out. Either is empty if it is not known.
func beforeHalfDone(ctx context.Context, w git.Worktree, runner gitcmd.Runner, halfDone api.Saved) (finished api.Saved, head string, _ error) {
	message, err := runner.Text(ctx, "cat-file", "commit", halfDone.Commit)
	if err != nil {
		return api.Saved{}, "", err
	}
	if own := trailerValue(message, returnTrailer); own != "" {
		head, err = runner.Resolve(ctx, own+"^{commit}")
		if err != nil {
			return api.Saved{}, "", err
		}
	}
	finished, err = newestFinished(ctx, w, runner)
	return finished, cmp.Or(head, finished.Head), err
}

// newestFinished returns the newest checkpoint that is not half-done, or the zero value if there is none.
func newestFinished(ctx context.Context, w git.Worktree, runner gitcmd.Runner) (api.Saved, error) {
	newest, err := readNewest(ctx, w, runner)
	if err != nil {
		return api.Saved{}, err
	}
	for number := newest.number; number > 0; number-- {
		commit, err := resolveFull(ctx, w, runner, refPrefix(w)+strconv.Itoa(number))
		if err != nil || commit == "" {
			return api.Saved{}, err
		}
		saved, err := readCheckpoint(ctx, runner, commit)
		if err != nil || saved.HalfDone == "" {
			return saved, err
		}
	}
	return api.Saved{}, nil
}

// recoverBeforeOperation recovers a worktree whose last checkpoint was made during an operation, when git no longer
// has the state of that operation. It goes back to the checkpoint before the operation, adds a kept ref for the
// half-done checkpoint, and saves a message for RecoveryNotice.
func recoverBeforeOperation(ctx context.Context, w git.Worktree, s *saver, halfDone api.Saved) error {
	runner := s.view.Git
	finished, head, err := beforeHalfDone(ctx, w, runner, halfDone)
	if err != nil {
		return err
	}
	if err := returnToHead(ctx, w, runner, head); err != nil {
		return err
	}
	if err := recoverLandings(ctx, w, finished.Commit); err != nil {
		return err
	}
	if finished.Commit != "" {
		if err := addKeptRef(ctx, w, runner, finished); err != nil {
			return err
		}
		if err := recoverFiles(ctx, w, s, finished); err != nil {
			return err
		}
	}
	// Two checkpoints with the same files share a kept ref, which the step above may have deleted.
	if err := addKeptRef(ctx, w, runner, halfDone); err != nil {
		return err
	}
	notice := fmt.Sprintf("The session's folder was deleted, and its last checkpoint was made during a half-done %s that git no longer has. "+
		"The session goes on from its own commits, with any uncommitted files of the checkpoint before that. "+
		"The half-done files are kept: see `git show %s`.", halfDone.HalfDone, keptRef(w, halfDone))
	return fsutil.WriteAtomic(recoveryNoticeFile(w), []byte(notice+"\n"))
}

func recoveryNoticeFile(w git.Worktree) string { return filepath.Join(w.Scratch, "recover-notice") }

// RecoveryNotice returns a message about what WithRecovery could not restore, or "" if there is none. It returns the
// same message until ClearRecoveryNotice is called.
func RecoveryNotice(w git.Worktree) string { return fsutil.ReadLine(recoveryNoticeFile(w)) }

// ClearRecoveryNotice records that the user has been shown the notice.
func ClearRecoveryNotice(w git.Worktree) error { return os.RemoveAll(recoveryNoticeFile(w)) }
