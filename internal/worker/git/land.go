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
	named := make([]string, min(len(paths), maxStatusFiles))
	for i := range named {
		named[i] = asUTF8(paths[i])
	}
	return &Refusal{Reason: reason, Cause: fmt.Sprintf(format, args...), Paths: named}
}

// Landing is one request to land a worktree's work. Its steps are Take, Merge,
// Move and Clear, and each may be repeated.
type Landing struct {
	Worktree
	Request api.LandRequested
}

func (l Landing) takenRef() string { return l.ownRefs("taken") + "/" + l.Request.ID }

func (l Landing) intoRef() string {
	if l.URL() != "" {
		return remoteBranches + l.Request.Into
	}
	return "refs/heads/" + l.Request.Into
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
	var unmerged []string
	for _, file := range st.files {
		if file.Index == "?" && strings.HasSuffix(file.Path, "/") {
			return refuse(api.LandError, []string{file.Path}, "The files of a nested repository can't land. Remove its .git, or ignore it.")
		}
		if isUnmerged(file) {
			unmerged = append(unmerged, file.Path)
		}
	}
	if operation := operationIn(ctx, s.gitDir); operation != "" {
		return refuse(api.LandConflict, unmerged, "The worktree has a half-done %s. Finish or abort it first.", operation)
	}
	if len(unmerged) > 0 {
		return refuse(api.LandConflict, unmerged, "The worktree has unresolved conflicts. Resolve them, and mark that with `git add`.")
	}
	if err := v.writeTree(ctx, st); err != nil {
		return err
	}
	if reviewed := cmp.Or(l.Request.Tree, v.tree); reviewed != v.tree {
		return refuse(api.LandChanged, nil, "The work has changed since it was reviewed. Look at the diff again.")
	}
	if len(v.unread) > 0 {
		return refuse(api.LandError, v.unread, "Some files can't be read, or are being written, so the work would not be whole.")
	}
	work := st.head
	committed, err := sameFiles(ctx, v.git, st.head, v.tree)
	if err == nil && !committed {
		work, err = l.commitTaken(ctx, v.tree, st.head)
	}
	if err != nil {
		return err
	}
	return v.git.run(ctx, "update-ref", l.takenRef(), work)
}

func (l Landing) commitTaken(ctx context.Context, tree, head string) (string, error) {
	user, err := l.user(ctx)
	if err != nil {
		return "", err
	}
	if l.Request.Strategy == api.Squash && !l.Request.PullRequest {
		user.signs = false // This commit will not land, and a signature may cost a touch of the key.
	}
	return user.commit(ctx, tree, l.Request.Message, head)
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
