package land

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/create"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/strutil"
	"github.com/andon/andon/internal/git/work"
)

// Candidate is the commit that the base will move to, if it passes the check.
type Candidate struct {
	Work   string `json:"work"`           // as it was taken
	From   string `json:"from,omitempty"` // the start of that work
	Fork   string `json:"fork"`           // the newest commit of the base that the work has
	Onto   string `json:"onto,omitempty"` // the commit that it was made on
	Old    string `json:"old"`            // the same, but empty if the local branch is yet to be made
	Commit string `json:"commit"`
}

// Merge makes the candidate on the newest base, in memory. Its files are the
// same by every strategy: only the history differs.
func (l Landing) Merge(ctx context.Context, taken string) (Candidate, error) {
	candidate, err := l.merge(ctx, taken)
	return candidate, gitcmd.Explain(err, "merge onto "+l.Request.Into)
}

func (l Landing) merge(ctx context.Context, taken string) (c Candidate, err error) {
	p, err := newProposal(ctx, l, l.repo(), taken, taken)
	if err != nil {
		return c, err
	}
	defer p.Close()
	if err := p.requireLandable(ctx); err != nil {
		return c, err
	}
	m, err := p.historyWriter(ctx, taken)
	if err != nil {
		return c, err
	}
	c = Candidate{Work: taken, From: p.work.Start, Onto: p.target.tip, Old: p.target.local}
	c.Fork, err = gitcmd.MergeBase(ctx, m.git, taken, c.Onto)
	if err != nil {
		return c, err
	}
	switch l.Request.Strategy {
	case api.Merge:
		c.Commit, err = m.mergeCommit(ctx)
	case api.Rebase:
		c.Commit, err = m.rebase(ctx)
	case api.Squash:
		c.Commit, err = m.commit(ctx, p.merged, m.message, c.Onto)
	default:
		err = api.Unsupported("this worker knows no strategy %q", l.Request.Strategy)
	}
	return c, err
}

// target is the branch that a landing builds on.
type target struct {
	name  string // as git knows it in the worktree, such as main or origin/main
	tip   string
	local string // the tip again; empty if the branch exists only on a remote so far
}

func (l Landing) target(ctx context.Context) (t target, err error) {
	refs := []string{l.intoRef()}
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
		if ref == l.intoRef() {
			t.local = t.tip
		}
		return t, nil
	}
	return t, api.Invalid(git.CodeBadBase, "there is no branch %s in %s", l.Request.Into, l.Repo).WithHint("create that branch, or name another to land into")
}

// proposal is a session's work, merged onto its target in memory. A preview
// shows it and a landing commits it, so the two can't differ. Close it after use.
type proposal struct {
	*work.History
	landing Landing
	target  target
	work    work.Work
	files   string // the session's files, as a tree or a commit

	merged    string // the tree that the target would have
	conflicts []string
}

// newProposal merges files that were made on top of head.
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

// requireCurrentTarget explains a conflict that comes from a branch being behind
// its namesake, here or on a remote. That is for the user to fix, and not the agent.
func (p *proposal) requireCurrentTarget(ctx context.Context) error {
	if !p.work.Foreign {
		return nil
	}
	namesakes, err := work.TipsOf(ctx, p.landing.Worktree, p.Git, p.landing.Request.Into)
	if err != nil {
		return err
	}
	for i, tip := range namesakes.Commits {
		missing, err := gitcmd.MissingFrom(ctx, p.Git, p.work.Inherited, []string{tip})
		if err != nil {
			return err
		}
		if len(missing) > 0 {
			continue
		}
		ahead := shortName(namesakes.Refs[i])
		fix := "Run `git merge " + ahead + "` on " + p.target.name + " in your checkout"
		if p.landing.Request.PullRequest {
			fix = "Push " + ahead
		}
		return refuse(api.LandError, p.conflicts, "The work changes lines from commits that %s has and %s lacks. %s, and land again.", ahead, p.target.name, fix)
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

// conflictAdvice does not suggest a merge where git would see nothing to merge, or no conflict.
func (p *proposal) conflictAdvice() string {
	name, start := p.target.name, p.work.Start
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
	case request.Tree != "" && p.target.tip == p.History.DefaultTarget:
		err = p.requireAsShown(ctx)
	}
	if errors.Is(err, errNotReviewed) {
		return refuse(api.LandChanged, nil, "What would land on %s has changed since it was reviewed. Look at it again.", request.Into)
	}
	return err
}

// markFor describes the landing of a candidate, for its mark.
func (l Landing) markFor(c Candidate) work.Mark {
	return work.Mark{
		ID: l.Request.ID, Into: l.Request.Into, Fork: c.Fork,
		From: cmp.Or(c.From, c.Fork), Work: c.Work, Onto: cmp.Or(c.Onto, c.Commit+"^"), Commit: c.Commit,
	}
}

func (l Landing) trial() create.Trial { return create.NewTrial(l.Worktree, "check") }

// TrialDir is where CheckOut puts a candidate.
func (l Landing) TrialDir() string { return l.trial().Dir() }

// CheckOut puts a candidate in TrialDir.
func (l Landing) CheckOut(ctx context.Context, c Candidate, ignored []string) error {
	return l.trial().CheckOut(ctx, c.Commit, ignored)
}
