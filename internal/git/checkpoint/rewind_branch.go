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

// BranchRewind is the part of a rewind that changes the branch and the work.Ledger, and not the files.
//
// Since the checkpoint, the session may have merged commits from another branch, or landed some of its work. The
// rewound files lack those changes, which would look as if the session had reverted them. So in both cases the branch
// moves back too, and the later landings are recorded as undone. The kept ref that Rewind adds holds the commits that
// the branch leaves behind.
type BranchRewind struct {
	worktree  git.Worktree
	saved, to api.Saved
	undone    []string // the ids of the landings that the rewound files do not build on
	rewound   []string // the commits that stay on the branch although the files no longer build on them
	movesHead bool
	staged    []string        // the index entries that the move changes
	moved     map[string]bool // their paths
}

// PlanBranchRewind works out the BranchRewind for going back to the target checkpoint. The argument saved is a
// checkpoint of the current files. It changes nothing.
func PlanBranchRewind(ctx context.Context, w git.Worktree, saved, target api.Saved) (BranchRewind, error) {
	r := BranchRewind{worktree: w, saved: saved, to: target}
	if !w.Owned || saved.Head == "" || target.Head == "" {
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
	if err != nil {
		return err
	}
	newHead := r.saved.Head
	if r.movesHead {
		newHead = r.to.Head
	}
	r.rewound, err = h.RewoundAt(ctx, r.to.Commit, newHead)
	if err != nil || !r.movesHead {
		return err
	}
	return r.planIndex(ctx, runner, st)
}

// planIndex finds the index entries to change: only the paths that differ between the two heads. It refuses if one
// of them has a version that exists only in the index.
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

// Apply makes the planned changes. Call it after Rewind. If it fails, it has changed nothing.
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
	after.Rewound = r.rewound
	changesLedger := !slices.Equal(before.Undone, after.Undone) || !slices.Equal(before.Rewound, after.Rewound)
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
		// A deleted folder is restored from the newest checkpoint, so that checkpoint should have the branch as it
		// is now. The rewind is complete even if this fails.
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
	if current, _ := runner.Text(ctx, "symbolic-ref", "--quiet", "HEAD"); current != w.BranchRef() { // The command fails on a detached HEAD.
		move = append(move, "--no-deref") // Andon must not move any other branch.
	}
	if err := runner.Run(ctx, slices.Concat(move, []string{"HEAD", r.to.Head, r.saved.Head})...); err != nil {
		return err
	}
	if len(r.staged) == 0 {
		return nil
	}
	if err := r.moveIndex(ctx, top, s.GitDir); err != nil {
		return errors.Join(err, runner.Run(ctx, slices.Concat(move, []string{"HEAD", r.saved.Head, r.to.Head})...))
	}
	return nil
}

// moveIndex sets the moved paths to their entries in the checkpoint's HEAD. Where the checkpoint had an index-only
// change on top of those, it stages that change again. Both happen in one write of the index.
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
