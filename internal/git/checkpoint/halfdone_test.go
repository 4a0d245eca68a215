package checkpoint_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/internal/git/checkpoint"
	"github.com/andon/andon/internal/git/gittest"
)

// diverge gives the session two commits, of which the first conflicts with main.
const diverge = `echo mine >a.txt; git commit -qam mine; echo later >later; git add later; git commit -qm later
	(cd "$REPO"; echo theirs | tee a.txt >theirs; git add .; git commit -qm theirs)
`

func TestResumeDoesNotRestoreHalfDoneWorkThatGitHasForgotten(t *testing.T) {
	t.Parallel()
	const prune = "git worktree prune"
	for name, c := range map[string]struct{ before, begin, after string }{
		"rebase":                     {"", "! git rebase main", prune},
		"rebase, and branch deleted": {"", "! git rebase main", deleteBranch},
		"rebase on no branch":        {"git checkout -q --detach\n", "! git rebase main", prune},
		"resolved merge":             {"", "! git merge main; echo both >a.txt; git add a.txt", prune},
		"cherry-pick":                {"", "! git cherry-pick main", prune},
		"stash":                      {"", `! git stash apply $(cd "$REPO"; echo stashed >a.txt; git stash create)`, prune},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := gittest.New(t)
			w := f.Session(c.before + "echo loose >loose")
			f.Save(w)
			f.Sh(w.Path, diverge)
			head := f.Sh(w.Path, "git rev-parse HEAD")
			files := readFiles(f, w)
			f.Sh(w.Path, c.begin+"\necho precious >notes")
			f.Save(w)

			f.DeleteAndResume(w, c.after)

			require.Equal(t, files, readFiles(f, w))
			assert.Equal(t, head, f.Sh(w.Path, "git rev-parse HEAD"))
			notice := checkpoint.RecoveryNotice(w)
			kept := f.Remove(w, gittest.Force).KeptRefs
			require.Len(t, kept, 1)
			assert.Contains(t, notice, kept[0])
			assert.Equal(t, "precious", f.Sh(f.Repo, "git show "+kept[0]+":notes"))
		})
	}
}

func TestResumeRestoresAHalfDoneRebaseThatGitStillHas(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(diverge + "! git rebase main; echo both >a.txt")
	f.Save(w)

	f.DeleteAndResume(w, "")

	assert.Empty(t, checkpoint.RecoveryNotice(w))
	assert.Equal(t, "both\nlater", f.Sh(w.Path, "git add a.txt; git rebase --continue >/dev/null; cat a.txt later"))
}

func TestARewindWaitsUntilTheConflictsOfAStashAreResolved(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("")
	start := f.Save(w)
	f.Sh(w.Path, "echo stashed >a.txt; git stash -q; echo mine >a.txt; git commit -qam mine; ! git stash pop")

	assert.Contains(t, f.Problem(checkpoint.CheckRewind(t.Context(), w, start.Commit), "half_done").Hint, "git add")

	f.Sh(w.Path, "echo both >a.txt; git add a.txt")
	f.Rewind(w, start)
}
