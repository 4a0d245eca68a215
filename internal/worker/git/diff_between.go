package git

import (
	"cmp"
	"context"
	"os"

	"github.com/andon/andon/api"
)

// Between is Diff for two checkpoints' commits. With no From it starts at the
// merge base that To had, and with no To it ends at the files as they are now.
func (w Worktree) Between(ctx context.Context, query api.DiffQuery) (diff api.Diff, err error) {
	if query.To == "" {
		err = w.watch(ctx, func(watcher *watcher, st status) (err error) {
			if err = watcher.writeTree(ctx, st); err == nil {
				diff, err = w.diffAside(ctx, watcher.git, comparison{query.From, watcher.tree}, query.Path)
			}
			return err
		})
		return diff, err
	}
	git := inRepo(w.CommonDir) // Checkpoints outlast the folder.
	if top, s, err := w.checkout(); err == nil {
		git = inCheckout(top, s.gitDir)
	} else if !exists(w.CommonDir) {
		return diff, err
	}
	c := comparison{from: query.From}
	if err = requireCheckpoint(ctx, git, query.To); err == nil {
		c.to, err = treeOf(ctx, git, query.To)
	}
	if err == nil && c.from == "" {
		c.from, err = w.baseAt(ctx, git, query.To)
	}
	if err == nil {
		diff, err = w.diffAside(ctx, git, c, query.Path)
	}
	return diff, explain(err, "compare the checkpoints")
}

// diffAside leaves the watcher's listing, which is of all the work, alone.
func (w Worktree) diffAside(ctx context.Context, git runner, c comparison, path string) (api.Diff, error) {
	if err := os.MkdirAll(w.Scratch, 0o700); err != nil {
		return api.Diff{}, err
	}
	dir, err := os.MkdirTemp(w.Scratch, "between")
	if err != nil {
		return api.Diff{}, err
	}
	defer os.RemoveAll(dir)
	aside := &watcher{view: &view{git: git, dir: dir}}
	if err := aside.list(ctx, c); err != nil {
		return api.Diff{}, err
	}
	return aside.diff(ctx, c.from, path)
}

// baseAt gives the newest commit of the base that a checkpoint has, or else the empty tree.
func (w Worktree) baseAt(ctx context.Context, git runner, checkpoint string) (string, error) {
	first, err := w.firstCommit(ctx, git)
	switch {
	case err != nil:
		return "", err
	case first == "":
		return treeOf(ctx, git, "")
	case !w.Owned:
		return first, nil
	}
	// Once the session's own commits have landed, the base has them too.
	marks, err := w.marks(ctx, git)
	if err != nil {
		return "", err
	}
	tips, err := w.baseTips(ctx, git)
	if err != nil {
		return "", err
	}
	for _, mark := range marks {
		if before, err := contains(ctx, git, checkpoint+"^", mark.work); err != nil {
			return "", err
		} else if before {
			tips.all = present([]string{mark.fork})
			break
		}
	}
	base, err := mergeBase(ctx, git, checkpoint, append(tips.all, first)...)
	return cmp.Or(base, first), err
}
