package checkpoint

import (
	"context"
	"errors"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/diff"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/snapshot"
	"github.com/andon/andon/internal/git/internal/strutil"
	"github.com/andon/andon/internal/git/work"
)

// BranchRewind is the part of a rewind that is not about files. Files that lack commits which
// the branch has taken in from any other, or work that has landed, would look as if the session had reverted those.
// So the landings since the checkpoint stop counting, and in those two cases the branch goes back too.
// The rewind of the files has kept the commits that it leaves behind.
type BranchRewind struct {
	worktree  git.Worktree
	saved, to api.Saved
	undone    []string
	movesHead bool
	staged    []string        // the index entries that the move changes
	moved     map[string]bool // their paths
}

// PlanBranchRewind changes nothing. saved is the checkpoint of the files as they are now.
func PlanBranchRewind(ctx context.Context, w git.Worktree, saved, to api.Saved) (BranchRewind, error) {
	r := BranchRewind{worktree: w, saved: saved, to: to}
	if !w.Owned || saved.Head == "" || to.Head == "" {
		return BranchRewind{}, nil
	}
	err := diff.WithView(ctx, w, func(v *snapshot.View, st snapshot.Status) error { return r.plan(ctx, v.Git, st) })
	return r, err
}

func (r *BranchRewind) plan(ctx context.Context, runner gitcmd.Runner, st snapshot.Status) error {
	h, err := work.ReadHistory(ctx, r.worktree, runner)
	if err != nil {
		return err
	}
	defer h.Close()
	r.undone, err = h.UndoneAt(ctx, r.to.Commit)
	if err != nil {
		return err
	}
	r.movesHead, err = h.RewindMovesHead(ctx, r.saved.Head, r.to.Head, r.undone)
	if err != nil || !r.movesHead {
		return err
	}
	return r.planIndex(ctx, runner, st)
}

// planIndex leaves what is staged alone, apart from the paths that differ between the two heads.
func (r *BranchRewind) planIndex(ctx context.Context, runner gitcmd.Runner, st snapshot.Status) (err error) {
	r.moved = map[string]bool{}
	r.staged, err = gitcmd.IndexEntriesBetween(ctx, runner, r.saved.Head, r.to.Head, func(path, _ string) bool {
		r.moved[path] = true
		return true
	})
	for _, file := range st.Files {
		if r.moved[file.Path] && snapshot.HasStagedOnlyVersion(file) {
			return api.Conflict(api.CodeUnsavedWork, "the rewind would lose the staged version of %s, which differs from the file", strutil.ValidUTF8(file.Path)).
				WithHint("commit or unstage it, then rewind again")
		}
	}
	return err
}

// Apply follows the rewind of the files. If it fails, it has changed nothing.
func (r BranchRewind) Apply(ctx context.Context) error {
	w := r.worktree
	if !w.Owned {
		return nil
	}
	before, err := work.ReadLedger(w)
	if err != nil {
		return err
	}
	after := before
	after.Undone = r.undone
	changesLedger := !slices.Equal(before.Undone, after.Undone)
	if changesLedger {
		if err := work.WriteLedger(w, after); err != nil {
			return err
		}
	}
	if r.movesHead {
		err = r.moveHead(ctx)
	}
	if err != nil && changesLedger {
		err = errors.Join(err, work.WriteLedger(w, before))
	}
	if err == nil && (r.movesHead || changesLedger) {
		// A deleted folder is remade from the newest checkpoint, so that should have the branch as it is now.
		// The rewind itself is complete, whether or not this works.
		_, _ = Save(ctx, w)
	}
	return gitcmd.Explain(err, "move "+w.Branch+" back")
}

func (r BranchRewind) moveHead(ctx context.Context) error {
	w := r.worktree
	release, err := w.PauseSync(ctx)
	if err != nil {
		return err
	}
	defer release()
	top, s, err := w.RequireCheckout()
	if err != nil {
		return err
	}
	runner := gitcmd.InCheckout(top, s.GitDir).WithConfig(gitcmd.DurableConfig...)
	move := []string{"update-ref", "-m", "rewound by Andon"}
	if current, _ := runner.Text(ctx, "symbolic-ref", "--quiet", "HEAD"); current != w.BranchRef() { // It fails on no branch.
		move = append(move, "--no-deref") // Any other branch is not ours to move.
	}
	if err := runner.Run(ctx, slices.Concat(move, []string{"HEAD", r.to.Head, r.saved.Head})...); err != nil || len(r.staged) == 0 {
		return err
	}
	if err := r.moveIndex(ctx, top, s.GitDir); err != nil {
		return errors.Join(err, runner.Run(ctx, slices.Concat(move, []string{"HEAD", r.saved.Head, r.to.Head})...))
	}
	return nil
}

// moveIndex gives the moved paths the entries of the checkpoint's head. Where the checkpoint had
// an index-only change on top of those, it stages that again. Both happen in one write of the index.
func (r BranchRewind) moveIndex(ctx context.Context, top, gitDir string) error {
	runner := gitcmd.InCheckout(top, gitDir)
	uncommitted, err := indexDifferences(ctx, runner, "diff-tree", "-r", r.to.Head, r.to.Tree)
	if err != nil {
		return err
	}
	indexOnly, err := indexOnlyEntries(ctx, runner, top, uncommitted, r.moved)
	if err != nil {
		return err
	}
	return gitcmd.UpdateEntries(ctx, runner.WithConfig(gitcmd.DurableConfig...), slices.Concat(r.staged, indexOnly))
}
