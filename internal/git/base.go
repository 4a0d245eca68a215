package git

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
)

// baseTips is where a branch is now, here and on the remotes.
type baseTips struct {
	followed string   // the ref that the worktree started from, or else its local namesake; empty if both are gone
	onto     string   // the commit that a landing on it would build on
	all      []string // the tip of every ref that counts as the branch
	refs     []string // and their names
	marks    landings // the session's, listed here to spare a process
}

// baseTips counts the base's remote-tracking branches as the base, because agents
// merge origin/main, and pull requests land there.
func (w Worktree) baseTips(ctx context.Context, git runner) (baseTips, error) {
	if w.Base == "" && !w.Owned {
		return baseTips{}, nil
	}
	return w.tipsOf(ctx, git, w.Base)
}

func (w Worktree) tipsOf(ctx context.Context, git runner, branch string) (tips baseTips, err error) {
	local, source := "refs/heads/"+branch, ""
	if branch == w.Base {
		source = w.BaseRef
	}
	args := []string{"for-each-ref", "--sort=version:refname", "--format=%(refname) " + markFormat, w.landedRefs()}
	if branch != "" {
		args = present(append(args, local, source, "refs/remotes/*/"+branch))
	}
	lines, err := git.lines(ctx, args...)
	commits := map[string]string{}
	for _, line := range lines {
		ref, description, _ := strings.Cut(line, " ")
		switch {
		case strings.HasPrefix(ref, w.landedRefs()):
			if mark, ok := parseMark(description); ok {
				tips.marks = append(tips.marks, mark)
			}
		case strings.HasPrefix(ref, local+"/") || strings.HasPrefix(ref, source+"/"): // a pattern also matches what is below it
		default:
			commits[ref], _, _ = strings.Cut(description, " ")
			tips.all, tips.refs = append(tips.all, commits[ref]), append(tips.refs, ref)
		}
	}
	tips.followed = cmp.Or(commits[source], commits[local])
	tips.onto = cmp.Or(commits[w.landingRef(branch)], commits[source])
	return tips, err
}

// landingRef is the ref that a landing on a branch moves. In a clone of ours, that is the remote's.
func (w Worktree) landingRef(branch string) string {
	if w.URL() != "" {
		return remoteBranches + branch
	}
	return "refs/heads/" + branch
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

// mergeBase is between commit and a merge of all the others, or "" if they are unrelated.
func mergeBase(ctx context.Context, git runner, commit string, others ...string) (string, error) {
	base, err := git.text(ctx, append([]string{"merge-base", commit}, others...)...)
	if exitedWith(err, 1) {
		return "", nil
	}
	return base, err
}
