package git

import (
	"context"
	"errors"
	"slices"

	"github.com/andon/andon/api"
)

// WorkRewind is the part of a rewind that is not about files. Files that lack commits which
// the branch has taken in from any other, or work that has landed, would look as if the session had reverted those.
// So the landings since the checkpoint stop counting, and in those two cases the branch goes back too.
// The rewind of the files has kept the commits that it leaves behind.
type WorkRewind struct {
	worktree  Worktree
	saved, to api.Saved
	undone    []string
	movesHead bool
	staged    []string        // the index entries that the move changes
	moved     map[string]bool // their paths
}

// PlanWorkRewind changes nothing. saved is the checkpoint of the files as they are now.
func (w Worktree) PlanWorkRewind(ctx context.Context, saved, to api.Saved) (WorkRewind, error) {
	r := WorkRewind{worktree: w, saved: saved, to: to}
	if !w.Owned || saved.Head == "" || to.Head == "" {
		return WorkRewind{}, nil
	}
	err := w.withView(ctx, func(v *view, st status) error { return r.plan(ctx, v.git, st) })
	return r, err
}

func (r *WorkRewind) plan(ctx context.Context, git runner, st status) error {
	h, err := r.worktree.readHistory(ctx, git)
	if err != nil {
		return err
	}
	defer h.Close()
	r.undone, err = h.undoneAt(ctx, r.to.Commit)
	if err != nil {
		return err
	}
	r.movesHead, err = h.rewindMovesHead(ctx, r.saved.Head, r.to.Head, r.undone)
	if err != nil || !r.movesHead {
		return err
	}
	return r.planIndex(ctx, git, st)
}

// rewindMovesHead reports whether a rewind must also move the branch back from head to earlierHead.
// That is so if the two differ in anything but the session's own unlanded commits.
// undone has the landings that the rewind goes back past.
func (h *history) rewindMovesHead(ctx context.Context, head, earlierHead string, undone []string) (bool, error) {
	if head == earlierHead || h.target == "" {
		return false, nil
	}
	now, err := h.classify(ctx, h.target, []string{head})
	if err != nil {
		return false, err
	}
	then, err := h.classify(ctx, h.target, []string{earlierHead})
	if err != nil {
		return false, err
	}
	sameInherited := slices.Equal(now.frontier, then.frontier) && slices.Equal(now.copies, then.copies)
	sameLandings := slices.Equal(h.marks.without(h.ledger.Undone).ids(), h.marks.without(undone).ids())
	if !sameInherited || !sameLandings {
		return true, nil
	}
	return h.hasOthersCommits(ctx, head+"..."+earlierHead)
}

// hasOthersCommits reports whether a range has a merge, or a commit that was not made in the session.
func (h *history) hasOthersCommits(ctx context.Context, revisions string) (bool, error) {
	commits, err := listCommits(ctx, h.git, []string{revisions})
	return slices.ContainsFunc(commits, func(commit logEntry) bool {
		_, madeHere := h.made[commit.id]
		// Where a sandbox's commits were made is not known, so there only a merge tells.
		return len(commit.parents) > 1 || !madeHere && len(h.imported) == 0
	}), err
}

// planIndex leaves what is staged alone, apart from the paths that differ between the two heads.
func (r *WorkRewind) planIndex(ctx context.Context, git runner, st status) (err error) {
	r.moved = map[string]bool{}
	r.staged, err = indexEntriesBetween(ctx, git, r.saved.Head, r.to.Head, func(path, _ string) bool {
		r.moved[path] = true
		return true
	})
	for _, file := range st.files {
		if r.moved[file.Path] && isStagedApart(file) {
			return api.Conflict(api.CodeUnsavedWork, "the rewind would lose the staged version of %s, which differs from the file", asUTF8(file.Path)).
				WithHint("commit or unstage it, then rewind again")
		}
	}
	return err
}

// Apply follows the rewind of the files. If it fails, it has changed nothing.
func (r WorkRewind) Apply(ctx context.Context) error {
	w := r.worktree
	if !w.Owned {
		return nil
	}
	before, err := w.readLedger()
	if err != nil {
		return err
	}
	after := before
	after.Undone = r.undone
	changesLedger := !slices.Equal(before.Undone, after.Undone)
	if changesLedger {
		if err := w.writeLedger(after); err != nil {
			return err
		}
	}
	if r.movesHead {
		err = r.moveHead(ctx)
	}
	if err != nil && changesLedger {
		err = errors.Join(err, w.writeLedger(before))
	}
	if err == nil && (r.movesHead || changesLedger) {
		// A deleted folder is remade from the newest checkpoint, so that should have the branch as it is now.
		// The rewind itself is complete, whether or not this works.
		_, _ = w.Save(ctx)
	}
	return explain(err, "move "+w.Branch+" back")
}

func (r WorkRewind) moveHead(ctx context.Context) error {
	w := r.worktree
	release, err := w.HoldStill(ctx)
	if err != nil {
		return err
	}
	defer release()
	top, s, err := w.checkout()
	if err != nil {
		return err
	}
	git := inCheckout(top, s.gitDir).withConfig(durable...)
	move := []string{"update-ref", "-m", "rewound by Andon"}
	if current, _ := git.text(ctx, "symbolic-ref", "--quiet", "HEAD"); current != w.branchRef() { // It fails on no branch.
		move = append(move, "--no-deref") // Any other branch is not ours to move.
	}
	if err := git.run(ctx, slices.Concat(move, []string{"HEAD", r.to.Head, r.saved.Head})...); err != nil || len(r.staged) == 0 {
		return err
	}
	if err := r.moveIndex(ctx, top, s.gitDir); err != nil {
		return errors.Join(err, git.run(ctx, slices.Concat(move, []string{"HEAD", r.saved.Head, r.to.Head})...))
	}
	return nil
}

// moveIndex gives the moved paths the entries of the checkpoint's head. Where the checkpoint had
// an index-only change on top of those, it stages that again. Both happen in one write of the index.
func (r WorkRewind) moveIndex(ctx context.Context, top, gitDir string) error {
	git := inCheckout(top, gitDir)
	uncommitted, err := indexDifferences(ctx, git, "diff-tree", "-r", r.to.Head, r.to.Tree)
	if err != nil {
		return err
	}
	indexOnly, err := indexOnlyEntries(ctx, git, top, uncommitted, r.moved)
	if err != nil {
		return err
	}
	return updateEntries(ctx, git.withConfig(durable...), slices.Concat(r.staged, indexOnly))
}
