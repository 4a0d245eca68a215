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
)

// ErrBaseMoved says that a candidate was made on a commit that is no longer the base.
var ErrBaseMoved = errors.New("the base has moved")

// Landed gives the commit that this landing has moved the base to, or "" if it has not.
func (l Landing) Landed(ctx context.Context) (string, error) {
	lock, err := lockMoves(ctx, l)
	if err != nil {
		return "", err
	}
	defer unlock(lock)
	unsettled := resolveBackup(ctx, l)
	past, err := work.MarksOnBranches(ctx, l.Worktree, l.repo())
	if at := slices.IndexFunc(past, func(done work.Mark) bool { return done.ID == l.Request.ID }); at >= 0 {
		return past[at].Commit, nil
	}
	return "", cmp.Or(gitcmd.Explain(err, "read the landings in "+l.Repo), gitcmd.Explain(unsettled, "put back the checkout of "+l.Request.Into))
}

// Move makes the candidate the base, and brings a checkout of the base along.
//
// git first locks the branch at its old commit, then updates the checkout, and
// only then moves the branch, so the checkout never lags behind it. The process
// that updates the checkout is the one that gives the word to move, and both
// outlive us: if we are killed, either both happen or neither does. If either
// fails, as on a full disk, the checkout is put back as it was.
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
	mark, err := work.NewMark(ctx, l.Worktree, l.repo(), l.markFor(c))
	if err != nil {
		return err
	}
	update := fmt.Sprintf("update %s %s %s", l.intoRef(), c.Commit, c.Old)
	if c.Old == "" {
		update = fmt.Sprintf("create %s %s", l.intoRef(), c.Commit)
	}
	prepared := false
	err = transact(ctx, gitcmd.InRepo(l.CommonDir).WithConfig(gitcmd.DurableConfig...).Detached(lock), "landed by Andon from "+l.Branch,
		update+"\n"+mark, func(orders *os.File) error {
			prepared = true
			follower, err := l.findBaseCheckout(ctx, c)
			switch {
			case err != nil:
				return err
			case follower != nil:
				return l.updateBaseCheckout(ctx, follower, c, lock, orders)
			}
			_, err = fmt.Fprintln(orders, "commit")
			return err
		})
	settled := resolveBackup(ctx, l)
	if err == nil {
		return nil // A backup that could not be deleted goes with the next landing.
	}
	switch tip, unread := l.repo().Resolve(context.WithoutCancel(ctx), l.intoRef()); {
	case unread == nil && prepared && tip == c.Commit:
		return nil // git moved the branch, and then failed to write a reflog.
	case unread == nil && !prepared && tip != c.Old:
		return ErrBaseMoved
	}
	return cmp.Or(settled, err)
}

// transact locks refs for the updates, and calls decide. They are made if that
// writes "commit" to orders, and dropped otherwise.
func transact(ctx context.Context, runner gitcmd.Runner, reason, updates string, decide func(orders *os.File) error) error {
	input, orders, err := os.Pipe()
	if err != nil {
		return err
	}
	defer input.Close()
	defer orders.Close()
	answers, output, err := os.Pipe()
	if err != nil {
		return err
	}
	defer answers.Close()
	runner = runner.WithInput(input)
	ended := make(chan error, 1)
	go func() {
		defer output.Close()
		ended <- runner.Write(ctx, output, "update-ref", "-m", reason, "--stdin")
	}()
	_, err = fmt.Fprintf(orders, "start\n%s\nprepare\n", updates)
	for lines := bufio.NewScanner(answers); err == nil && lines.Scan(); {
		if lines.Text() == "prepare: ok" {
			err = decide(orders)
			break
		}
	}
	_ = orders.Close()
	return errors.Join(err, <-ended)
}

// lockMoves waits for a move that an earlier life began: its processes hold the lock until they end.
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
		time.Sleep(20 * time.Millisecond)
	}
}

// unlock also frees the lock from any daemon that a filter has left holding it.
func unlock(lock *os.File) {
	_ = unix.Flock(int(lock.Fd()), unix.LOCK_UN)
	_ = lock.Close()
}
