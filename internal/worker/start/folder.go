package start

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	gitcheckpoint "github.com/andon/andon/internal/git/checkpoint"
	"github.com/andon/andon/internal/git/create"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
)

// planFolder returns the record of a new session, with the folder that it will work in. It creates no worktree yet.
func (l *launch) planFolder(ctx context.Context) (session.Record, error) {
	created := l.task.Start.SessionCreated
	request, err := l.Machine.WorktreeRequest(ctx, l.session, created)
	if err != nil {
		return session.Record{}, err
	}
	request.Title = l.branchTitle()
	rec := session.Record{Runtime: created.Runtime}
	if !created.Worktree {
		rec.Dir = request.Dir
		checkout, inGit, err := git.InPlace(ctx, rec.Dir, request.Scratch)
		checkout.ID = request.ID
		if inGit {
			rec.Checkout = &checkout
		}
		return rec, err
	}
	checkout, err := l.planWorktree(ctx, request)
	rec.Dir = checkout.Path
	rec.Checkout = &checkout
	return rec, err
}

// branchTitle returns the text that the session's branch is named after.
func (l *launch) branchTitle() string {
	if l.bead != nil && l.task.Start.Untitled {
		return l.bead.ID + " " + l.bead.Title
	}
	return l.task.Start.Title
}

func (l *launch) planWorktree(ctx context.Context, request git.Request) (git.Worktree, error) {
	if l.task.Start.Fork != nil {
		return l.planFork(ctx, request)
	}
	checkout, err := git.Plan(ctx, request)
	if err != nil || l.task.Start.Commit == "" {
		return checkout, err
	}
	return checkout.PinnedTo(ctx, l.task.Start.Commit)
}

// prepareFolder makes the worktree, or makes sure that the folder is still there. It also decides whether the repo's setup must run.
func (l *launch) prepareFolder(ctx context.Context) error {
	rec := l.record
	if !rec.OwnsWorktree() {
		if info, err := os.Stat(rec.Dir); err != nil || !info.IsDir() {
			return api.Invalid(api.CodeNoSuchFolder, "there is no folder %s", rec.Dir).WithHint("put the folder back, then resume the session")
		}
		return nil
	}
	var remade bool
	var err error
	if rec.WorktreeCreated {
		remade, err = l.restoreWorktree(ctx, *rec.Checkout)
	} else {
		err = l.makeWorktree(ctx, *rec.Checkout)
	}
	if err != nil {
		return err
	}
	// In a sandbox every run has a fresh copy of the files, without what the setup made.
	if !rec.SetupPassed || remade || runtime.WorksOnCopy(l.runtime) {
		l.spec.Setup = l.repoConfig.Setup
	}
	if l.spec.Setup != "" {
		if err := create.BeginSetup(ctx, *rec.Checkout); err != nil {
			return err
		}
	}
	return l.session.Update(func(r *session.Record) {
		r.WorktreeCreated = true
		r.SetupPassed = l.spec.Setup == ""
	})
}

func (l *launch) makeWorktree(ctx context.Context, checkout git.Worktree) error {
	notices, err := create.Worktree(ctx, checkout, l.repoConfig.Copy)
	if err != nil && ctx.Err() == nil && !create.LeftBranch(ctx, checkout) {
		// Nothing was left behind, so empty the record. A resume then plans from the beginning.
		err = errors.Join(err, l.session.Update(func(r *session.Record) { *r = session.Record{} }))
	}
	if err != nil {
		return err
	}
	if strings.Contains(l.repoConfig.Setup, "submodule") { // The user has followed the notice's advice.
		notices = slices.DeleteFunc(notices, func(notice string) bool { return notice == create.EmptySubmodulesNotice })
	}
	notices = append(notices, l.forkNotices(ctx, checkout)...)
	return l.Reporter.Progress(ctx, l.task, api.WorktreeCreated{Repo: checkout.RepoName(), Worktree: checkout.Worktree, Notices: notices})
}

// restoreWorktree makes a worktree again if it has been deleted, and warns of any files that it could not recover.
func (l *launch) restoreWorktree(ctx context.Context, checkout git.Worktree) (remade bool, _ error) {
	remade, err := create.Restore(ctx, checkout, l.repoConfig.Copy)
	if err != nil {
		return remade, err
	}
	notice := gitcheckpoint.RecoveryNotice(checkout)
	if notice == "" {
		return remade, nil
	}
	if err := l.Reporter.Progress(ctx, l.task, api.AgentWarned{Text: notice}); err != nil {
		return remade, err
	}
	return remade, gitcheckpoint.ClearRecoveryNotice(checkout)
}
