package git

import (
	"cmp"
	"context"
	"path/filepath"
)

// PlanFork chooses the folder and branch of a worktree that starts as this one
// was at a checkpoint: on the same commit, with the same work uncommitted, and
// with the same base to land on. It changes nothing but the fork's scratch folder.
func (w Worktree) PlanFork(ctx context.Context, checkpoint string, req Request) (Worktree, error) {
	if !exists(w.CommonDir) {
		return Worktree{}, w.repoMissing()
	}
	if err := requireCheckpoint(ctx, inRepo(w.CommonDir), checkpoint); err != nil {
		return Worktree{}, err
	}
	head, err := inRepo(w.CommonDir).resolve(ctx, checkpoint+"^")
	if err != nil {
		return Worktree{}, err
	}
	req.Dir, req.Base = w.Repo, head
	fork, err := Plan(ctx, req)
	if err != nil {
		return Worktree{}, err
	}
	fork.StartCommit, fork.StartFiles = fork.BaseCommit, checkpoint
	fork.Distrusted = w.isDistrusted()
	fork.Base, fork.BaseRef, fork.BaseCommit = w.Base, w.BaseRef, cmp.Or(w.BaseCommit, fork.BaseCommit)
	if !w.Owned && w.Branch != "" && w.Branch != "HEAD" {
		fork.Base, fork.BaseRef = w.Branch, "refs/heads/"+w.Branch
	}
	if !w.Owned {
		return fork, nil
	}
	return fork, explain(w.handDownHistory(ctx, checkpoint, fork), "read the history of "+w.Branch)
}

// handDownHistory makes the fork's work the same as this worktree's was at the checkpoint.
func (w Worktree) handDownHistory(ctx context.Context, checkpoint string, fork Worktree) error {
	h, err := w.readHistory(ctx, inRepo(w.CommonDir))
	if err != nil {
		return err
	}
	defer h.Close()
	h.ledger.Undone, err = h.undoneAt(ctx, checkpoint)
	if err != nil {
		return err
	}
	atFork, err := h.workOn(ctx, cmp.Or(h.target, fork.StartCommit), fork.StartCommit)
	if err != nil {
		return err
	}
	tree, err := treeOf(ctx, h.git, checkpoint)
	if err != nil {
		return err
	}
	return fork.writeLedger(ledger{
		Landings: h.marks.ids(), Undone: h.ledger.Undone, Targets: h.ledger.Targets,
		Shared: append(h.ledger.Shared, sharedWork{Start: atFork.start, Tree: tree}),
		Made:   h.made, BaseTips: h.baseTips, Marks: h.marks.each(func(l landed) string { return l.mark }),
	})
}

// adoptMarks gives a fork its own refs to its origin's marks, since the origin may be removed.
func (w Worktree) adoptMarks(ctx context.Context) error {
	l, err := w.readLedger()
	if err != nil || len(l.Marks) == 0 {
		return err
	}
	var updates []string
	for i, mark := range l.Marks {
		updates = append(updates, w.markUpdate(i+1, mark))
	}
	return inRepo(w.CommonDir).withConfig(durable...).withStdin(updates, "\n").run(ctx, "update-ref", "--stdin")
}

// ResolveBase gives the commit that a worktree would start from now.
func ResolveBase(ctx context.Context, req Request) (string, error) {
	planned, err := Plan(ctx, req)
	return planned.BaseCommit, err
}

// PinnedTo makes a planned worktree start from a commit that its base had earlier.
func (w Worktree) PinnedTo(ctx context.Context, commit string) (Worktree, error) {
	found, err := inRepo(w.CommonDir).resolve(ctx, commit+"^{commit}")
	if err == nil && found == "" {
		err = badBase(commit, w.Repo)
	}
	w.BaseCommit = commit
	return w, err
}

func (w Worktree) startCommit() string { return cmp.Or(w.StartCommit, w.BaseCommit) }

// layStartFiles gives a fork its origin's uncommitted work.
func (w Worktree) layStartFiles(ctx context.Context, gitDir string) error {
	if w.StartFiles == "" {
		return nil
	}
	if err := w.adoptMarks(ctx); err != nil {
		return err
	}
	v, err := newView(w.Path, gitDir, filepath.Join(w.Scratch, "fork"))
	if err != nil {
		return err
	}
	defer deleteTree(v.dir) //nolint:errcheck // It goes with the session.
	files, err := readCheckpoint(ctx, v.git, w.StartFiles)
	if err != nil {
		return err
	}
	return (&restoration{view: v}).restore(ctx, w.startCommit(), files)
}
