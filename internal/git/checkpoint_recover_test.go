package git_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
)

const (
	mixedWork    = "echo one >one; git add one; git commit -qm one; echo staged >a.txt; git add a.txt; echo edit >a.txt; echo new >new; rm -r src; "
	deleteBranch = "git worktree prune; git branch -qD andon/fix-the-cart-s01"
)

// deleteAndResume deletes the worktree's folder, runs a script in the repository, and restores the worktree.
func (f *fixture) deleteAndResume(w git.Worktree, script string) {
	f.Helper()
	require.NoError(f, os.RemoveAll(w.Path))
	f.sh(f.repo, script)
	remade, err := w.Restore(f.Context(), nil)
	require.NoError(f, err)
	require.True(f, remade)
}

func TestResumeRestoresTheLastCheckpointOfADeletedFolder(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ before, after string }{
		"deleted":                {"", ""},
		"pruned":                 {"", "git worktree prune"},
		"with its branch":        {"", deleteBranch + "; " + collectTrash},
		"detached, then pruned":  {"git checkout -q --detach; ", "git worktree prune"},
		"on a branch of its own": {"git checkout -qb other; ", "git worktree prune"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			w := f.session(c.before + mixedWork)
			saved, files := f.save(w), f.files(w)

			f.deleteAndResume(w, c.after)

			assert.Equal(t, files, f.files(w))
			assert.Equal(t, saved.Head, f.sh(w.Path, "git rev-parse HEAD"))
			f.save(w)
			f.refusal(w, plainly, "unsaved_work")
			assert.Empty(t, f.remove(w, force).KeptRefs)
		})
	}
}

func TestResumeUndoesNothingThatHappenedAfterTheLastCheckpoint(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session("echo saved | tee a.txt >new")
	f.save(w)
	f.sh(w.Path, "echo committed >a.txt; git commit -qam later; echo staged >staged; git add staged")

	f.deleteAndResume(w, "")

	assert.Equal(t, "committed\nsaved\nstaged", f.sh(w.Path, "cat a.txt new staged"))
	kept := f.remove(w, force).KeptRefs
	require.Len(t, kept, 1)
	assert.Equal(t, "saved", f.sh(f.repo, "git show "+kept[0]+":a.txt"))
}

func TestResumeFollowsARewindAndAReset(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session("echo one >one; git add one; git commit -qm one")
	first, files := f.save(w), f.files(w)
	f.sh(w.Path, "echo two >two")
	f.rewind(w, first)
	f.deleteAndResume(w, "")
	assert.Equal(t, files, f.files(w))

	f.sh(w.Path, "git reset -q HEAD~")
	f.save(w)
	f.deleteAndResume(w, "")
	assert.Equal(t, files, f.files(w))
}

func TestAResumeThatIsKilledStillRestoresTheCheckpoint(t *testing.T) {
	killAround(t, "restore", []string{"checkout-index", "update-index"}, func(f *fixture) git.Worktree {
		w := f.session(mixedWork)
		f.save(w)
		require.NoError(f, os.RemoveAll(w.Path))
		return w
	}, func(f *fixture, w git.Worktree) {
		_, err := w.Restore(f.Context(), nil)
		require.NoError(f, err)
		assert.Equal(f, "edit\nnew", f.sh(w.Path, "test ! -e src; cat a.txt new"))
	})
}

func TestRemovalKeepsCommitsThatOnlyACheckpointHas(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session("echo precious >one; git add one; git commit -qm one")
	f.save(w)
	f.sh(f.repo, "rm -r "+w.Path+"; "+deleteBranch)

	removal := f.remove(w, plainly)

	require.Len(t, removal.KeptRefs, 1)
	assert.Equal(t, "precious", f.muchLater(removal, "git show "+removal.KeptRefs[0]+":one"))
}

func TestRemovalKeepsACommitThatARewindUndidBeforeASquash(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session("")
	start := f.save(w)
	f.sh(w.Path, "echo precious >one; git add one; git commit -qm one")
	f.rewind(w, start)
	f.sh(w.Path, "echo other >two; git add -A")
	f.land(w, api.Squash)

	removal := f.remove(w, force)

	require.Len(t, removal.KeptRefs, 1)
	assert.Equal(t, "precious", f.muchLater(removal, "git show "+removal.KeptRefs[0]+":one"))
}

func TestACheckpointOfAHalfDeletedFolderLosesNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for _, resumed := range []bool{false, true} {
		w := f.session("echo precious >one")
		f.save(w)
		for _, step := range []string{"rm one", "rm -r src"} {
			f.sh(w.Path, step)
			f.save(w)
		}
		require.NoError(t, os.RemoveAll(w.Path))
		if resumed {
			f.deleteAndResume(w, "")
		}

		f.remove(w, force)

		assert.Equal(t, "precious", f.sh(f.repo, "git grep -h precious $(git for-each-ref --format='%(refname)' refs/andon/kept/"+w.ID+")"))
	}
}
