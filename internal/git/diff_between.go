package git

import (
	"context"
	"os"
	"slices"

	"github.com/andon/andon/api"
)

// Between is Diff for two checkpoints' commits. With no From it is the work
// as it was at To, and with no To it ends at the files as they are now.
func (w Worktree) Between(ctx context.Context, query api.DiffQuery) (diff api.Diff, err error) {
	if query.From != "" && exists(w.CommonDir) {
		if err := requireCheckpoint(ctx, inRepo(w.CommonDir), query.From); err != nil {
			return diff, err
		}
	}
	if query.To == "" {
		err = w.withView(ctx, func(v *view, st status) (err error) {
			err = v.writeTree(ctx, st)
			if err == nil {
				diff, err = w.diffAside(ctx, v.git, comparison{query.From, v.tree}, query.Path)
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
	err = requireCheckpoint(ctx, git, query.To)
	if err == nil {
		c.to, err = treeOf(ctx, git, query.To)
	}
	if err == nil && c.from != "" {
		diff, err = w.diffAside(ctx, git, c, query.Path)
	} else if err == nil {
		err = withPrivateObjects(ctx, git, func(git runner) (err error) {
			c.from, err = w.startAt(ctx, git, query.To)
			if err == nil {
				diff, err = w.diffAside(ctx, git, c, query.Path)
			}
			return err
		})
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
	return aside.diff(ctx, path)
}

// startAt returns where the work started when a checkpoint was made, or else the empty tree.
func (w Worktree) startAt(ctx context.Context, git runner, checkpoint string) (string, error) {
	first, err := w.firstCommit(ctx, git)
	switch {
	case err != nil:
		return "", err
	case first == "":
		return treeOf(ctx, git, "")
	case !w.Owned:
		return first, nil
	}
	head, err := git.resolve(ctx, checkpoint+"^")
	if err != nil {
		return "", err
	}
	h, err := w.readHistory(ctx, git)
	if err != nil {
		return "", err
	}
	defer h.Close()
	h.ledger.Undone, err = h.undoneAt(ctx, checkpoint)
	if err != nil {
		return "", err
	}
	tree, err := treeOf(ctx, git, checkpoint)
	if err != nil {
		return "", err
	}
	// What has landed since is on the base now, so the work is measured against the first commit.
	earlier := slices.DeleteFunc(h.marks.without(h.ledger.Undone), func(l landed) bool { return l.tree == tree })
	work, err := h.workAfter(ctx, earlier, first, head)
	return work.start, err
}
