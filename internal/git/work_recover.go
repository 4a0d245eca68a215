package git

import (
	"context"
	"slices"
)

// recoverLandings prepares a remade worktree for the files of a checkpoint, or of none if that
// is empty. Files that lacked what has landed would look as if the session had reverted it.
func (w Worktree) recoverLandings(ctx context.Context, checkpoint string) error {
	top, s, err := w.checkout()
	if err != nil {
		return err
	}
	git := inCheckout(top, s.gitDir)
	h, err := w.readHistory(ctx, git)
	if err != nil || len(h.marks) == 0 {
		return err
	}
	defer h.Close()
	if checkpoint != "" {
		if err := requireCheckpoint(ctx, git, checkpoint); err != nil {
			return err
		}
		if err := h.undoLandingsAfter(ctx, checkpoint); err != nil {
			return err
		}
	}
	included := h.marks.without(h.ledger.Undone)
	if len(included) == 0 {
		return nil
	}
	// What landed without being committed may be in no checkpoint, as when a file is too large for one.
	work := included[len(included)-1].work
	commits, err := git.lines(ctx, "rev-parse", "HEAD", work+"^@")
	if err != nil || len(commits) != 2 || commits[0] != commits[1] {
		return err
	}
	return git.run(ctx, "restore", "--worktree", "--source="+work, "--", ".")
}

func (h *history) undoLandingsAfter(ctx context.Context, checkpoint string) error {
	undone, err := h.undoneAt(ctx, checkpoint)
	if err != nil || slices.Equal(undone, h.ledger.Undone) {
		return err
	}
	h.ledger.Undone = undone
	return h.worktree.writeLedger(h.ledger)
}
