// Package work decides which changes are a session's own work. The diff, landings and their previews, the forecast,
// forks, races and removal all use this one definition. It runs in the worker.
//
// Start with [Work]. [ReadHistory] collects the evidence, and [History.Against] computes the work for a target
// branch. A commit is called inherited if the session got it from the base, and own if the session made it. The
// frontier is the newest commits of the session's history that are inherited or on the target.
package work

import (
	"cmp"
	"context"
	"slices"

	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/strutil"
)

// Work describes the changes that a session made and that a target branch lacks.
//
// The work is the difference between Start and the session's files. Git's merge base can't serve as Start: it moves
// back when the base is rewritten, it is older on another branch, and it knows nothing about a squash. So Start is
// built in four steps:
//
//  1. Take the newest commits that the session inherited, whether or not any branch still has them. Commits
//     that a rewind took out of its files do not count.
//  2. Remove the session's own changes that came back in those commits, if the target lacks them.
//  3. Add the inherited commits that a rebase or an amend copied into the session's own history.
//  4. Add the work that has landed, from the session or from the origin of a fork.
type Work struct {
	Target string // the target's tip
	Start  string // a commit; in the usual case, the merge base

	Inherited []string // the commits of steps 1 and 3
	Own       []string // the session's commits that have not landed, newest first
	Landed    Marks    // the landings that the target has

	// Foreign means that the session's history has changes which are not work, so git's own merge would be wrong.
	Foreign bool
	// Repeats means that the session's history has changes which have landed as other commits.
	Repeats bool

	targetChanges map[string]bool // the paths that differ between Start and Target; read on first use
}

// HasPlainHistory reports whether the commits that the target lacks hold exactly the work.
func (w *Work) HasPlainHistory() bool { return !w.Foreign && !w.Repeats }

// Against returns the work that target lacks, for files that were made on top of heads. There is more than one head
// only during a merge.
func (h *History) Against(ctx context.Context, target string, heads ...string) (Work, error) {
	landed, err := h.landingsOn(ctx, target)
	if err != nil {
		return Work{}, err
	}
	return h.AgainstWithMarks(ctx, landed, target, heads...)
}

// AgainstWithMarks is like Against, but the caller says which landings count.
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
	w.Inherited = slices.Clone(commits.frontier)
	w.Foreign = commits.foreign
	for _, copied := range commits.copies {
		w.Inherited = append(w.Inherited, copied.To)
	}
	w.Own, err = unlanded(ctx, h.Git, commits.own, target, landed)
	if err != nil {
		return w, err
	}

	start := startBuilder{History: h, target: target}
	start.frontier, err = h.beforeRewound(ctx, commits.frontier, included)
	if err != nil {
		return w, err
	}
	if err := start.addInherited(ctx, commits, landed); err != nil {
		return w, err
	}
	beforeLandings := start.commit
	retained, err := start.addOwnLanded(ctx, commits, included)
	if err != nil {
		return w, err
	}
	w.Start = start.commit
	w.Foreign = w.Foreign || retained || !slices.Equal(start.frontier, commits.frontier)
	w.Repeats = w.Start != beforeLandings || len(merged) > 0 || len(w.Own) < len(commits.own)
	return w, nil
}

// unlanded returns the own commits that no landing has taken.
func unlanded(ctx context.Context, runner gitcmd.Runner, own []string, target string, landed Marks) ([]string, error) {
	if len(own) == 0 || len(landed) == 0 {
		return own, nil
	}
	remaining, err := gitcmd.MissingFrom(ctx, runner, own, append(landed.works(), target))
	return slices.DeleteFunc(slices.Clone(own), func(commit string) bool { return !remaining[commit] }), err
}

// DiffStart returns the commit that a diff of the work starts from. That is Start, plus any of the session's changes
// that the target has received in some other way. changed has the paths that differ between Start and tree.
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

// Pending returns the two ends of the work's diff. It is like DiffStart, but finds the changed paths itself.
func (w *Work) Pending(ctx context.Context, trees *TreeEditor, tree string) (gitcmd.Range, error) {
	changed, err := gitcmd.ChangedPaths(ctx, trees.Git, w.Start, tree)
	if err != nil {
		return gitcmd.Range{}, err
	}
	from, err := w.DiffStart(ctx, trees, tree, changed)
	return gitcmd.Range{From: from, To: tree}, err
}

// isEmpty reports whether the target already has all the work in a tree.
func (w *Work) isEmpty(ctx context.Context, trees *TreeEditor, tree string) (bool, error) {
	c, err := w.Pending(ctx, trees, tree)
	if err != nil {
		return false, err
	}
	return gitcmd.SameFiles(ctx, trees.Git, c.From, c.To)
}
