package gittest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/remove"
)

// RequireEachFileOpens checks that each file of the diff is the same when it is requested alone.
func (f *Fixture) RequireEachFileOpens(w git.Worktree) {
	f.Helper()
	for _, file := range f.Diff(w, "").Files {
		require.NotEmpty(f, file.Patch)
		require.Equal(f, []api.FileDiff{file}, f.Diff(w, file.Path).Files)
	}
}

// RefusedRemoval checks that a removal fails with code and changes no file. It returns the problem's detail.
func (f *Fixture) RefusedRemoval(w git.Worktree, opts api.RemoveOptions, code string) string {
	f.Helper()
	before := f.Contents(w.Path, w.CommonDir, f.Trash)
	_, err := remove.Worktree(f.Context(), w, opts, f.Trash)
	detail := f.Problem(err, code).Detail
	require.Equal(f, before, f.Contents(w.Path, w.CommonDir, f.Trash))
	return detail
}

// Problem checks that err is a problem with the code and a hint, and returns it.
func (f *Fixture) Problem(err error, code string) api.Problem {
	f.Helper()
	require.Error(f, err)
	problem := api.AsProblem(err)
	require.Equal(f, code, problem.Code, problem.Detail)
	require.NotEmpty(f, problem.Hint)
	return *problem
}

// RequireNoTrace checks that no folder, registration or branch of the worktree is left.
func (f *Fixture) RequireNoTrace(w git.Worktree) {
	f.Helper()
	for _, dir := range []string{filepath.Dir(w.Path), filepath.Join(w.CommonDir, "worktrees")} {
		entries, _ := os.ReadDir(dir)
		require.Empty(f, entries, dir)
	}
	require.Empty(f, f.Sh(f.Repo, "git for-each-ref refs/heads/"+w.Branch))
}

// FollowHint checks that err contains some advice, and runs a script in dir as a user who follows it. In the script,
// QUOTED stands for the first command that the advice quotes, and $W for the worktree.
func (f *Fixture) FollowHint(err error, advice string, w git.Worktree, dir, script string) {
	f.Helper()
	require.ErrorContains(f, err, advice)
	if strings.Contains(script, "QUOTED") {
		hint := api.AsProblem(err).Hint
		if hint == "" {
			hint = err.Error()
		}
		quoted := QuotedCommand.FindStringSubmatch(hint)
		require.NotNil(f, quoted, hint)
		script = strings.ReplaceAll(script, "QUOTED", quoted[1])
	}
	f.Sh(dir, "W='"+w.Path+"'\n"+script)
}

// AfterExpiry expires the trash and the reflogs, runs `git gc`, and then runs a script in the repository. In the
// script, $REF and $DIR are the removal's trash ref and folder.
func (f *Fixture) AfterExpiry(removal api.Removal, script string) string {
	f.Helper()
	require.NoError(f, remove.SweepTrash(f.Trash, time.Now().AddDate(10, 0, 0)))
	return f.Sh(f.Repo, fmt.Sprintf("git reflog expire --expire=now --all; git gc -q --prune=now; REF='%s' DIR='%s'; %s", removal.TrashRef, removal.TrashDir, script))
}

// QuotedCommand matches a git command in backquotes.
var QuotedCommand = regexp.MustCompile("`(git [^`]*)`")
