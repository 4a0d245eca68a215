package land

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/diff"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/snapshot"
	"github.com/andon/andon/internal/git/internal/strutil"
	"github.com/andon/andon/internal/git/work"
)

// Refusal is why work can't land, where git itself has not failed.
type Refusal struct {
	Reason api.LandFailure
	Cause  string
	Paths  []string
}

func (r *Refusal) Error() string { return r.Cause }

func refuse(reason api.LandFailure, paths []string, format string, args ...any) error {
	refusal := &Refusal{Reason: reason, Cause: fmt.Sprintf(format, args...)}
	if len(paths) > 0 {
		refusal.Paths = forReport(paths)
	}
	return refusal
}

// forReport makes a list of paths fit to send: bounded, in UTF-8, and never nil.
func forReport(paths []string) []string {
	names := make([]string, min(len(paths), diff.MaxStatusFiles))
	for i := range names {
		names[i] = strutil.ValidUTF8(paths[i])
	}
	return names
}

// Landing is one request to land a worktree's work. Its steps are Take, Merge,
// Move and Clear, and each may be repeated.
type Landing struct {
	git.Worktree
	Request api.LandRequested
}

func (l Landing) takenRef() string { return l.RefPrefix("taken") + "/" + l.Request.ID }

func (l Landing) intoRef() string { return l.LandingRef(l.Request.Into) }

func shortName(ref string) string {
	if name, isLocal := strings.CutPrefix(ref, "refs/heads/"); isLocal {
		return name
	}
	return strings.TrimPrefix(ref, "refs/remotes/")
}

// repo runs git where the user would, so that their attributes and relative remotes apply.
func (l Landing) repo() gitcmd.Runner {
	if fsutil.Exists(l.Repo) && fsutil.Exists(l.GitDir) {
		return gitcmd.InCheckout(l.Repo, l.GitDir).WithConfig(gitcmd.DurableConfig...)
	}
	return gitcmd.InRepo(l.CommonDir).WithConfig(gitcmd.DurableConfig...)
}

// Take saves the work under a ref: HEAD, or a commit on it of what is not
// committed. It starts from a new view, so that no cache can hide any.
func (l Landing) Take(ctx context.Context) error {
	err := l.take(ctx)
	if err != nil && ctx.Err() == nil && fsutil.Exists(l.CommonDir) {
		// A try that a kill cut short may have saved it, and then it would land.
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
	if err := l.checkInto(ctx); err != nil {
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
	if reviewed := cmp.Or(l.Request.Tree, v.Tree); reviewed != v.Tree {
		return refuse(api.LandChanged, nil, "The work has changed since it was reviewed. Look at the diff again.")
	}
	if err := l.checkWork(ctx, v, st); err != nil {
		return err
	}
	taken := st.Head
	committed, err := gitcmd.SameFiles(ctx, v.Git, st.Head, v.Tree)
	if err == nil && !committed {
		taken, err = l.commitTaken(ctx, v.Tree, st.Head)
	}
	if err == nil {
		err = l.record(taken, !committed)
	}
	if err != nil {
		return err
	}
	return v.Git.Run(ctx, "update-ref", l.takenRef(), taken)
}

// checkWork makes the checks that need the worktree, or that must come before any ref has the work.
func (l Landing) checkWork(ctx context.Context, v *snapshot.View, st snapshot.Status) error {
	h, err := work.ReadHistory(ctx, l.Worktree, v.Git, l.Request.Into)
	if err != nil {
		return err
	}
	defer h.Close()
	into, _ := l.target(ctx) // A clone may not have fetched the branch yet. If it is really missing, Merge says so.
	work, err := h.Against(ctx, cmp.Or(into.tip, h.DefaultTarget, st.Head), st.Head)
	if err != nil {
		return err
	}
	change, err := work.Pending(ctx, h.Trees, v.Tree)
	if err != nil {
		return err
	}
	if err := requireComplete(ctx, v, st, change); err != nil {
		return err
	}
	return requireSecretsAllowed(ctx, l, v.Git, work, change)
}

func (l Landing) commitTaken(ctx context.Context, tree, head string) (string, error) {
	user, err := newCommitter(ctx, l)
	if err != nil {
		return "", err
	}
	if l.Request.Strategy == api.Squash && !l.Request.PullRequest {
		user.signs = false // This commit will not land, and a signature may cost a touch of the key.
	}
	message, err := titleMessage(ctx, l, user.git, head, tree)
	if err != nil {
		return "", err
	}
	return user.commit(ctx, tree, message, head)
}

func (l Landing) checkInto(ctx context.Context) error {
	err := l.repo().Run(ctx, "check-ref-format", l.intoRef())
	if gitcmd.ExitedWith(err, 1) || l.Request.Into == l.Branch {
		return api.Invalid(git.CodeBadBase, "can't land into %q", l.Request.Into).WithHint("name a local branch other than the session's own")
	}
	return err
}

// Taken gives the commit that Take saved, or "" if there is none.
func (l Landing) Taken(ctx context.Context) (string, error) {
	work, err := l.repo().Resolve(ctx, l.takenRef())
	return work, gitcmd.Explain(err, "find the work in "+l.Repo)
}

// Clear deletes what the landing made along the way.
func (l Landing) Clear(ctx context.Context) error {
	if err := l.trial().Discard(ctx); err != nil {
		return err
	}
	return l.repo().Run(ctx, "update-ref", "-d", l.takenRef())
}

const (
	codeCantSign    = "cant_sign"
	codeNoRemote    = "no_remote"
	codePushRefused = "push_refused"
)

// record records that the landing takes a commit, which it may have made itself.
func (l Landing) record(taken string, madeByLanding bool) error {
	record, err := work.ReadLedger(l.Worktree)
	if err != nil {
		return err
	}
	record.Landings = withItem(record.Landings, l.Request.ID)
	if l.Request.Into != l.Base {
		record.Targets = withItem(record.Targets, l.Request.Into)
	}
	if madeByLanding {
		record.Taken = withItem(record.Taken, taken)
	}
	return work.WriteLedger(l.Worktree, record)
}

func withItem(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
