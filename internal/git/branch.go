package git

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/lib/lazyregexp"
)

// OwnsBranch reports whether Andon made the branch for this session, as the stamp in its reflog shows.
func (w Worktree) OwnsBranch(ctx context.Context, runner gitcmd.Runner) bool {
	reasons, _ := runner.Lines(ctx, "log", "--walk-reflogs", "--format=%gs", w.BranchRef(), "--")
	return slices.Contains(reasons, w.Stamp())
}

// DeleteBranch deletes the session's branch. Git refuses while any worktree has the branch checked out.
func (w Worktree) DeleteBranch(ctx context.Context, commonDir string) error {
	return WithRegistryLock(ctx, commonDir, func(runner gitcmd.Runner) error {
		return runner.Run(ctx, "branch", "--quiet", "-D", w.Branch)
	})
}

// unusedBranchName returns a branch name that does not collide with any of the names in taken, even on a file system
// that ignores case.
func unusedBranchName(title, id string, taken []string) string {
	isTaken := func(name string) bool {
		return slices.ContainsFunc(taken, func(other string) bool {
			return strings.HasPrefix(strings.ToLower(other)+"/", strings.ToLower(name)+"/")
		})
	}
	prefix := "andon/"
	if slices.ContainsFunc(taken, func(other string) bool { return strings.EqualFold(other, "andon") }) {
		prefix = "andon-" // git can't have both andon and andon/x
	}
	stem := prefix + strings.TrimPrefix(Slug(title)+"-"+id, "-")
	name := stem
	for n := 2; isTaken(name); n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	return name
}

var wordPattern = lazyregexp.New(`[\pL\pN]+`)

// Slug turns a title into a short name in lower case, with hyphens between its words.
func Slug(title string) string {
	const maxLength = 32
	letters := []rune(strings.Join(wordPattern().FindAllString(strings.ToLower(title), maxLength), "-"))
	return strings.TrimSuffix(string(letters[:min(len(letters), maxLength)]), "-")
}
