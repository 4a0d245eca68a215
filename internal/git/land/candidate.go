package land

import (
	"cmp"
	"context"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/create"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/work"
)

// Candidate is the commit that the base will move to, if it passes the repository's check command.
type Candidate struct {
	Work   string `json:"work"`           // the commit that Take saved
	From   string `json:"from,omitempty"` // the start of that work
	Fork   string `json:"fork"`           // the newest commit of the base that the work has
	Onto   string `json:"onto,omitempty"` // the commit that the candidate was made on
	Old    string `json:"old"`            // the same as Onto, but empty if the local branch does not exist yet
	Commit string `json:"commit"`         // the candidate itself
}

// Merge makes the candidate on the newest base, in memory. Every strategy produces the same files, and only the
// history differs.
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
	writer, err := p.historyWriter(ctx, taken)
	if err != nil {
		return c, err
	}
	c = Candidate{Work: taken, From: p.work.Start, Onto: p.target.tip, Old: p.target.local}
	c.Fork, err = gitcmd.MergeBase(ctx, writer.git, taken, c.Onto)
	if err != nil {
		return c, err
	}
	switch l.Request.Strategy {
	case api.Merge:
		c.Commit, err = writer.mergeCommit(ctx)
	case api.Rebase:
		c.Commit, err = writer.rebase(ctx)
	case api.Squash:
		c.Commit, err = writer.commit(ctx, p.merged, writer.message, c.Onto)
	default:
		err = api.Unsupported("this worker knows no strategy %q", l.Request.Strategy)
	}
	return c, err
}

// landingMarkFor returns the landing mark of a candidate.
func (l Landing) landingMarkFor(c Candidate) work.Mark {
	return work.Mark{
		ID:     l.Request.ID,
		Into:   l.Request.Into,
		Fork:   c.Fork,
		From:   cmp.Or(c.From, c.Fork),
		Work:   c.Work,
		Onto:   cmp.Or(c.Onto, c.Commit+"^"),
		Commit: c.Commit,
	}
}

func (l Landing) trial() create.Trial { return create.NewTrial(l.Worktree, "check") }

// TrialDir returns the folder in which CheckOut puts a candidate.
func (l Landing) TrialDir() string { return l.trial().Dir() }

// CheckOut checks out a candidate in TrialDir, and copies the listed ignored files there.
func (l Landing) CheckOut(ctx context.Context, c Candidate, ignored []string) error {
	return l.trial().CheckOut(ctx, c.Commit, ignored)
}
