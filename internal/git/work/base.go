package work

import (
	"cmp"
	"context"
	"strings"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/strutil"
)

// Tips says where a branch is now, locally and on the remotes.
type Tips struct {
	Commits []string // the tip of every ref that counts as the branch
	Refs    []string // the names of those refs, in the same order

	followed string // the tip of the ref that the worktree started from, or else of the local branch; empty if both are gone
	onto     string // the commit that a landing on the branch would build on
	marks    Marks  // the session's landing marks, which the same git command lists
}

// readBaseTips returns the tips of the session's base.
func readBaseTips(ctx context.Context, w git.Worktree, runner gitcmd.Runner) (Tips, error) {
	if w.Base == "" && !w.Owned {
		return Tips{}, nil
	}
	return TipsOf(ctx, w, runner, w.Base)
}

// TipsOf returns the tips of a branch. Remote-tracking branches of the same name count too, because agents merge
// origin/main, and pull requests land there.
func TipsOf(ctx context.Context, w git.Worktree, runner gitcmd.Runner, branch string) (tips Tips, err error) {
	local := "refs/heads/" + branch
	source := ""
	if branch == w.Base {
		source = w.BaseRef
	}
	args := []string{"for-each-ref", "--sort=version:refname", "--format=%(refname) " + markFormat, MarkRefs(w)}
	if branch != "" {
		args = strutil.NonEmpty(append(args, local, source, "refs/remotes/*/"+branch))
	}
	lines, err := runner.Lines(ctx, args...)
	commits := map[string]string{}
	for _, line := range lines {
		ref, description, _ := strings.Cut(line, " ")
		switch {
		case strings.HasPrefix(ref, MarkRefs(w)):
			if mark, ok := parseMark(description); ok {
				tips.marks = append(tips.marks, mark)
			}
		case strings.HasPrefix(ref, local+"/") || strings.HasPrefix(ref, source+"/"): // A pattern also matches the refs below it.
		default:
			commits[ref], _, _ = strings.Cut(description, " ")
			tips.Commits = append(tips.Commits, commits[ref])
			tips.Refs = append(tips.Refs, ref)
		}
	}
	tips.followed = cmp.Or(commits[source], commits[local])
	tips.onto = cmp.Or(commits[w.LandingRef(branch)], commits[source])
	return tips, err
}

// FirstCommit returns w.BaseCommit, or "" if history was rewritten and git has deleted that commit.
func FirstCommit(ctx context.Context, w git.Worktree, runner gitcmd.Runner) (string, error) {
	if w.BaseCommit == "" {
		return "", nil
	}
	return runner.Resolve(ctx, w.BaseCommit+"^{commit}")
}
