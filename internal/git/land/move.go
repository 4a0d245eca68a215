package land

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/work"
	"github.com/andon/andon/internal/lib/retry"
)

// ErrBaseMoved means that a candidate was made on a commit that is no longer the tip of the base.
var ErrBaseMoved = errors.New("the base has moved")

// Landed returns the commit that this landing has moved the base to, or "" if the landing has not moved the base. It
// first waits for a move that is still running, and undoes one that stopped halfway.
func (l Landing) Landed(ctx context.Context) (string, error) {
	lock, err := lockMoves(ctx, l)
	if err != nil {
		return "", err
	}
	defer unlock(lock)
	backupErr := resolveBackup(ctx, l)
	marks, err := work.MarksOnBranches(ctx, l.Worktree, l.repo())
	if at := slices.IndexFunc(marks, func(mark work.Mark) bool { return mark.ID == l.Request.ID }); at >= 0 {
		return marks[at].Commit, nil
	}
	return "", cmp.Or(
		gitcmd.Explain(err, "read the landings in "+l.Repo),
		gitcmd.Explain(backupErr, "put back the checkout of "+l.Request.Into),
	)
}

// Move makes the candidate the tip of the base, and updates a checkout of the base to match.
//
// Git first locks the branch at its old commit, then updates the checkout, and only then moves the branch, so the
// checkout is never behind the branch. The process that updates the checkout is the one that commits the ref
// transaction, and both processes keep running if the worker is killed. So either both steps happen or neither does.
// If a step fails, for example on a full disk, the checkout is put back as it was.
func (l Landing) Move(ctx context.Context, c Candidate) error {
	return gitcmd.ExplainWrite(l.move(ctx, c), "land on "+l.Request.Into)
}

func (l Landing) move(ctx context.Context, c Candidate) error {
	lock, err := lockMoves(ctx, l)
	if err != nil {
		return err
	}
	defer unlock(lock)
	if err := resolveBackup(ctx, l); err != nil {
		return err
	}
	mark, err := work.NewMark(ctx, l.Worktree, l.repo(), l.landingMarkFor(c))
	if err != nil {
		return err
	}
	update := fmt.Sprintf("update %s %s %s", l.targetRef(), c.Commit, c.Old)
	if c.Old == "" {
		update = fmt.Sprintf("create %s %s", l.targetRef(), c.Commit)
	}
	runner := gitcmd.InRepo(l.CommonDir).WithConfig(gitcmd.DurableConfig...).Detached(lock)
	prepared := false
	err = runRefTransaction(ctx, runner, "landed by Andon from "+l.Branch, update+"\n"+mark, func(transaction *os.File) error {
		prepared = true
		checkout, err := l.findBaseCheckout(ctx, c)
		if err != nil {
			return err
		}
		if checkout != nil {
			return l.updateBaseCheckout(ctx, checkout, c, lock, transaction)
		}
		_, err = fmt.Fprintln(transaction, "commit")
		return err
	})
	backupErr := resolveBackup(ctx, l)
	if err == nil {
		return nil // If the backup could not be deleted, the next landing deletes it.
	}
	tip, tipErr := l.repo().Resolve(context.WithoutCancel(ctx), l.targetRef())
	switch {
	case tipErr == nil && prepared && tip == c.Commit:
		return nil // git moved the branch, and then failed to write a reflog.
	case tipErr == nil && !prepared && tip != c.Old:
		return ErrBaseMoved
	}
	return cmp.Or(backupErr, err)
}

// runRefTransaction starts a ref transaction, locks the refs of the updates, and calls decide. The updates are made if
// decide writes "commit" to the transaction, and dropped otherwise.
func runRefTransaction(ctx context.Context, runner gitcmd.Runner, reason, updates string, decide func(transaction *os.File) error) error {
	input, transaction, err := os.Pipe()
	if err != nil {
		return err
	}
	defer input.Close()
	defer transaction.Close()
	replies, output, err := os.Pipe()
	if err != nil {
		return err
	}
	defer replies.Close()
	runner = runner.WithInput(input)
	ended := make(chan error, 1)
	go func() {
		defer output.Close()
		ended <- runner.Write(ctx, output, "update-ref", "-m", reason, "--stdin")
	}()
	_, err = fmt.Fprintf(transaction, "start\n%s\nprepare\n", updates)
	lines := bufio.NewScanner(replies)
	for err == nil && lines.Scan() {
		if lines.Text() == "prepare: ok" {
			err = decide(transaction)
			break
		}
	}
	_ = transaction.Close()
	return errors.Join(err, <-ended)
}

const lockPollInterval = 20 * time.Millisecond

// lockMoves takes the session's lock on moving the base. It waits for any move which an earlier worker process
// began, because the git processes of a move hold the lock until they exit.
func lockMoves(ctx context.Context, l Landing) (*os.File, error) {
	if err := os.MkdirAll(l.Scratch, 0o700); err != nil {
		return nil, err
	}
	lock, err := os.Create(filepath.Join(l.Scratch, "move.lock"))
	if err != nil {
		return nil, err
	}
	for {
		err = unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if err == nil {
			return lock, nil
		}
		if !errors.Is(err, unix.EWOULDBLOCK) || ctx.Err() != nil {
			return nil, errors.Join(ctx.Err(), err, lock.Close())
		}
		retry.Sleep(ctx, lockPollInterval)
	}
}

// unlock releases the lock explicitly. Closing the file is not enough if a filter has started a daemon that
// inherited it.
func unlock(lock *os.File) {
	_ = unix.Flock(int(lock.Fd()), unix.LOCK_UN)
	_ = lock.Close()
}
