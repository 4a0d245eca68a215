package work

import (
	"cmp"
	"context"
	"slices"

	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/strutil"
)

// Work is the one definition of a session's work: the changes that the session made,
// and that a target branch lacks. The diff, a landing and its preview, the forecast,
// forks, races and removal all get it from here.
//
// The work is the difference between start and the session's files. git's merge base
// can't serve as start, because it moves back when the base is rewritten, is older on
// another branch, and knows nothing of a squash. So start is built from:
//
//  1. the newest commits that the session inherited, whether or not any branch still has them;
//  2. less any of the session's own changes that came back in those, if the target lacks them;
//  3. plus the inherited commits that a rebase or an amend copied into the session's own;
//  4. plus what has landed of its work, from the session or from the origin of a fork.
type Work struct {
	Target string // the target's tip
	Start  string // a commit; in the usual case, the merge base

	Inherited []string // the commits of steps 1 and 3
	Own       []string // the session's commits that have not landed, newest first
	Landed    Marks    // those that the target has

	// Foreign says that the history has changes that the target lacks and that are not work.
	Foreign bool
	// Repeats says that the history has changes that have landed as other commits.
	Repeats bool

	targetChanges map[string]bool // the paths that differ between start and target; read on first use
}

// HasPlainHistory reports whether the commits that the target lacks hold just the work.
func (w *Work) HasPlainHistory() bool { return !w.Foreign && !w.Repeats }

// Against works out the work of files that were made on top of heads. There is
// more than one head only during a merge.
func (h *History) Against(ctx context.Context, target string, heads ...string) (Work, error) {
	landed, err := h.landingsOn(ctx, target)
	if err != nil {
		return Work{}, err
	}
	return h.AgainstWithMarks(ctx, landed, target, heads...)
}

// AgainstWithMarks is workOn for a given list of the landings that count.
func (h *History) AgainstWithMarks(ctx context.Context, landed Marks, target string, heads ...string) (Work, error) {
	w := Work{Target: target, Landed: landed}
	included := landed.Without(h.Ledger.Undone)
	merged, err := included.mergedWorks(ctx, h.Git, target, heads)
	if err != nil {
		return w, err
	}
	commits, err := h.classify(ctx, target, slices.Concat(heads, merged))
	if err != nil {
		return w, err
	}
	if len(commits.frontier) == 0 { // The agent has begun an unrelated history.
		commits.frontier = []string{cmp.Or(h.first, target)}
	}
	w.Inherited, w.Foreign = slices.Clone(commits.frontier), commits.foreign
	for _, copied := range commits.copies {
		w.Inherited = append(w.Inherited, copied.To)
	}
	w.Own, err = unlanded(ctx, h.Git, commits.own, target, landed)
	if err != nil {
		return w, err
	}

	start := startBuilder{History: h, target: target, frontier: commits.frontier}
	if err := start.addInherited(ctx, commits, landed); err != nil {
		return w, err
	}
	beforeLandings := start.commit
	carried, err := start.addOwnLanded(ctx, commits, included)
	if err != nil {
		return w, err
	}
	w.Start, w.Foreign = start.commit, w.Foreign || carried
	w.Repeats = w.Start != beforeLandings || len(merged) > 0 || len(w.Own) < len(commits.own)
	return w, nil
}

// unlanded drops the commits that a landing has taken.
func unlanded(ctx context.Context, runner gitcmd.Runner, own []string, target string, landed Marks) ([]string, error) {
	if len(own) == 0 || len(landed) == 0 {
		return own, nil
	}
	remaining, err := gitcmd.MissingFrom(ctx, runner, own, append(landed.works(), target))
	return slices.DeleteFunc(slices.Clone(own), func(commit string) bool { return !remaining[commit] }), err
}

// DiffStart returns the commit that a diff of the work starts from. It is start,
// plus any of the session's changes that the target has also got in some other way.
// changed has the paths that differ between start and tree.
func (w *Work) DiffStart(ctx context.Context, trees *TreeEditor, tree string, changed []string) (string, error) {
	if w.Start == w.Target || len(changed) == 0 {
		return w.Start, nil
	}
	if w.targetChanges == nil {
		paths, err := gitcmd.ChangedPaths(ctx, trees.Git, w.Start, w.Target)
		if err != nil {
			return "", err
		}
		w.targetChanges = strutil.Set(paths)
	}
	if !slices.ContainsFunc(changed, func(path string) bool { return w.targetChanges[path] }) {
		return w.Start, nil
	}
	return trees.withoutMissing(ctx, w.Start, w.Target, tree)
}

// Pending returns the two ends of the work's diff, for a caller that has no list of the changed paths.
func (w *Work) Pending(ctx context.Context, trees *TreeEditor, tree string) (gitcmd.Range, error) {
	changed, err := gitcmd.ChangedPaths(ctx, trees.Git, w.Start, tree)
	if err != nil {
		return gitcmd.Range{}, err
	}
	from, err := w.DiffStart(ctx, trees, tree, changed)
	return gitcmd.Range{From: from, To: tree}, err
}

// isEmpty reports whether the target lacks nothing of the work in a tree.
func (w *Work) isEmpty(ctx context.Context, trees *TreeEditor, tree string) (bool, error) {
	c, err := w.Pending(ctx, trees, tree)
	if err != nil {
		return false, err
	}
	return gitcmd.SameFiles(ctx, trees.Git, c.From, c.To)
}
