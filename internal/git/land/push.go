package land

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/clone"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/strutil"
	"github.com/andon/andon/internal/lib/shellquote"
)

// Remote returns the remote of the base: the one that the base tracks or came from, or else origin, or else the
// repository's only remote.
func (l Landing) Remote(ctx context.Context) (string, error) {
	remotes, err := l.repo().Lines(ctx, "remote")
	if err != nil {
		return "", gitcmd.Explain(err, "list the remotes of "+l.Repo)
	}
	// The command fails if the key is not set.
	tracked, _ := l.repo().Text(ctx, "config", "--get", "branch."+l.Request.Into+".remote")
	source := strings.TrimSuffix(strings.TrimPrefix(l.BaseRef, "refs/remotes/"), "/"+l.Base)
	for _, name := range []string{tracked, source, "origin"} {
		if slices.Contains(remotes, name) {
			return name, nil
		}
	}
	switch len(remotes) {
	case 0:
		return "", api.Conflict(codeNoRemote, "%s has no remote to push to", l.Repo).WithHint("add one with `git remote add origin URL`")
	case 1:
		return remotes[0], nil
	}
	return "", api.Conflict(codeNoRemote, "can't tell which remote %s belongs to", l.Request.Into).
		WithHint("run `git config %s REMOTE` in %s, with one of %s", shellquote.Word("branch."+l.Request.Into+".remote"), l.Repo, strutil.Abbreviate(remotes))
}

// Push pushes the work to the remote, under the name of the session's branch, and returns the message for its pull
// request. It never force-pushes.
func (l Landing) Push(ctx context.Context, remote, taken string) (message string, err error) {
	commit, message, err := l.commitToPush(ctx, taken)
	if err == nil {
		err = l.push(ctx, remote, taken, commit, message)
	}
	return message, gitcmd.Explain(err, "push "+l.Branch+" to "+remote)
}

// commitToPush returns a commit that adds only the session's work to the remote's branch.
func (l Landing) commitToPush(ctx context.Context, taken string) (commit, message string, err error) {
	p, err := newProposal(ctx, l, l.repo(), taken, taken)
	if err != nil {
		return "", "", err
	}
	defer p.Close()
	// A pull request may have conflicts, but not if its history must be rebased, or if the request names a preview.
	if p.conflicts == nil || !p.work.HasPlainHistory() || l.Request.Preview != "" {
		if err := p.requireLandable(ctx); err != nil {
			return "", "", err
		}
	}
	writer, err := p.historyWriter(ctx, taken)
	if err != nil {
		return "", "", err
	}
	commit, err = writer.sideBranch(ctx)
	return commit, writer.message, err
}

func (l Landing) push(ctx context.Context, remote, taken, workCommit, message string) error {
	runner := l.repo()
	pushedRef := l.RefPrefix("pushed")
	earlier, err := runner.Resolve(ctx, pushedRef)
	if err != nil {
		return err
	}
	parent := earlier
	// A rebased copy of the work no longer has the merge of what the session pulled.
	if workCommit != taken {
		parent = cmp.Or(l.pulledTip(ctx, remote, taken), earlier)
	}
	commit, err := l.buildOn(ctx, parent, workCommit, message)
	if err != nil {
		return err
	}
	if err := l.pushLargeFiles(ctx, remote, commit); err != nil {
		return err
	}
	// Record the commit first, so that the same one is pushed again after a kill.
	if err := runner.Run(ctx, "update-ref", pushedRef, commit); err != nil {
		return err
	}
	out, err := runner.WithConfig("remote."+remote+".mirror=false").Text(ctx,
		"push", "--porcelain", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no", "--", remote, commit+":"+l.BranchRef())
	if err == nil || ctx.Err() != nil {
		return err
	}
	if strings.Contains(out, "[rejected]") {
		err = api.Conflict(codePushRefused, "%s on %s has commits that the session lacks", l.Branch, remote).
			WithHint("commit the work, run `git pull --no-rebase %s %s` in the worktree, then try again", remote, l.Branch)
	}
	// The commit that the remote refused must not be included in the next push.
	if earlier == "" {
		return errors.Join(err, runner.Run(ctx, "update-ref", "-d", pushedRef))
	}
	return errors.Join(err, runner.Run(ctx, "update-ref", pushedRef, earlier))
}

// pulledTip returns the tip of the session's branch on the remote if the session has that commit, and otherwise "".
// It ignores a remote that does not answer, because the push reports that.
func (l Landing) pulledTip(ctx context.Context, remote, taken string) string {
	listing, _ := l.repo().Text(ctx, "ls-remote", "--", remote, l.BranchRef())
	tip, _, _ := strings.Cut(listing, "\t")
	if pulled, err := gitcmd.Contains(ctx, l.repo(), tip, taken); err != nil || !pulled {
		return ""
	}
	return tip
}

// buildOn returns a commit that has the work's files, and has the earlier push in its history. The work itself lacks
// that push if the push included uncommitted changes, or if the history was rewritten later.
func (l Landing) buildOn(ctx context.Context, earlier, workCommit, message string) (string, error) {
	runner := l.repo()
	if follows, err := gitcmd.Contains(ctx, runner, earlier, workCommit); err != nil || follows {
		return workCommit, err
	}
	if same, err := gitcmd.SameFiles(ctx, runner, earlier, workCommit); err != nil || same {
		return earlier, err
	}
	user, err := newCommitter(ctx, l)
	if err != nil {
		return "", err
	}
	return user.commit(ctx, workCommit, message, earlier, workCommit)
}

// pushLargeFiles does the job of Git LFS's pre-push hook, which Andon does not run. Without it, the remote would get
// only pointers.
func (l Landing) pushLargeFiles(ctx context.Context, remote, commit string) error {
	runner := l.repo().WithConfig(clone.RemoteConfig...)
	config, err := runner.Settings(ctx, `^lfs\.storage$`)
	if err != nil {
		return err
	}
	stored, _ := os.ReadDir(filepath.Join(fsutil.Resolve(l.CommonDir, cmp.Or(config["lfs.storage"], "lfs")), "objects"))
	if _, err := exec.LookPath("git-lfs"); err != nil || len(stored) == 0 {
		return nil
	}
	return runner.Run(ctx, "lfs", "push", remote, commit)
}
