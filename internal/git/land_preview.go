package git

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/andon/andon/api"
)

// Preview works out what the landing would do now. It adds nothing to the repository.
func (l Landing) Preview(ctx context.Context) (preview api.LandingPreview, err error) {
	if err := l.checkInto(ctx); err != nil {
		return preview, explain(err, "preview the landing")
	}
	err = l.withView(ctx, func(v *view, st status) (err error) {
		preview, err = l.preview(ctx, v, st)
		return err
	})
	return preview, err
}

func (l Landing) preview(ctx context.Context, v *view, st status) (preview api.LandingPreview, err error) {
	if err := v.writeTree(ctx, st); err != nil {
		return preview, err
	}
	git := l.repo().withEnv("GIT_OBJECT_DIRECTORY=" + v.file("objects")).withConfig("core.fsync=none")
	p, err := l.propose(ctx, git, st.head, v.tree)
	if err != nil {
		return preview, err
	}
	defer p.Close()

	own, err := p.work.pending(ctx, p.trees, v.tree)
	if err != nil {
		return preview, err
	}
	shown := comparison{p.target.tip, p.merged}
	if p.conflicts != nil {
		shown = own
	}
	preview.Diff, err = l.diffAside(ctx, v.git, shown, "")
	if err != nil {
		return preview, err
	}
	preview.Base, preview.Tree, preview.Into = p.target.tip, v.tree, l.Request.Into
	preview.Conflicts = listed(p.conflicts)
	preview.Message, err = p.message(ctx)
	if err != nil {
		return preview, err
	}
	secrets, err := l.newSecrets(ctx, git, p.work, own)
	if err != nil {
		return preview, err
	}
	preview.Secrets = listed(secrets)

	err = p.findObstacle(ctx, v, st, own)
	if refusal, refused := errors.AsType[*Refusal](err); refused {
		preview.Refusal = &api.LandFailed{Reason: refusal.Reason, Output: refusal.Cause, Paths: refusal.Paths}
		return preview, nil
	}
	if err == nil && p.conflicts == nil {
		preview.Token, err = p.token(ctx)
	}
	return preview, err
}

// findObstacle returns the refusal that a landing would meet, whatever its request said.
func (p *proposal) findObstacle(ctx context.Context, v *view, st status, own comparison) error {
	if err := requireSettled(ctx, v, st); err != nil {
		return err
	}
	if err := requireWhole(ctx, v, st, own); err != nil {
		return err
	}
	if p.conflicts == nil {
		return p.requireChange(ctx)
	}
	if p.landing.Request.PullRequest && p.work.hasPlainHistory() {
		return nil
	}
	return cmp.Or(p.requireCurrentTarget(ctx), refuse(api.LandConflict, p.conflicts, "The work conflicts with %s.", p.target.name))
}

// token identifies the session's files, the branch, and the change that the one would make to the other.
func (p *proposal) token(ctx context.Context) (string, error) {
	tree, err := treeOf(ctx, p.git, p.files)
	if err != nil {
		return "", err
	}
	change, err := digestChange(ctx, p.git, comparison{p.target.tip, p.merged})
	sum := sha256.Sum256(fmt.Appendln(nil, tree, p.landing.Request.Into, change))
	return hex.EncodeToString(sum[:]), err
}

func (w Worktree) shownFile() string { return filepath.Join(w.Scratch, "shown") }

// noteShown remembers the start of the diff that was last read. A landing that names
// only the diff's tree can then tell if a change of the base has changed the work.
func (w Worktree) noteShown(ctx context.Context, git runner, c comparison) {
	if strings.HasPrefix(readLine(w.shownFile()), c.to+" "+c.from) {
		return
	}
	from, err := treeOf(ctx, git, c.from)
	if err != nil || os.WriteFile(w.shownFile(), fmt.Appendln(nil, c.to, c.from, from), 0o600) != nil {
		_ = os.Remove(w.shownFile()) // An outdated note would refuse a good landing.
	}
}

func (p *proposal) requireAsShown(ctx context.Context) error {
	shownStart, ok := p.landing.shownStart(p.landing.Request.Tree)
	if !ok {
		return nil
	}
	now, err := p.work.pending(ctx, p.trees, p.files)
	if err != nil {
		return err
	}
	from, err := treeOf(ctx, p.git, now.from)
	if err == nil && from != shownStart {
		return errNotReviewed
	}
	return err
}

// shownStart returns the tree at which the diff that was last read started, if that diff ended at the given tree.
func (w Worktree) shownStart(tree string) (start string, ok bool) {
	shown := strings.Fields(readLine(w.shownFile()))
	if len(shown) != 3 || shown[0] != tree {
		return "", false
	}
	return shown[2], true
}
