package land

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/diff"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/snapshot"
)

// Preview returns what the landing would do now. It writes nothing to the repository.
func (l Landing) Preview(ctx context.Context) (preview api.LandingPreview, err error) {
	if err := l.requireValidTarget(ctx); err != nil {
		return preview, gitcmd.Explain(err, "preview the landing")
	}
	err = diff.WithView(ctx, l.Worktree, func(v *snapshot.View, st snapshot.Status) (err error) {
		preview, err = l.preview(ctx, v, st)
		return err
	})
	return preview, err
}

func (l Landing) preview(ctx context.Context, v *snapshot.View, st snapshot.Status) (preview api.LandingPreview, err error) {
	if err := v.WriteTree(ctx, st); err != nil {
		return preview, err
	}
	runner := l.repo().WithEnv("GIT_OBJECT_DIRECTORY=" + v.ObjectDir()).WithConfig("core.fsync=none")
	p, err := newProposal(ctx, l, runner, st.Head, v.Tree)
	if err != nil {
		return preview, err
	}
	defer p.Close()

	own, err := p.work.Pending(ctx, p.Trees, v.Tree)
	if err != nil {
		return preview, err
	}
	shown := gitcmd.Range{From: p.target.tip, To: p.merged}
	if p.conflicts != nil {
		shown = own
	}
	preview.Diff, err = diff.OfRange(ctx, l.Worktree, v.Git, shown, "")
	if err != nil {
		return preview, err
	}
	preview.Base = p.target.tip
	preview.Tree = v.Tree
	preview.Into = l.Request.Into
	preview.Conflicts = reportablePaths(p.conflicts)
	preview.Message, err = p.message(ctx)
	if err != nil {
		return preview, err
	}
	secrets, err := findSecrets(ctx, l, runner, p.work, own)
	if err != nil {
		return preview, err
	}
	preview.Secrets = reportablePaths(secrets)

	err = p.findRefusal(ctx, v, st, own)
	if refusal, refused := errors.AsType[*Refusal](err); refused {
		preview.Refusal = &api.LandFailed{Reason: refusal.Reason, Output: refusal.Cause, Paths: refusal.Paths}
		return preview, nil
	}
	if err == nil && p.conflicts == nil {
		preview.Token, err = p.token(ctx)
	}
	return preview, err
}

// findRefusal returns the reason why the work can't land, or nil. It skips the checks that depend on the request:
// which secrets are allowed, and which version of the work was reviewed.
func (p *proposal) findRefusal(ctx context.Context, v *snapshot.View, st snapshot.Status, own gitcmd.Range) error {
	if err := requireNoOperation(ctx, v, st); err != nil {
		return err
	}
	if err := requireComplete(ctx, v, st, own); err != nil {
		return err
	}
	if p.conflicts == nil {
		return p.requireChange(ctx)
	}
	if p.landing.Request.PullRequest && p.work.HasPlainHistory() {
		return nil
	}
	return cmp.Or(p.requireCurrentTarget(ctx), refuse(api.LandConflict, p.conflicts, "The work conflicts with %s.", p.target.name))
}

// token returns a hash of the session's files, the target's name, and the change that would land.
func (p *proposal) token(ctx context.Context) (string, error) {
	tree, err := gitcmd.TreeOf(ctx, p.Git, p.files)
	if err != nil {
		return "", err
	}
	change, err := gitcmd.DigestChange(ctx, p.Git, gitcmd.Range{From: p.target.tip, To: p.merged})
	sum := sha256.Sum256(fmt.Appendln(nil, tree, p.landing.Request.Into, change))
	return hex.EncodeToString(sum[:]), err
}

// requireAsShown returns errNotReviewed if the work no longer starts where the diff that was last read started.
func (p *proposal) requireAsShown(ctx context.Context) error {
	shownStart, ok := diff.ShownStart(p.landing.Worktree, p.landing.Request.Tree)
	if !ok {
		return nil
	}
	now, err := p.work.Pending(ctx, p.Trees, p.files)
	if err != nil {
		return err
	}
	from, err := gitcmd.TreeOf(ctx, p.Git, now.From)
	if err == nil && from != shownStart {
		return errNotReviewed
	}
	return err
}
