package git_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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
			f := newFixture(t)
			w := f.session(c.before + "echo loose >loose")
			f.save(w)
			f.sh(w.Path, diverge)
			head, files := f.sh(w.Path, "git rev-parse HEAD"), f.files(w)
			f.sh(w.Path, c.begin+"\necho precious >notes")
			f.save(w)

			f.deleteAndResume(w, c.after)

			require.Equal(t, files, f.files(w))
			assert.Equal(t, head, f.sh(w.Path, "git rev-parse HEAD"))
			notice := w.RecoveryNotice()
			kept := f.remove(w, force).KeptRefs
			require.Len(t, kept, 1)
			assert.Contains(t, notice, kept[0])
			assert.Equal(t, "precious", f.sh(f.repo, "git show "+kept[0]+":notes"))
		})
	}
}

func TestResumeRestoresAHalfDoneRebaseThatGitStillHas(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session(diverge + "! git rebase main; echo both >a.txt")
	f.save(w)

	f.deleteAndResume(w, "")

	assert.Empty(t, w.RecoveryNotice())
	assert.Equal(t, "both\nlater", f.sh(w.Path, "git add a.txt; git rebase --continue >/dev/null; cat a.txt later"))
}

func TestARewindWaitsUntilTheConflictsOfAStashAreResolved(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session("")
	start := f.save(w)
	f.sh(w.Path, "echo stashed >a.txt; git stash -q; echo mine >a.txt; git commit -qam mine; ! git stash pop")

	assert.Contains(t, f.problem(w.CheckRewind(t.Context(), start.Commit), "half_done").Hint, "git add")

	f.sh(w.Path, "echo both >a.txt; git add a.txt")
	f.rewind(w, start)
}
