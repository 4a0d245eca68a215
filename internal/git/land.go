package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/andon/andon/api"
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
		refusal.Paths = listed(paths)
	}
	return refusal
}

// listed makes a list of paths fit to send: bounded, in UTF-8, and never nil.
func listed(paths []string) []string {
	names := make([]string, min(len(paths), maxStatusFiles))
	for i := range names {
		names[i] = asUTF8(paths[i])
	}
	return names
}

// Landing is one request to land a worktree's work. Its steps are Take, Merge,
// Move and Clear, and each may be repeated.
type Landing struct {
	Worktree
	Request api.LandRequested
}

func (l Landing) takenRef() string { return l.ownRefs("taken") + "/" + l.Request.ID }

func (l Landing) intoRef() string { return l.landingRef(l.Request.Into) }

func shortName(ref string) string {
	if name, isLocal := strings.CutPrefix(ref, "refs/heads/"); isLocal {
		return name
	}
	return strings.TrimPrefix(ref, "refs/remotes/")
}

// repo runs git where the user would, so that their attributes and relative remotes apply.
func (l Landing) repo() runner {
	if exists(l.Repo) && exists(l.GitDir) {
		return inCheckout(l.Repo, l.GitDir).withConfig(durable...)
	}
	return inRepo(l.CommonDir).withConfig(durable...)
}

// Take saves the work under a ref: HEAD, or a commit on it of what is not
// committed. It starts from a new view, so that no cache can hide any.
func (l Landing) Take(ctx context.Context) error {
	err := l.take(ctx)
	if err != nil && ctx.Err() == nil && exists(l.CommonDir) {
		// A try that a kill cut short may have saved it, and then it would land.
		err = cmp.Or(l.Clear(ctx), err)
	}
	return explain(err, "take the work in "+l.Path)
}

func (l Landing) take(ctx context.Context) error {
	release, err := l.HoldStill(ctx)
	if err != nil {
		return err
	}
	defer release()
	top, s, err := l.checkout()
	if err != nil {
		return err
	}
	if err := l.checkInto(ctx); err != nil {
		return err
	}
	v, err := newView(top, s.gitDir, filepath.Join(l.Scratch, "take"))
	if err != nil {
		return err
	}
	defer os.RemoveAll(v.dir)
	v.git = v.git.withConfig(durable...)
	st, err := v.status(ctx)
	if err != nil {
		return err
	}
	if err := requireSettled(ctx, v, st); err != nil {
		return err
	}
	if err := v.writeTree(ctx, st); err != nil {
		return err
	}
	if reviewed := cmp.Or(l.Request.Tree, v.tree); reviewed != v.tree {
		return refuse(api.LandChanged, nil, "The work has changed since it was reviewed. Look at the diff again.")
	}
	if err := l.requireFitToLand(ctx, v, st); err != nil {
		return err
	}
	taken := st.head
	committed, err := sameFiles(ctx, v.git, st.head, v.tree)
	if err == nil && !committed {
		taken, err = l.commitTaken(ctx, v.tree, st.head)
	}
	if err == nil {
		err = l.noteLanding(taken, !committed)
	}
	if err != nil {
		return err
	}
	return v.git.run(ctx, "update-ref", l.takenRef(), taken)
}

// requireFitToLand makes the checks that need the worktree, or that must come before any ref has the work.
func (l Landing) requireFitToLand(ctx context.Context, v *view, st status) error {
	h, err := l.readHistory(ctx, v.git, l.Request.Into)
	if err != nil {
		return err
	}
	defer h.Close()
	into, _ := l.target(ctx) // A clone may not have fetched the branch yet. If it is really missing, Merge says so.
	work, err := h.workOn(ctx, cmp.Or(into.tip, h.target, st.head), st.head)
	if err != nil {
		return err
	}
	change, err := work.pending(ctx, h.trees, v.tree)
	if err != nil {
		return err
	}
	if err := requireWhole(ctx, v, st, change); err != nil {
		return err
	}
	return l.requireSecretsAllowed(ctx, v.git, work, change)
}

func (l Landing) commitTaken(ctx context.Context, tree, head string) (string, error) {
	user, err := l.user(ctx)
	if err != nil {
		return "", err
	}
	if l.Request.Strategy == api.Squash && !l.Request.PullRequest {
		user.signs = false // This commit will not land, and a signature may cost a touch of the key.
	}
	message, err := l.titleMessage(ctx, user.git, head, tree)
	if err != nil {
		return "", err
	}
	return user.commit(ctx, tree, message, head)
}

func (l Landing) checkInto(ctx context.Context) error {
	err := l.repo().run(ctx, "check-ref-format", l.intoRef())
	if exitedWith(err, 1) || l.Request.Into == l.Branch {
		return api.Invalid(codeBadBase, "can't land into %q", l.Request.Into).WithHint("name a local branch other than the session's own")
	}
	return err
}

// Taken gives the commit that Take saved, or "" if there is none.
func (l Landing) Taken(ctx context.Context) (string, error) {
	work, err := l.repo().resolve(ctx, l.takenRef())
	return work, explain(err, "find the work in "+l.Repo)
}

// Clear deletes what the landing made along the way.
func (l Landing) Clear(ctx context.Context) error {
	if err := l.trial().Discard(ctx); err != nil {
		return err
	}
	return l.repo().run(ctx, "update-ref", "-d", l.takenRef())
}
