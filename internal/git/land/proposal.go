package land

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/strutil"
	"github.com/andon/andon/internal/git/work"
)

// target is the branch that a landing builds on.
type target struct {
	name  string // the name for git in the worktree, such as main or origin/main
	tip   string
	local string // the same as tip, but empty if the branch exists only on a remote so far
}

// target finds the branch to land on. A pull request prefers the remote's branch.
func (l Landing) target(ctx context.Context) (t target, err error) {
	refs := []string{l.targetRef()}
	if l.Request.Into == l.Base {
		refs = append(refs, l.BaseRef)
	}
	if l.Request.PullRequest {
		remote, err := l.Remote(ctx)
		if err != nil {
			return t, err
		}
		refs = slices.Insert(refs, 0, "refs/remotes/"+remote+"/"+l.Request.Into)
	}
	for _, ref := range strutil.NonEmpty(refs) {
		t.tip, err = l.repo().Resolve(ctx, ref)
		if err != nil {
			return t, err
		}
		if t.tip == "" {
			continue
		}
		t.name = shortName(ref)
		if ref == l.targetRef() {
			t.local = t.tip
		}
		return t, nil
	}
	return t, api.Invalid(git.CodeBadBase, "there is no branch %s in %s", l.Request.Into, l.Repo).
		WithHint("create that branch, or name another to land into")
}

// proposal is a session's work, merged onto its target in memory. A preview shows a proposal and a landing commits
// one, so the two can't differ. Close it after use.
type proposal struct {
	*work.History
	landing Landing
	target  target
	work    work.Work
	files   string // the session's files, as a tree or a commit

	merged    string // the tree that the target would have
	conflicts []string
}

// newProposal merges the session's files onto the target. head is the commit that those files build on.
func newProposal(ctx context.Context, l Landing, runner gitcmd.Runner, head, files string) (_ *proposal, err error) {
	p := &proposal{landing: l, files: files}
	p.target, err = l.target(ctx)
	if err != nil {
		return nil, err
	}
	p.History, err = work.ReadHistory(ctx, l.Worktree, runner, l.Request.Into)
	if err != nil {
		return nil, err
	}
	p.work, err = p.Against(ctx, p.target.tip, head)
	if err == nil {
		p.merged, p.conflicts, err = gitcmd.MergeFrom(ctx, runner, p.work.Start, p.target.tip, files)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// requireLandable refuses work that conflicts, is empty, or is not what was reviewed.
func (p *proposal) requireLandable(ctx context.Context) error {
	if p.conflicts != nil {
		return cmp.Or(p.requireCurrentTarget(ctx), refuse(api.LandConflict, p.conflicts, "%s", p.conflictAdvice()))
	}
	return cmp.Or(p.requireChange(ctx), p.requireReviewed(ctx))
}

// requireCurrentTarget refuses a conflict that arises because the target is behind another branch of the same name,
// local or remote. The user has to update the target; the agent can't.
func (p *proposal) requireCurrentTarget(ctx context.Context) error {
	if !p.work.Foreign {
		return nil
	}
	lacking, err := gitcmd.MissingFrom(ctx, p.Git, p.work.Inherited, []string{p.target.tip})
	if err != nil || len(lacking) == 0 {
		return err
	}
	tips, err := work.TipsOf(ctx, p.landing.Worktree, p.Git, p.landing.Request.Into)
	if err != nil {
		return err
	}
	for i, tip := range tips.Commits {
		missing, err := gitcmd.MissingFrom(ctx, p.Git, p.work.Inherited, []string{tip})
		if err != nil {
			return err
		}
		if len(missing) > 0 {
			continue
		}
		ahead := shortName(tips.Refs[i])
		fix := "Run `git merge " + ahead + "` on " + p.target.name + " in your checkout"
		if p.landing.Request.PullRequest {
			fix = "Push " + ahead
		}
		return refuse(api.LandError, p.conflicts,
			"The work changes lines from commits that %s has and %s lacks. %s, and land again.", ahead, p.target.name, fix)
	}
	return nil
}

func (p *proposal) requireChange(ctx context.Context) error {
	empty, err := gitcmd.SameFiles(ctx, p.Git, p.target.tip, p.merged)
	if err == nil && empty {
		return refuse(api.LandEmpty, nil, "%s already has all of the session's work.", p.landing.Request.Into)
	}
	return err
}

// conflictAdvice tells the agent how to resolve the conflict. It suggests a rebase where a merge would find nothing
// to merge, or no conflict.
func (p *proposal) conflictAdvice() string {
	name := p.target.name
	start := p.work.Start
	if !p.work.Foreign {
		return "Commit the work, run `git merge " + name + "` in the worktree, resolve the conflicts and commit the merge."
	}
	steps := "Commit the work, run `git rebase --onto " + name + " " + start + "`"
	if !slices.Equal(p.work.Inherited, []string{start}) || p.work.Repeats {
		steps = "Run `git add --all && git reset --soft " + start + " && git commit -m 'Work so far' && git rebase --onto " + name + " " + start + "`"
	}
	return "The work changes lines from commits that " + name + " does not have, so merging will not help. " +
		steps + " in the worktree, resolve the conflicts and run `git rebase --continue`."
}

var errNotReviewed = errors.New("not as reviewed")

// requireReviewed refuses work that differs from the preview or the diff that the request names.
func (p *proposal) requireReviewed(ctx context.Context) error {
	request := p.landing.Request
	var err error
	switch {
	case request.Preview != "":
		var token string
		token, err = p.token(ctx)
		if err == nil && token != request.Preview {
			err = errNotReviewed
		}
	case request.Tree != "" && p.target.tip == p.DefaultTarget:
		err = p.requireAsShown(ctx)
	}
	if errors.Is(err, errNotReviewed) {
		return refuse(api.LandChanged, nil, "What would land on %s has changed since it was reviewed. Look at it again.", request.Into)
	}
	return err
}
