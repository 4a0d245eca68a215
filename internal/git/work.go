package git

import (
	"cmp"
	"context"
	"slices"
)

// work is the one definition of a session's work: the changes that the session made,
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
type work struct {
	target string // the target's tip
	start  string // a commit; in the usual case, the merge base

	inherited []string // the commits of steps 1 and 3
	own       []string // the session's commits that have not landed, newest first
	landed    landings // those that the target has

	// foreign says that the history has changes that the target lacks and that are not work.
	foreign bool
	// repeats says that the history has changes that have landed as other commits.
	repeats bool

	targetChanges map[string]bool // the paths that differ between start and target; read on first use
}

// hasPlainHistory reports whether the commits that the target lacks hold just the work.
func (w *work) hasPlainHistory() bool { return !w.foreign && !w.repeats }

// workOn works out the work of files that were made on top of heads. There is
// more than one head only during a merge.
func (h *history) workOn(ctx context.Context, target string, heads ...string) (work, error) {
	landed, err := h.landingsOn(ctx, target)
	if err != nil {
		return work{}, err
	}
	return h.workAfter(ctx, landed, target, heads...)
}

// workAfter is workOn for a given list of the landings that count.
func (h *history) workAfter(ctx context.Context, landed landings, target string, heads ...string) (work, error) {
	w := work{target: target, landed: landed}
	included := landed.without(h.ledger.Undone)
	merged, err := included.mergedWorks(ctx, h.git, target, heads)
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
	w.inherited, w.foreign = slices.Clone(commits.frontier), commits.foreign
	for _, copied := range commits.copies {
		w.inherited = append(w.inherited, copied.to)
	}
	w.own, err = unlanded(ctx, h.git, commits.own, target, landed)
	if err != nil {
		return w, err
	}

	start := startBuilder{history: h, target: target, frontier: commits.frontier}
	if err := start.addInherited(ctx, commits, landed); err != nil {
		return w, err
	}
	beforeLandings := start.commit
	carried, err := start.addOwnLanded(ctx, commits, included)
	if err != nil {
		return w, err
	}
	w.start, w.foreign = start.commit, w.foreign || carried
	w.repeats = w.start != beforeLandings || len(merged) > 0 || len(w.own) < len(commits.own)
	return w, nil
}

// unlanded drops the commits that a landing has taken.
func unlanded(ctx context.Context, git runner, own []string, target string, landed landings) ([]string, error) {
	if len(own) == 0 || len(landed) == 0 {
		return own, nil
	}
	remaining, err := missingFrom(ctx, git, own, append(landed.works(), target))
	return slices.DeleteFunc(slices.Clone(own), func(commit string) bool { return !remaining[commit] }), err
}

// diffStart returns the commit that a diff of the work starts from. It is start,
// plus any of the session's changes that the target has also got in some other way.
// changed has the paths that differ between start and tree.
func (w *work) diffStart(ctx context.Context, trees *treeEditor, tree string, changed []string) (string, error) {
	if w.start == w.target || len(changed) == 0 {
		return w.start, nil
	}
	if w.targetChanges == nil {
		paths, err := changedPaths(ctx, trees.git, w.start, w.target)
		if err != nil {
			return "", err
		}
		w.targetChanges = setOf(paths)
	}
	if !slices.ContainsFunc(changed, func(path string) bool { return w.targetChanges[path] }) {
		return w.start, nil
	}
	return trees.withoutMissing(ctx, w.start, w.target, tree)
}

// pending returns the two ends of the work's diff, for a caller that has no list of the changed paths.
func (w *work) pending(ctx context.Context, trees *treeEditor, tree string) (comparison, error) {
	changed, err := changedPaths(ctx, trees.git, w.start, tree)
	if err != nil {
		return comparison{}, err
	}
	from, err := w.diffStart(ctx, trees, tree, changed)
	return comparison{from, tree}, err
}

// changedPaths lists both names of a renamed file.
func changedPaths(ctx context.Context, git runner, from, to string) ([]string, error) {
	return git.records(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", from, to, "--")
}

// missingFrom returns the set of commits in the history of these that none of the tips has.
func missingFrom(ctx context.Context, git runner, commits, tips []string) (map[string]bool, error) {
	missing, err := git.withStdin(revisionRange(commits, tips), "\n").lines(ctx, "rev-list", "--stdin")
	return setOf(missing), err
}

// revisionRange is the input for rev-list that selects what the commits have and the tips lack.
func revisionRange(commits, tips []string) []string {
	revisions := present(commits)
	for _, tip := range present(tips) {
		revisions = append(revisions, "^"+tip)
	}
	return revisions
}
