package work

import (
	"cmp"
	"context"
	"strings"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/strutil"
)

// Tips is where a branch is now, here and on the remotes.
type Tips struct {
	followed string   // the ref that the worktree started from, or else its local namesake; empty if both are gone
	onto     string   // the commit that a landing on it would build on
	Commits  []string // the tip of every ref that counts as the branch
	Refs     []string // and their names
	marks    Marks    // the session's, listed here to spare a process
}

// readBaseTips counts the base's remote-tracking branches as the base, because agents
// merge origin/main, and pull requests land there.
func readBaseTips(ctx context.Context, w git.Worktree, runner gitcmd.Runner) (Tips, error) {
	if w.Base == "" && !w.Owned {
		return Tips{}, nil
	}
	return TipsOf(ctx, w, runner, w.Base)
}

func TipsOf(ctx context.Context, w git.Worktree, runner gitcmd.Runner, branch string) (tips Tips, err error) {
	local, source := "refs/heads/"+branch, ""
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
		case strings.HasPrefix(ref, local+"/") || strings.HasPrefix(ref, source+"/"): // a pattern also matches what is below it
		default:
			commits[ref], _, _ = strings.Cut(description, " ")
			tips.Commits, tips.Refs = append(tips.Commits, commits[ref]), append(tips.Refs, ref)
		}
	}
	tips.followed = cmp.Or(commits[source], commits[local])
	tips.onto = cmp.Or(commits[w.LandingRef(branch)], commits[source])
	return tips, err
}

// FirstCommit gives BaseCommit, or "" if history was rewritten and git has dropped it.
func FirstCommit(ctx context.Context, w git.Worktree, runner gitcmd.Runner) (string, error) {
	if w.BaseCommit == "" {
		return "", nil
	}
	return runner.Resolve(ctx, w.BaseCommit+"^{commit}")
}
