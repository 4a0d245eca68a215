package git

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// baseTips is where the base is now.
type baseTips struct {
	followed string   // the branch that the worktree started from, or else its local namesake; empty if both are gone
	all      []string // every branch that counts as the base
	marks    []string // of the session's landings, listed here to spare a process
}

// baseTips counts the base's remote-tracking branches as the base, because agents
// merge origin/main, and pull requests land there.
func (w Worktree) baseTips(ctx context.Context, git runner) (tips baseTips, err error) {
	if w.Base == "" && !w.Owned {
		return tips, nil
	}
	local, args := "refs/heads/"+w.Base, []string{"for-each-ref", "--format=%(objectname) %(refname)", w.landedRefs()}
	if w.Base != "" {
		args = present(append(args, local, w.BaseRef, "refs/remotes/*/"+w.Base))
	}
	refs, err := git.lines(ctx, args...)
	commits := map[string]string{}
	for _, line := range refs {
		commit, ref, _ := strings.Cut(line, " ")
		if strings.HasPrefix(ref, w.landedRefs()) {
			tips.marks = append(tips.marks, commit)
			continue
		}
		if strings.HasPrefix(ref, local+"/") || strings.HasPrefix(ref, w.BaseRef+"/") {
			continue // a pattern also matches what is below it
		}
		commits[ref] = commit
		tips.all = append(tips.all, commit)
	}
	tips.followed = cmp.Or(commits[w.BaseRef], commits[local])
	return tips, err
}

// firstCommit gives BaseCommit, or "" if history was rewritten and git has dropped it.
func (w Worktree) firstCommit(ctx context.Context, git runner) (string, error) {
	if w.BaseCommit == "" {
		return "", nil
	}
	return git.resolve(ctx, w.BaseCommit+"^{commit}")
}

// countCommits counts what tip has that none of the others do.
func countCommits(ctx context.Context, git runner, tip string, others ...string) (int, error) {
	if tip == "" {
		return 0, nil
	}
	count, err := git.text(ctx, slices.Concat([]string{"rev-list", "--count", tip, "--not"}, present(others), []string{"--"})...)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(count)
}

// present drops the empty names, which stand for no commit.
func present(commits []string) []string {
	return slices.DeleteFunc(slices.Clone(commits), func(commit string) bool { return commit == "" })
}

// position is where HEAD stands against the base.
type position struct {
	of            string // the commits that it was worked out from
	mergeBase     string // where the diff starts, with what has landed; empty if the session began before the first commit
	ahead, behind int
}

func (p *position) update(ctx context.Context, w Worktree, v *view, head string) error {
	tips, err := w.baseTips(ctx, v.git)
	if err != nil {
		return err
	}
	merging, _, _ := strings.Cut(readLine(filepath.Join(v.gitDir, "MERGE_HEAD")), "\n")
	next := position{of: fmt.Sprint(head, merging, tips), mergeBase: w.BaseCommit}
	if next.of == p.of {
		return nil
	}
	first, err := w.firstCommit(ctx, v.git)
	if err != nil {
		return err
	}
	if first != w.BaseCommit {
		next.mergeBase = head
	}
	var past landings
	if len(tips.marks) > 0 {
		if past, err = w.landings(ctx, v.git); err != nil {
			return err
		}
	}
	// With the first commit in, a base that is rewound or deleted adds nothing to the session's work.
	base := present(slices.Concat(tips.all, past.tips(), []string{first}))
	if next.ahead, err = countCommits(ctx, v.git, head, slices.Concat(base, past.works())...); err != nil {
		return err
	}
	if w.Owned && head != "" && len(base) > 0 {
		if next.behind, err = countCommits(ctx, v.git, tips.followed, head); err != nil {
			return err
		}
		fork, err := forkPoint(ctx, v.git, head, merging, base)
		if err != nil {
			return err
		}
		if next.mergeBase, err = past.start(ctx, v.git, cmp.Or(fork, next.mergeBase)); err != nil {
			return err
		}
	}
	*p = next
	return nil
}

// forkPoint is the newest commit of the base that the files include. During a
// merge of the base they include more of it than HEAD does.
func forkPoint(ctx context.Context, git runner, head, merging string, tips []string) (string, error) {
	fork, err := mergeBase(ctx, git, head, tips...)
	if err != nil || fork == "" || merging == "" {
		return fork, err
	}
	incoming, err := mergeBase(ctx, git, merging, tips...)
	if err != nil || incoming == "" {
		return fork, err
	}
	if lacking, err := countCommits(ctx, git, fork, incoming); err != nil || lacking > 0 {
		return fork, err
	}
	return incoming, nil
}

// mergeBase is between commit and a merge of all the others, or "" if they are unrelated.
func mergeBase(ctx context.Context, git runner, commit string, others ...string) (string, error) {
	base, err := git.text(ctx, append([]string{"merge-base", commit}, others...)...)
	if exitedWith(err, 1) {
		return "", nil
	}
	return base, err
}
