// Package land puts a session's work on a branch, or pushes it for a pull request. It runs in the worker.
//
// The branch that receives the work is called the target. Usually it is the session's base, so the comments use both
// words. Start with [Landing]. A landing merges in memory, and never changes the session's own branch or files, so the
// agent can keep working.
package land

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/snapshot"
	"github.com/andon/andon/internal/git/work"
)

const (
	codeCantSign    = "cant_sign"
	codeNoRemote    = "no_remote"
	codePushRefused = "push_refused"
)

// Landing is one request to land a worktree's work. Each of its steps may be repeated after a kill:
//
//  1. Take saves the work under a ref. That commit is called the taken commit.
//  2. Merge makes a candidate commit on the newest base.
//  3. CheckOut puts the candidate in a folder, if the repository's check command must test it.
//  4. Move moves the base to the candidate. In a clone that Andon made, Publish does that on the remote.
//  5. Clear deletes what the other steps made.
//
// For a pull request, Push replaces steps 2 to 4.
type Landing struct {
	git.Worktree
	Request api.LandRequested
}

func (l Landing) takenRef() string { return l.RefPrefix("taken") + "/" + l.Request.ID }

func (l Landing) targetRef() string { return l.LandingRef(l.Request.Into) }

func shortName(ref string) string {
	if name, isLocal := strings.CutPrefix(ref, "refs/heads/"); isLocal {
		return name
	}
	return strings.TrimPrefix(ref, "refs/remotes/")
}

// repo returns a Runner for the user's own checkout, so that their attributes and relative remote paths apply.
func (l Landing) repo() gitcmd.Runner {
	if fsutil.Exists(l.Repo) && fsutil.Exists(l.GitDir) {
		return gitcmd.InCheckout(l.Repo, l.GitDir).WithConfig(gitcmd.DurableConfig...)
	}
	return gitcmd.InRepo(l.CommonDir).WithConfig(gitcmd.DurableConfig...)
}

// Take saves the work under a ref: HEAD, or a new commit on top of HEAD with the uncommitted changes. It reads the
// files with a new view, so that no cache can hide a change.
func (l Landing) Take(ctx context.Context) error {
	err := l.take(ctx)
	if err != nil && ctx.Err() == nil && fsutil.Exists(l.CommonDir) {
		// An earlier try may have saved the work before it was killed, and that work must not land now.
		err = cmp.Or(l.Clear(ctx), err)
	}
	return gitcmd.Explain(err, "take the work in "+l.Path)
}

func (l Landing) take(ctx context.Context) error {
	release, err := l.PauseSync(ctx)
	if err != nil {
		return err
	}
	defer release()
	top, s, err := l.RequireCheckout()
	if err != nil {
		return err
	}
	if err := l.requireValidTarget(ctx); err != nil {
		return err
	}
	v, err := snapshot.New(top, s.GitDir, filepath.Join(l.Scratch, "take"))
	if err != nil {
		return err
	}
	defer os.RemoveAll(v.Dir)
	v.Git = v.Git.WithConfig(gitcmd.DurableConfig...)
	st, err := v.Status(ctx)
	if err != nil {
		return err
	}
	if err := requireNoOperation(ctx, v, st); err != nil {
		return err
	}
	if err := v.WriteTree(ctx, st); err != nil {
		return err
	}
	if l.Request.Tree != "" && l.Request.Tree != v.Tree {
		return refuse(api.LandChanged, nil, "The work has changed since it was reviewed. Look at the diff again.")
	}
	if err := l.checkWork(ctx, v, st); err != nil {
		return err
	}
	taken := st.Head
	committed, err := gitcmd.SameFiles(ctx, v.Git, st.Head, v.Tree)
	if err != nil {
		return err
	}
	if !committed {
		taken, err = l.commitTaken(ctx, v.Tree, st.Head)
		if err != nil {
			return err
		}
	}
	if err := l.recordInLedger(taken, !committed); err != nil {
		return err
	}
	return v.Git.Run(ctx, "update-ref", l.takenRef(), taken)
}

// checkWork refuses work that is incomplete or has new secrets. It runs during Take, because it needs the worktree's
// files and must pass before any ref points to the work.
func (l Landing) checkWork(ctx context.Context, v *snapshot.View, st snapshot.Status) error {
	h, err := work.ReadHistory(ctx, l.Worktree, v.Git, l.Request.Into)
	if err != nil {
		return err
	}
	defer h.Close()
	// A clone may not have fetched the branch yet. If the branch is really missing, Merge reports that.
	into, _ := l.target(ctx)
	unlanded, err := h.Against(ctx, cmp.Or(into.tip, h.DefaultTarget, st.Head), st.Head)
	if err != nil {
		return err
	}
	change, err := unlanded.Pending(ctx, h.Trees, v.Tree)
	if err != nil {
		return err
	}
	if err := requireComplete(ctx, v, st, change); err != nil {
		return err
	}
	return requireSecretsAllowed(ctx, l, v.Git, unlanded, change)
}

// commitTaken commits the session's uncommitted changes in the user's name.
func (l Landing) commitTaken(ctx context.Context, tree, head string) (string, error) {
	user, err := newCommitter(ctx, l)
	if err != nil {
		return "", err
	}
	if l.Request.Strategy == api.Squash && !l.Request.PullRequest {
		// This commit will not land, and signing may require the user to touch a key.
		user.signs = false
	}
	message, err := titleMessage(ctx, l, user.git, head, tree)
	if err != nil {
		return "", err
	}
	return user.commit(ctx, tree, message, head)
}

// requireValidTarget returns a problem unless the request names a valid branch other than the session's own.
func (l Landing) requireValidTarget(ctx context.Context) error {
	err := l.repo().Run(ctx, "check-ref-format", l.targetRef())
	if gitcmd.ExitedWith(err, 1) || l.Request.Into == l.Branch {
		return api.Invalid(git.CodeBadBase, "can't land into %q", l.Request.Into).WithHint("name a local branch other than the session's own")
	}
	return err
}

// Taken returns the commit that Take saved, or "" if there is none.
func (l Landing) Taken(ctx context.Context) (string, error) {
	taken, err := l.repo().Resolve(ctx, l.takenRef())
	return taken, gitcmd.Explain(err, "find the work in "+l.Repo)
}

// Clear deletes the landing's trial checkout, and the ref that Take made.
func (l Landing) Clear(ctx context.Context) error {
	if err := l.trial().Discard(ctx); err != nil {
		return err
	}
	return l.repo().Run(ctx, "update-ref", "-d", l.takenRef())
}

// recordInLedger adds the landing to the session's work.Ledger. madeByLanding means that the landing made the taken
// commit, and not the agent.
func (l Landing) recordInLedger(taken string, madeByLanding bool) error {
	ledger, err := work.ReadLedger(l.Worktree)
	if err != nil {
		return err
	}
	ledger.Landings = appendUnique(ledger.Landings, l.Request.ID)
	if l.Request.Into != l.Base {
		ledger.Targets = appendUnique(ledger.Targets, l.Request.Into)
	}
	if madeByLanding {
		ledger.Taken = appendUnique(ledger.Taken, taken)
	}
	return work.WriteLedger(l.Worktree, ledger)
}

func appendUnique(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
