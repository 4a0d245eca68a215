package diff_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/diff"
	"github.com/andon/andon/internal/git/gittest"
)

func TestDiffHasAllWorkCommittedOrNot(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(`git mv src/b.txt src/c.txt; git commit -qm rename; echo 21 >>a.txt; git add a.txt; echo 22 >>a.txt
		echo hello >new.txt; printf end >no-newline.txt; printf '\211PNG\r\n\032\n\0\0' >pic.png; touch empty ignored.log`)

	got := f.Diff(w, "")

	assert.Equal(t, []string{"modified a.txt", "added empty", "added new.txt", "added no-newline.txt", "added pic.png", "renamed src/c.txt"}, f.Changed(w))
	assert.Equal(t, []string{"MM a.txt", "?? empty", "?? new.txt", "?? no-newline.txt", "?? pic.png"}, f.ShortStatus(w))
	assert.Equal(t, api.WorktreeStatus{Path: w.Path, Branch: w.Branch, Base: "main", Ahead: 1}, f.Status(w).Worktree)
	assert.Equal(t, api.FileDiff{Path: "new.txt", Change: api.FileAdded, Additions: 1, Patch: `diff --git a/new.txt b/new.txt
new file mode 100644
index 000000000000..ce013625030b
--- /dev/null
+++ b/new.txt
@@ -0,0 +1 @@
+hello
`}, got.Files[2])
	assert.Contains(t, got.Files[3].Patch, "+end\n\\ No newline at end of file\n")
	assert.True(t, got.Files[4].Binary)
	assert.Equal(t, "src/b.txt", got.Files[5].OldPath)
	assert.Equal(t, w.BaseCommit, got.Base)
	changes, err := diff.Totals(t.Context(), w)
	require.NoError(t, err)
	assert.Equal(t, api.Changes{Files: 6, Additions: 4}, changes)
	assert.Equal(t, changes, got.Changes)
	f.RequireEachFileOpens(w)
}

func TestNoWorkGivesEmptyListsNotNull(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("")
	for range 2 {
		assert.Equal(t, api.Diff{Base: w.BaseCommit, Tree: f.Sh(w.Path, "git rev-parse HEAD^{tree}"), Files: []api.FileDiff{}}, f.Diff(w, ""))
	}
	status := f.Status(w)
	assert.Equal(t, []any{[]api.FileStatus{}, []api.BeadTouch{}, []api.Clash{}}, []any{status.Git, status.Beads, status.Conflicts})
}

func TestFilesWithOddNamesAreListedExactlyAndCanBeRequested(t *testing.T) {
	t.Parallel()
	f := gittest.NewAt(t, "my repo: a/项目")
	w := f.Session("")
	names := []string{" space ", "\"quote'", "*", "-dash", ":(top)magic", "back\\slash", "diff --git a", "new\nline", "tab\there", "文件.txt"}
	for _, name := range names {
		require.NoError(t, os.WriteFile(filepath.Join(w.Path, name), []byte("diff --git "+name), 0o644))
	}

	for _, script := range []string{"", "git add ."} {
		f.Sh(w.Path, script)
		status := f.Status(w)
		diff := f.Diff(w, "")
		require.Len(t, diff.Files, len(names))
		for i, name := range names {
			assert.Equal(t, name, status.Git[i].Path)
			assert.Equal(t, name, diff.Files[i].Path)
		}
	}
	f.RequireEachFileOpens(w)
	assert.Equal(t, "diff --git -dash", f.Sh(f.Repo, "git show "+f.Remove(w, gittest.Force).TrashRef+":-dash"))
}

func TestPatchesStayWithTheirFilesWhenTypesChange(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(`rm a.txt; ln -s elsewhere a.txt; chmod +x .gitignore; mv src/b.txt b; mkdir src/b.txt; mv b src/b.txt/b; echo z >z.txt`)

	assert.Equal(t, []string{"modified .gitignore", "modified a.txt", "renamed src/b.txt/b", "added z.txt"}, f.Changed(w))
	assert.Contains(t, f.Diff(w, "").Files[3].Patch, "+z\n")
	f.RequireEachFileOpens(w)
}

func TestAPathOutsideTheDiffIsNotFound(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("echo edit >>src/b.txt; echo KEY=dummy >.env")
	for _, path := range []string{"a.txt", "src", "src/*", ".env", "../s01/src/b.txt", "--stat"} {
		_, err := diff.Current(t.Context(), w, path)
		assert.Equal(t, http.StatusNotFound, f.Problem(err, "not_in_diff").Status)
	}
}

func TestTheDiffOfHugeWorkIsBoundedAndSaysWhatIsLeftOut(t *testing.T) {
	f := gittest.New(t)
	w := f.Session(`head -c 50000000 /dev/zero | tr '\0' x >huge.txt; seq 50000 >long.txt; mkdir many`)
	for i := range 5000 {
		content := strings.Repeat(fmt.Sprintf("%0200d\n", i%50), 10)
		require.NoError(t, os.WriteFile(fmt.Sprintf("%s/many/%04d", w.Path, i), []byte(content), 0o644))
	}

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	diff := f.Diff(w, "")
	huge := f.Diff(w, "huge.txt").Files[0]
	runtime.ReadMemStats(&after)

	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(100<<20), "all allocations together")
	assert.Equal(t, api.Changes{Files: 5002, Additions: 100001}, diff.Changes)
	assert.Equal(t, []int{2000, 3002}, []int{len(diff.Files), diff.FilesOmitted})
	assert.Equal(t, api.FileDiff{Path: "huge.txt", Change: api.FileAdded, Additions: 1, Omitted: true}, diff.Files[0])
	assert.Equal(t, []bool{true, false, true}, []bool{diff.Files[1].Omitted, diff.Files[2].Omitted, diff.Files[1999].Omitted})
	size := 0
	for _, file := range diff.Files {
		size += len(file.Patch)
		require.Equal(t, file.Omitted, file.Patch == "")
	}
	assert.LessOrEqual(t, size, 2<<20)

	assert.True(t, huge.Truncated)
	assert.Len(t, huge.Patch, 2<<20)
	assert.True(t, strings.HasSuffix(f.Diff(w, "long.txt").Files[0].Patch, "+50000\n"))
	assert.Contains(t, f.Diff(w, "many/4999").Files[0].Patch, "049\n")
	status := f.Status(w)
	assert.Equal(t, []int{1000, 4002}, []int{len(status.Git), status.GitOmitted})
}

func TestDiffStaysTheSessionsOwnWorkAsTheBaseMoves(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.AddRemote()
	w := f.Session("echo mine >mine.txt; git add .; git commit -qm mine")
	check := func(ahead, behind int) {
		t.Helper()
		assert.Equal(t, []string{"added mine.txt"}, f.Changed(w))
		status := f.Status(w).Worktree
		assert.Equal(t, []int{ahead, behind}, []int{status.Ahead, status.Behind})
	}
	check(1, 0)

	f.Sh(f.Repo, "echo theirs >theirs.txt; git add .; git commit -qm theirs")
	check(1, 1)
	f.Sh(w.Path, "git merge -q --no-commit main")
	check(1, 1)
	f.Sh(w.Path, "git commit -qm merge")
	check(2, 0)
	f.Sh(f.Repo, "echo remote >remote.txt; git add .; git commit -qm remote; git push -q origin main; git reset -q --hard HEAD~")
	f.Sh(w.Path, "git rebase -q origin/main")
	check(1, 0)
	f.Sh(f.Repo, "git checkout -q --detach; git branch -qD main")
	check(1, 0)
}

func TestTheDiffStillWorksAfterTheBaseIsDeleted(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("echo mine >mine.txt; git add .; git commit -qm mine")

	f.Sh(f.Repo, "git checkout -q --orphan unrelated; git commit -qm unrelated; git branch -qf main")
	assert.Equal(t, []string{"added mine.txt"}, f.Changed(w))
	f.Sh(f.Repo, "git branch -qD main")
	assert.Equal(t, []string{"added mine.txt"}, f.Changed(w))
	f.Sh(w.Path, "git checkout -q --orphan fresh")
	assert.Equal(t, []string{"added mine.txt"}, f.Changed(w))
}

func TestASessionStillWorksAfterItsFirstCommitIsDeleted(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	inPlace := f.InPlace(f.Repo)
	w := f.Session(`git -C "$REPO" commit -q --amend -m reworded; git reset -q --hard main; git reflog expire --expire=now --all
		git gc -q --prune=now; echo new | tee new.txt >"$REPO/new.txt"`)
	f.Sh(f.Repo, "if git cat-file -e "+w.BaseCommit+"; then exit 1; fi")

	assert.Equal(t, []string{"added new.txt"}, f.Changed(w))
	assert.Equal(t, []string{"added new.txt"}, f.Changed(inPlace))
	f.Remove(w, gittest.Force)
	f.RequireNoTrace(w)
}

func TestInPlaceDiffIsSinceTheSessionBegan(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.InPlace(filepath.Join(f.Repo, "src"))
	f.Sh(f.Repo, "echo edit >>a.txt; git commit -qam edit; echo new >src/new.txt")

	assert.Equal(t, []string{"modified a.txt", "added src/new.txt"}, f.Changed(w))
	assert.Equal(t, api.WorktreeStatus{Path: filepath.Join(f.Repo, "src"), Branch: "main", Ahead: 1}, f.Status(w).Worktree)
}

func TestInPlaceWorksBeforeTheFirstCommit(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"sha1", "sha256"} {
		f := gittest.New(t)
		f.Sh(f.Repo, "rm -rf .git .gitignore src; git init -qb main --object-format="+format)
		w := f.InPlace(f.Repo)
		w.Scratch = filepath.Join(f.Repo, "data") // as when a home folder is a repository

		assert.Equal(t, []string{"?? a.txt"}, f.ShortStatus(w))
		assert.Equal(t, []string{"added a.txt"}, f.Changed(w))
		f.Sh(f.Repo, "git add .; git commit -qm first")
		assert.Equal(t, []string{"added a.txt"}, f.Changed(w))
	}
}

func TestOutsideGitThereIsOnlyAPath(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w, inGit, err := git.InPlace(t.Context(), f.Dir, f.Request("").Scratch)
	require.NoError(t, err)

	assert.False(t, inGit)
	assert.Equal(t, api.WorktreeStatus{Path: f.Dir}, f.Status(w).Worktree)
	_, err = diff.Current(t.Context(), w, "")
	f.Problem(err, api.CodeUnsupported)
}
